apiVersion: podstall/v1
name: sandbox-failure
description: A pod sets a sysctl to a value that the kernel refuses.
cluster: {kubernetes: 1.34.3}
batches:
  - name: web
    podTemplate:
      spec:
        securityContext:
          sysctls: [{name: net.ipv4.ip_local_port_range, value: none}]
trials: 1
timeout: 40s
