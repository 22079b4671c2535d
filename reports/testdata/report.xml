<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="podstall acme-fixture" tests="15" failures="1" errors="1">
    <testcase classname="gate" name="acme-new against 1.21.2" time="0">
      <failure type="fail" message="The p95 ready time of acme-new is 2.09× that of 1.21.2 (4.72 s against 2.28 s; 95% interval 1.95 to unbounded), above the limit of 1.5×."></failure>
      <system-out>The p95 ready time of acme-new is 2.09× that of 1.21.2 (4.72 s against 2.28 s; 95% interval 1.95 to unbounded), above the limit of 1.5×.</system-out>
    </testcase>
    <testcase classname="trial" name="1.21.2 round 1" time="10">
      <system-out>3 of 3 pods ready, p95 2.31 s</system-out>
    </testcase>
    <testcase classname="trial" name="1.21.2 round 2" time="10">
      <system-out>3 of 3 pods ready, p95 2.20 s</system-out>
    </testcase>
    <testcase classname="trial" name="1.21.2 round 3" time="10">
      <system-out>3 of 3 pods ready, p95 2.38 s</system-out>
    </testcase>
    <testcase classname="trial" name="1.21.2 round 4" time="10">
      <system-out>3 of 3 pods ready, p95 2.13 s</system-out>
    </testcase>
    <testcase classname="trial" name="1.21.2 round 5" time="10">
      <system-out>3 of 3 pods ready, p95 2.29 s</system-out>
    </testcase>
    <testcase classname="trial" name="1.21.2 round 6" time="10">
      <system-out>3 of 3 pods ready, p95 2.27 s</system-out>
    </testcase>
    <testcase classname="trial" name="1.21.2 round 7" time="10">
      <error type="invalid" message="the watch of acme-node broke"></error>
    </testcase>
    <testcase classname="trial" name="acme-new round 1" time="60">
      <system-out>2 of 3 pods ready, p95 &gt; 60.0 s&#xA;missing-object: A pod waits for a secret that does not exist.</system-out>
    </testcase>
    <testcase classname="trial" name="acme-new round 2" time="10">
      <system-out>3 of 3 pods ready, p95 4.53 s</system-out>
    </testcase>
    <testcase classname="trial" name="acme-new round 3" time="10">
      <system-out>3 of 3 pods ready, p95 4.63 s</system-out>
    </testcase>
    <testcase classname="trial" name="acme-new round 4" time="10">
      <system-out>3 of 3 pods ready, p95 4.51 s</system-out>
    </testcase>
    <testcase classname="trial" name="acme-new round 5" time="10">
      <system-out>3 of 3 pods ready, p95 4.77 s</system-out>
    </testcase>
    <testcase classname="trial" name="acme-new round 6" time="10">
      <system-out>3 of 3 pods ready, p95 4.76 s</system-out>
    </testcase>
    <testcase classname="trial" name="acme-new round 7" time="10">
      <system-out>3 of 3 pods ready, p95 4.72 s</system-out>
    </testcase>
  </testsuite>
</testsuites>
