cause: apiserver-unreachable
component: kubelet
scope: node
messages:
  - match:
      - kubelet nodes not sync
      - nodes have not yet been read at least once
      - '"Error getting node" err= ... not found'
      - '] node "{name}" not found'
    minCount: 5
summary: The kubelet has not yet read its own Node from the API server, and it delays each pod while it waits for that.
check: journalctl -u kubelet | grep -E 'v1.Node|nodes not sync'
remedies:
  - do: Find in the kubelet's log why its LIST of nodes fails, and upgrade the kubelet to its latest patch release.
    limit: Only some releases from early 2021 wait so long. A static pod waits too, so an API server can be delayed because the kubelet waits for that same API server.
examples:
  - text: I0102 10:00:00.000000 1 kubelet.go:449] kubelet nodes not sync
