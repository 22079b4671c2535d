apiVersion: podstall/v1
name: bug-113145
description: A pod is deleted by force while the runtime cannot stop it, and its container runs on.
source: https://github.com/kubernetes/kubernetes/pull/113145
batches:
  - {name: app, podTemplate: {spec: {terminationGracePeriodSeconds: 2}}}
faults:
  - {target: runtime, match: {call: StopContainer}, error: runtime is briefly away, at: 9s, for: 5s}
  - {target: runtime, match: {call: StopPodSandbox}, error: runtime is briefly away, at: 9s, for: 5s}
steps:
  - {at: 10s, do: delete-pods, batch: app, force: true}
  - {at: 75s, do: wait}
variants:
  - {name: bad, set: {cluster.kubernetes: 1.25.3}}
  - {name: control, set: {cluster.kubernetes: 1.29.4}}
timeout: 20s
trials: 1
