<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="podstall acme-fixture" tests="15" failures="1" errors="1">
    <testcase classname="gate" name="acme-new against 1.21.2" time="0">
      <failure type="fail" message="The p95 ready time of acme-new is 2.09× that of 1.21.2 (4.72 s against 2.28 s; 95% interval 1.95 to unbounded), above the limit of 1.5×."></failure>
      <system-out>The p95 ready time of acme-new is 2.09× that of 1.21.2 (4.72 s against 2.28 s; 95% interval 1.95 to unbounded), above the limit of 1.5×.</system-out>
    </testcase>
    <testcase classname="trial" name="1.21.2 round 1" time="10">
      <system-out>3 of 3 pods ready, p95 2.31 s&#xA;largest: started 2.31 s; ready 2.31 s; deleted not measured; admitted not measured; kubeletCPU not measured; kubeletMemory not measured; apiServerMemory not measured; apiWatches not measured; apiRequests not measured; propagation not measured; staleReads not measured; recovery not measured; readyFlips not measured; restarts not measured</system-out>
    </testcase>
    <testcase classname="trial" name="1.21.2 round 2" time="10">
      <system-out>3 of 3 pods ready, p95 2.20 s&#xA;largest: started 2.20 s; ready 2.20 s; deleted not measured; admitted not measured; kubeletCPU not measured; kubeletMemory not measured; apiServerMemory not measured; apiWatches not measured; apiRequests not measured; propagation not measured; staleReads not measured; recovery not measured; readyFlips not measured; restarts not measured</system-out>
    </testcase>
    <testcase classname="trial" name="1.21.2 round 3" time="10">
      <system-out>3 of 3 pods ready, p95 2.38 s&#xA;largest: started 2.38 s; ready 2.38 s; deleted not measured; admitted not measured; kubeletCPU not measured; kubeletMemory not measured; apiServerMemory not measured; apiWatches not measured; apiRequests not measured; propagation not measured; staleReads not measured; recovery not measured; readyFlips not measured; restarts not measured</system-out>
    </testcase>
    <testcase classname="trial" name="1.21.2 round 4" time="10">
      <system-out>3 of 3 pods ready, p95 2.13 s&#xA;largest: started 2.13 s; ready 2.13 s; deleted not measured; admitted not measured; kubeletCPU not measured; kubeletMemory not measured; apiServerMemory not measured; apiWatches not measured; apiRequests not measured; propagation not measured; staleReads not measured; recovery not measured; readyFlips not measured; restarts not measured</system-out>
    </testcase>
    <testcase classname="trial" name="1.21.2 round 5" time="10">
      <system-out>3 of 3 pods ready, p95 2.29 s&#xA;largest: started 2.29 s; ready 2.29 s; deleted not measured; admitted not measured; kubeletCPU not measured; kubeletMemory not measured; apiServerMemory not measured; apiWatches not measured; apiRequests not measured; propagation not measured; staleReads not measured; recovery not measured; readyFlips not measured; restarts not measured</system-out>
    </testcase>
    <testcase classname="trial" name="1.21.2 round 6" time="10">
      <system-out>3 of 3 pods ready, p95 2.27 s&#xA;largest: started 2.27 s; ready 2.27 s; deleted not measured; admitted not measured; kubeletCPU not measured; kubeletMemory not measured; apiServerMemory not measured; apiWatches not measured; apiRequests not measured; propagation not measured; staleReads not measured; recovery not measured; readyFlips not measured; restarts not measured</system-out>
    </testcase>
    <testcase classname="trial" name="1.21.2 round 7" time="10">
      <error type="invalid" message="the watch of acme-node broke"></error>
    </testcase>
    <testcase classname="trial" name="acme-new round 1" time="60">
      <system-out>2 of 3 pods ready, p95 &gt; 60.0 s&#xA;missing-object: A pod waits for a secret that does not exist.&#xA;largest: started 4.19 s; ready &gt; 60.0 s; deleted &gt; 40.0 s; admitted not measured; kubeletCPU not measured; kubeletMemory not measured; apiServerMemory not measured; apiWatches not measured; apiRequests not measured; propagation not measured; staleReads not measured; recovery not measured; readyFlips not measured; restarts not measured</system-out>
    </testcase>
    <testcase classname="trial" name="acme-new round 2" time="10">
      <system-out>3 of 3 pods ready, p95 4.53 s&#xA;largest: started 4.53 s; ready 4.53 s; deleted not measured; admitted not measured; kubeletCPU not measured; kubeletMemory not measured; apiServerMemory not measured; apiWatches not measured; apiRequests not measured; propagation not measured; staleReads not measured; recovery not measured; readyFlips not measured; restarts not measured</system-out>
    </testcase>
    <testcase classname="trial" name="acme-new round 3" time="10">
      <system-out>3 of 3 pods ready, p95 4.63 s&#xA;largest: started 4.63 s; ready 4.63 s; deleted not measured; admitted not measured; kubeletCPU not measured; kubeletMemory not measured; apiServerMemory not measured; apiWatches not measured; apiRequests not measured; propagation not measured; staleReads not measured; recovery not measured; readyFlips not measured; restarts not measured</system-out>
    </testcase>
    <testcase classname="trial" name="acme-new round 4" time="10">
      <system-out>3 of 3 pods ready, p95 4.51 s&#xA;largest: started 4.51 s; ready 4.51 s; deleted not measured; admitted not measured; kubeletCPU not measured; kubeletMemory not measured; apiServerMemory not measured; apiWatches not measured; apiRequests not measured; propagation not measured; staleReads not measured; recovery not measured; readyFlips not measured; restarts not measured</system-out>
    </testcase>
    <testcase classname="trial" name="acme-new round 5" time="10">
      <system-out>3 of 3 pods ready, p95 4.77 s&#xA;largest: started 4.77 s; ready 4.77 s; deleted not measured; admitted not measured; kubeletCPU not measured; kubeletMemory not measured; apiServerMemory not measured; apiWatches not measured; apiRequests not measured; propagation not measured; staleReads not measured; recovery not measured; readyFlips not measured; restarts not measured</system-out>
    </testcase>
    <testcase classname="trial" name="acme-new round 6" time="10">
      <system-out>3 of 3 pods ready, p95 4.76 s&#xA;largest: started 4.76 s; ready 4.76 s; deleted not measured; admitted not measured; kubeletCPU not measured; kubeletMemory not measured; apiServerMemory not measured; apiWatches not measured; apiRequests not measured; propagation not measured; staleReads not measured; recovery not measured; readyFlips not measured; restarts not measured</system-out>
    </testcase>
    <testcase classname="trial" name="acme-new round 7" time="10">
      <system-out>3 of 3 pods ready, p95 4.72 s&#xA;largest: started 4.72 s; ready 4.72 s; deleted not measured; admitted not measured; kubeletCPU not measured; kubeletMemory not measured; apiServerMemory not measured; apiWatches not measured; apiRequests not measured; propagation not measured; staleReads not measured; recovery not measured; readyFlips not measured; restarts not measured</system-out>
    </testcase>
  </testsuite>
</testsuites>
