cause: secret-cache-stale
summary: "The kubelet cannot refresh its cache: it asks for a resource version that its API server has not reached."
check: journalctl -u kubelet | grep 'Too large resource version'
stage: volumes
remedies:
  - do: See why that API server lags behind etcd, and restart it or the kubelet.
    limit: Older kubelets keep asking for that version, while newer ones list the objects again.
sentences:
  secret-cache-refused: |
    {{with messages}}{{evidence}} Its LIST was refused at least {{number .Count}} times, over {{span .Seen}}.
    {{range .Lines}}{{quote .}}{{end}}{{end}}
