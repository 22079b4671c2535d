apiVersion: podstall/v1
name: node-authorizer-denial
description: The kubelet's credentials name another node than the one that it registers.
# The test writes those credentials, and a policy that lets the node become
# ready all the same, and sets the flags that name the files.
cluster:
  kubernetes: 1.29.4
  apiServerFlags: {enable-admission-plugins: ServiceAccount, authorization-mode: "Node,RBAC,ABAC"}
batches:
  - name: web
    secrets: {count: 2}
trials: 1
timeout: 45s
