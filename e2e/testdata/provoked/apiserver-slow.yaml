apiVersion: podstall/v1
name: apiserver-slow
description: The API server must write an audit record before it answers a node's request for a secret, and the write blocks.
# The test supplies the audit policy, and a full pipe for the log.
cluster:
  kubernetes: 1.34.3
  apiServerFlags: {audit-log-mode: blocking, audit-log-maxsize: "0"}
batches:
  - name: web
    secrets: {count: 10}
trials: 1
timeout: 3m
