# The container does not crash: the kubelet kills it.
cause: probe-failing
stage: readiness
outranks: [container-crashing]
messages:
  - match:
      - failed liveness probe
      - failed startup probe
      - is unhealthy, it will be killed
  - match: [Liveness probe failed, Startup probe failed]
    # Three in a row kill a container by default, and a healthy start fails fewer.
    minCount: 5
examples:
  - text: |
      Warning  Unhealthy  2m (x9 over 8m)   kubelet  Liveness probe failed: dial tcp 192.0.2.4:80: connect: connection refused
      Normal   Killing    2m (x3 over 7m)   kubelet  Container main failed liveness probe, will be restarted
      Warning  BackOff    5s (x12 over 4m)  kubelet  Back-off restarting failed container
    says: [startupProbe]
