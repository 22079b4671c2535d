# The environment is read as a container is made, which is after the pull.
cause: missing-object
stage: containers
outranks: [container-config-error, missing-object]
messages:
  - match: ['Error: secret "{name}" not found', 'Error: secrets "{name}" not found', 'CreateContainerConfigError ... secret "{name}" not found']
    subject: secret {name}
    unless: [MountVolume, provision volume]
  - match: ['Error: configmap "{name}" not found', 'Error: configmaps "{name}" not found', 'CreateContainerConfigError ... configmap "{name}" not found']
    subject: configmap {name}
    unless: [MountVolume, provision volume]
  - match: ["couldn't find key {name} in Secret", "couldn't find key {name} in ConfigMap"]
    subject: key {name}
examples:
  - text: |
      web-0   0/1   CreateContainerConfigError   0   2m

      Warning  Failed  20s (x9 over 2m)  kubelet  Error: secret "db" not found
      Normal   Pulled  5s (x10 over 2m)  kubelet  Container image "a:1" already present on machine
    says: [secret db]
  - text: "Error: couldn't find key password in Secret shop/db"
    says: [immutable]
