when: In a trial, pods ran for 15 s or more before their probes passed.
component: workload
stage: readiness
phases: [probes]
summary: The containers of {pods} run long before their readiness or startup probes pass.
check: kubectl get pod {pod} -o jsonpath='{..readinessProbe} {..startupProbe}'
remedies:
  - name: earlier-probes
    who: workload
    do: Lower the probes' initialDelaySeconds and periodSeconds. Give a program that starts slowly a startupProbe with a short period and a high failureThreshold.
    limit: The pod is ready no sooner than its program is. No setting of the kubelet shortens this wait.
sentences:
  probe-slow: |
    {{evidence}} The phase "probes" took up to {{span finding.Weight}}, and no container restarted in it.
