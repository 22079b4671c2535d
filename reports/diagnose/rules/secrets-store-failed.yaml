when: The secrets-store CSI driver, or its provider, cannot fetch a volume's secrets.
component: secrets-store provider
stage: volumes
outranks: [volume-mount-failed, missing-object, token-request-failed]
messages:
  - match:
      - for volume "{volume}" ... failed to mount secrets
      - for volume "{volume}" ... failed to get secretproviderclass
      - failed to mount secrets store object
      - failed to get secretproviderclass
      - failed to create secret provider class pod status
      - secretProviderClass is not set
      - error connecting to provider
      - mount request failed with provider error
      - failed to mount objects, error
      - Failed to fetch {what} from all regions
      - failed to process mount request
      - error making mount request
      - failed to get keyvault client
      - failed to get objectType
      - failed for volume "secrets-store ... rpc error
      - 'SecretProviderClass.secrets-store ... not found'
      - An IAM role must be associated with service account
    subject: "{volume}"
summary: The secrets-store driver cannot fetch the secrets of {pods}.
check: kubectl get secretproviderclass,secretproviderclasspodstatus -n {namespace}
rulesOut:
  - {cause: kubelet-api-throttling, why: "these secrets come from an outside store, and not through the kubelet's cache"}
variants:
  - match: [rate limiter, ThrottlingException, Rate exceeded, Too Many Requests]
    says: A rate limit of the provider, or of the store, holds the requests back. It is not the kubelet's.
    remedies:
      - do: Raise the provider's own QPS and burst, or start fewer of these pods at once on a node.
        limit: Rotation asks again for every pod, at each poll, and uses the same limit.
  - match: [error connecting to provider, provider not found]
    says: The provider's socket is not on that node.
    remedies:
      - do: Run the provider's DaemonSet on that node, with the same providers folder as the driver.
        limit: The driver and each provider are installed separately, and each needs its own tolerations.
  - match: [failed to get secretproviderclass, secretProviderClass is not set]
    component: workload
    says: The volume's SecretProviderClass is not in the pod's namespace.
    remedies:
      - do: Create the SecretProviderClass in the pod's own namespace, or correct volumeAttributes.secretProviderClass.
        limit: A class cannot be shared between namespaces.
  - match: [IAM role, get key vault token, keyvault client, failed to login, AADSTS, Identity not found, WebIdentityErr, AccessDenied, permission denied, PermissionDenied, Forbidden, Unauthorized, not authorized]
    says: The provider cannot log in to the store as this pod, or the store refuses it.
    remedies:
      - do: Check the chain from the pod's service account to the store's role, which must name this namespace and account, and that role's right to read each secret.
        limit: A new grant can take minutes to reach the store.
remedies:
  - do: Read the log of the provider's pod on that node, and check each object's name, type and version in the SecretProviderClass.
    limit: If one object fails, the whole volume fails. A synced Secret appears only after a mount has worked.
examples:
  - text: 'Warning  FailedMount  9s (x8 over 2m)  kubelet  MountVolume.SetUp failed for volume "keys" : rpc error: code = Unknown desc = failed to mount secrets store objects for pod a/web-0, err: error connecting to provider "vault": provider not found: provider "vault"'
    says: [provider's socket]
  - text: 'MountVolume.SetUp failed for volume "keys" : rpc error: code = Unknown desc = failed to get secretproviderclass a/keys, error: SecretProviderClass.secrets-store.csi.x-k8s.io "keys" not found'
    says: [own namespace]
