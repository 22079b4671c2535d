when: In a trial whose symptom showed, a ready pod turned unready while its kubelet restarted, with no restart or failing probe of its own.
component: kubelet
stage: readiness
summary: The kubelet restarted, and reported {pods} as not ready until it had run the probes again.
check: kubectl get pod {pod} -o jsonpath='{.status.conditions[?(@.type=="Ready")].lastTransitionTime}'
remedies:
  - do: Restart one kubelet at a time, and spread a Service's pods over several nodes.
    limit: The pods of that node still leave their Services for about one probe period.
sentences:
  readiness-reset: |
    {{evidence}} The kubelet restarted during the trial. No container of these pods restarted, and no probe kept failing.
bugs:
  - link: https://github.com/kubernetes/kubernetes/issues/125397
