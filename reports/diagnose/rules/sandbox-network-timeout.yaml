# The runtime kills the plugin when the kubelet's request times out. The kubelet sees only the timeout.
cause: sandbox-slow
component: network plugin
stage: sandbox
outranks: [runtime-sandbox-timeout, sandbox-failure]
messages:
  - match: ['failed (add) ... signal: killed']
summary: The network plugin does not finish setting up the sandbox of {pods} before the kubelet's request times out.
examples:
  - text: 'failed to setup network for sandbox "1": plugin type="net" failed (add): netplugin failed with no error message: signal: killed'
