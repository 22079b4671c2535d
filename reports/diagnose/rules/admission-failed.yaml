when: A webhook, a quota, a policy or the kubelet refuses a pod.
component: admission
stage: admission
messages:
  - match:
      - FailedCreate
      - 'Error creating: '
      - failed calling webhook
      - failed calling admission webhook
      - admission webhook ... denied the request
      - ValidatingAdmissionPolicy ... denied request
      - 'forbidden: exceeded quota'
      - 'forbidden: failed quota'
      - status unknown for quota
      - insufficient quota to match these scopes
      - forbidden ... usage per Container is
      - forbidden ... usage per Pod is
      - violates PodSecurity
      - 'create pod ... is invalid: '
      - denied by autogke
      - 'creating pod: ... is invalid: '
      - unable to validate against any
      - 'PodSecurityPolicy: unable to admit pod'
      - no providers available to validate pod request
      - error looking up service account
      - No API token found for service account
      - no PriorityClass with name
      - 'pod rejected: RuntimeClass'
    # A static pod runs without its mirror, which a new cluster refuses for a moment.
    unless: [FailedCreatePod, failing open, pod sandbox, mirror pod]
  - match: ['pods "{name}" is forbidden: ']
    # These are refusals of who asks, and not of the pod.
    unless: ['forbidden: User', 'forbidden: node', mirror pod, status for pod, cannot exec, pod updates may not]
summary: The API server refuses to create a pod.
check: kubectl get events -n {namespace} --field-selector reason=FailedCreate
rulesOut:
  - {cause: unschedulable, why: a pod that is refused never reaches the scheduler}
variants:
  - match: ['calling ... webhook ... x509: ']
    component: admission webhook
    says: The API server does not trust the webhook's certificate.
    remedies:
      - {do: "Renew the certificate for the Service's name, and put its CA in the configuration's caBundle.", limit: The webhook may need a restart to serve the new one.}
  - match: ['calling ... webhook ... no endpoints', 'calling ... webhook ... not found', 'calling ... webhook ... connection refused']
    component: admission webhook
    says: The webhook is registered, but no pod serves it.
    remedies:
      - do: Bring its pods back, or delete its webhook configuration if it was uninstalled.
        limit: A webhook that covers its own namespace blocks its own pods, so exempt that namespace.
  - match: ['failed calling ... webhook']
    component: admission webhook
    says: The API server gets no usable answer from the webhook.
    remedies:
      - do: Read the webhook's log. If no request arrives, allow traffic from the control plane to the port of its pods, which a private cluster's firewall often blocks.
        limit: failurePolicy Ignore lets pods through unchecked, and each still waits for the timeout.
  - match: [denied the request, denied request]
    component: admission webhook
    says: A policy looked at the pod, and refused it.
    remedies:
      - {do: "Change what its message names, or ask the policy's owner for an exemption.", limit: "It judges the pod after other webhooks have changed it, so check injected containers too."}
  - match: [must specify]
    component: resource quota
    says: The namespace's quota counts a resource for which a container sets no request or limit.
    remedies:
      - {do: "Give every container that request or limit, or add a LimitRange with defaults.", limit: Init containers and injected ones count too.}
  - match: [exceeded quota, for quota, insufficient quota]
    component: resource quota
    says: The namespace's quota has no room for the pod.
    check: kubectl describe resourcequota -n {namespace}
    remedies:
      - {do: "Raise the quota, or lower the requests.", limit: A rolling update needs room for its surge as well.}
  - match: [usage per Container, usage per Pod]
    says: The pod's resources lie outside the namespace's LimitRange.
    remedies:
      - {do: "Change the pod's resources to fit the LimitRange, or widen the range.", limit: Its defaults are filled in first and must fit too.}
  - match: [PodSecurity, security context constraint, pod security policy, no providers available]
    says: The pod asks for more privilege than its namespace or service account is allowed.
    remedies:
      - do: Set the securityContext fields that the message lists, or allow the privilege for this namespace or service account.
        limit: The controller's object is still accepted, and only its pods are refused.
  - match: [service account, PriorityClass, RuntimeClass]
    component: workload
    says: The pod names a service account or a class that does not exist yet.
    remedies:
      - {do: "Create it, or correct the name.", limit: The controller manager creates each namespace's default account.}
remedies:
  - do: Read the reason in the events of the ReplicaSet, StatefulSet, DaemonSet or Job, or try the pod with kubectl create --dry-run=server.
    limit: There is no pod to describe. The controller backs off for up to 17 minutes, so restart the rollout after the fix.
sentences:
  rejected: |
    {{component}} admission webhook
    {{check}} kubectl get --raw /metrics | grep ^apiserver_admission_webhook_rejection_count
    {{range .}}{{evidence}} By the API server's own count, {{template "calls" .}} failed or were denied.{{end}}
examples:
  - text: 'Warning  FailedCreate  5s (x9 over 1m)  replicaset-controller  Error creating: Internal error occurred: failed calling webhook "a.example.invalid": no endpoints available for service "a"'
    says: [no pod serves it]
  - text: 'Error from server (Forbidden): pods "web" is forbidden: exceeded quota: small, requested: pods=1, used: pods=4, limited: pods=4'
    says: [no room]
  - text: 'Error creating: pods "web-" is forbidden: error looking up service account a/web: serviceaccount "web" not found'
    says: [does not exist yet]
  - text: 'pods "web" is forbidden: unable to create new content in namespace a because it is being terminated'
  - want: unknown
    text: 'Warning  Failed  1m (x9 over 9m)  some-operator  pods "web" is forbidden: User "ci" cannot get resource "pods"'
