when: A readiness, startup or liveness probe keeps failing.
component: workload
stage: readiness
messages:
  - match:
      - Readiness probe failed
      - 'probe failed: '
      - 'probe error: '
      - Readiness probe errored
      - Liveness probe errored
      - Startup probe errored
      - '"Probe failed" probeType'
      - '"Probe errored" err'
      - ness probe for ... failed
      - HTTP probe failed with statuscode
      - Warning Unhealthy
    # OpenShift repeats each failure in a line that names its pod in another way.
    unless: [interesting pod/]
    # A healthy start fails a few, until the program listens.
    minCount: 5
summary: A probe of {pods} keeps failing.
check: kubectl describe pod {pod}
rulesOut:
  - {cause: image-pull, why: only a running container is probed}
variants:
  - match: [connection refused]
    says: Nothing listens on the probe's port at the pod's address.
    remedies:
      - do: Read the container's log for why it does not listen yet. Check the port, and that it listens on all addresses and not on 127.0.0.1 alone.
        limit: The kubelet probes the pod's address, so a test against localhost in the container proves nothing.
      - &startup
        do: If it is only slow to start, give it a startupProbe with room for its slowest start.
        limit: That stops the restarts, and makes it ready no sooner.
  - match: [HTTP response to HTTPS client, malformed HTTP response, 'statuscode: 400', 'statuscode: 401', 'statuscode: 403', 'statuscode: 404']
    says: The program answers, but does not accept the probe's request.
    remedies:
      - {do: "Correct the probe's path, scheme or Host header, and let that path answer without a login.", limit: Only 200 to 399 pass.}
  - match: [statuscode]
    says: The program answers that it is not healthy.
    remedies:
      - {do: "Ask the same path yourself and read the body, or the container's log, for what it waits for.", limit: A probe that checks a dependency makes every replica unready at once.}
  - match: [deadline exceeded, Timeout exceeded, timed out, i/o timeout]
    says: The answer does not come within timeoutSeconds, which is 1 by default.
    remedies:
      - do: See whether the container is throttled at its CPU limit, and raise that or timeoutSeconds.
        limit: If no probe ever passes, look for a firewall or a broken route between the node and the pod. Timeouts of exec probes count only from 1.20.
  - match: [executable file not found, no such file]
    says: The probe's command, or a file that it needs, is not in the container.
    remedies:
      - {do: "Correct the command, or use an HTTP, TCP or gRPC probe.", limit: The command runs without a shell.}
remedies:
  - do: Run the probe by hand, and read the container's log at the time of a failure.
    limit: A failed readiness probe only keeps traffic away, while the other two restart the container.
  - *startup
sentences:
  probe-failing: |
    {{summary}} A readiness or startup probe of {pods} does not pass.
    {{evidence}} The status shows a container that runs and is not ready.
    {{template "waits"}}
    {{next}} Give the pod's events (kubectl describe pod), which have the probe's answer.
examples:
  - text: 'Warning  Unhealthy  3s (x40 over 6m)  kubelet  Readiness probe failed: Get "http://192.0.2.4:80/": context deadline exceeded (Client.Timeout exceeded while awaiting headers)'
    says: [timeoutSeconds]
  - text: 'Startup probe failed: HTTP probe failed with statuscode: 404'
    says: [does not accept]
  - want: none
    text: |
      web-0   1/1   Running   0   9m

      Normal   Started    9m               kubelet  Started container main
      Warning  Unhealthy  9m (x2 over 9m)  kubelet  Readiness probe failed: dial tcp 192.0.2.4:80: connect: connection refused
  - text: 'Warning  Unhealthy  68s (x9 over 2m4s)  kubelet'
