apiVersion: podstall/v1
name: restart-unready
description: A ready pod with a slow probe turns unready when its kubelet restarts.
source: https://github.com/kubernetes/kubernetes/issues/125397

# A new kubelet treats a probe as failed until it has seen it pass.
batches:
  - name: web
    programs:
      main: {probe: readiness, answerIn: 2s}

steps:
  - {afterReady: web, at: 3s, do: restart-kubelet}
  - {afterReady: web, at: 25s, do: wait}

variants:
  - {name: restart}
  - {name: no-restart, set: {steps.0.do: wait}}

trials: 2
timeout: 1m
symptom: {metric: readyFlips, above: 0}
