# All that `podstall run --provider existing` can use. Grant it with
#   kubectl create clusterrolebinding podstall --clusterrole podstall --user NAME
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podstall
rules:
  # Every run.
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [create, list, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [create, list, watch, patch, delete, deletecollection]}
  - {apiGroups: [""], resources: [serviceaccounts, secrets, configmaps], verbs: [create]}
  # Batches of other kinds than Pod.
  - {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [create]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [create]}
  - {apiGroups: [batch], resources: [jobs], verbs: [delete]}
  # Claims. Volumes are needed only for a class that retains them.
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [create, list]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [list, patch]}
  # Steps that change objects. Leave these out unless you need them: they reach every secret in the cluster.
  - {apiGroups: [""], resources: [secrets, configmaps], verbs: [update, delete]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [delete]}
  # The step evict-pods.
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  # Readiness gates and the mock operator.
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  # Evidence, which a run can do without. nodes/proxy opens the whole kubelet API.
  - {apiGroups: [""], resources: [events], verbs: [list, watch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list]}
  - {apiGroups: [""], resources: [endpoints], resourceNames: [kubernetes], verbs: [get]}
  - {apiGroups: [""], resources: [nodes/proxy], verbs: [get]}
  - {nonResourceURLs: [/metrics], verbs: [get]}
