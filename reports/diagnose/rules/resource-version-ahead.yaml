cause: unknown
messages:
  - match: [Too large resource version]
    # A client recovers with its next LIST.
    minCount: 3
summary: A client keeps asking an API server for a newer state than that server's cache has.
next:
  - ask: See whether the client moved to another API server, or etcd was restored. Restarting the client ends it.
bugs:
  - link: https://github.com/kubernetes/kubernetes/issues/91073
examples:
  - text: 'Failed to list *v1.Secret: Timeout: Too large resource version: 900, current: 800'
