apiVersion: podstall/v1
name: bug-129907
description: A pod with a postStart sleep runs, and its status is never accepted.
source: https://github.com/kubernetes/kubernetes/issues/129907
batches:
  - name: app
    podTemplate: {spec: {containers: [{name: main, lifecycle: {postStart: {sleep: {seconds: 3}}}}]}}
variants:
  - {name: bad, set: {cluster.kubernetes: 1.32.2}}
  - {name: control, set: {cluster.kubernetes: 1.32.3}}
timeout: 55s
trials: 1
