# It is found from the API server's timings of its webhooks.
when: An admission webhook makes the creation of pods slow.
component: admission webhook
stage: admission
phases: [admission]
summary: A slow admission webhook holds up the creation of {pods}.
check: kubectl get --raw /metrics | grep -E '^apiserver_admission_webhook_admission_duration_seconds_(sum|count)'
rulesOut:
  - {cause: kubelet-api-throttling, why: the time passed before any kubelet knew of the pod}
remedies:
  - do: Find what the webhook waits for, and give it the CPU or the replicas that it lacks.
    limit: A ReplicaSet or a Job creates one pod, then two, then four, so a rollout waits for the webhook several times.
  - do: Narrow the webhook's rules and selectors to the pods that it must see, and lower its timeoutSeconds.
    limit: A timeout refuses the pod under failurePolicy Fail, and skips the check under Ignore.
