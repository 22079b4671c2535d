package capture

// podFields says what becomes of each field of a PodSpec, by the names of types
// and of their fields. A test fails for a field that is missing here.
var podFields = newTable(map[string]rules{
	"PodSpec": {
		"containers initContainers":     keptIfEmpty,
		"volumes securityContext os":    kept,
		"shareProcessNamespace":         kept.unless("false"),
		"terminationGracePeriodSeconds": kept.unless("30"),
		"restartPolicy":                 word("Never|OnFailure").unless("Always"),
		"dnsPolicy":                     word("Default").unless("ClusterFirst(WithHostNet)?"),

		"serviceAccountName serviceAccount automountServiceAccountToken": modelled("serviceAccountToken"),
		"imagePullSecrets": modelled("pullSecrets"),
		"readinessGates":   modelled("readinessGates"),
		"nodeName":         modelled("cluster.nodes"),

		"hostNetwork hostPID hostIPC": needsHost,
		"hostUsers":                   needsHost.unless("true"),
		"affinity nodeSelector tolerations topologySpreadConstraints schedulingGates workloadRef": scheduling,

		"schedulerName": scheduling.unless("default-scheduler"),
		"priorityClassName runtimeClassName resourceClaims dnsConfig": needsSetup,
		"resources ephemeralContainers":                               unsupported,

		"activeDeadlineSeconds": leftOut("the containers here never finish, so it would end them"),

		"priority preemptionPolicy overhead": irrelevant("admission copies it from a class, which is listed"),
		"enableServiceLinks":                 irrelevant("a scenario has no Services"),

		"hostname hostnameOverride subdomain setHostnameAsFQDN hostAliases": onlyText,
	},
	"PodOS":            {"name": unsupported.unless("linux")},
	"PodReadinessGate": {"conditionType": onlyText},
	"Container": {
		"env envFrom ports resources volumeMounts lifecycle securityContext": kept,

		"startupProbe readinessProbe livenessProbe": keptIfEmpty,
		"restartPolicy":                          word("Always"),
		"terminationMessagePolicy":               word("FallbackToLogsOnError").unless("File"),
		"name":                                   modelled("main, sidecar-N or init-N"),
		"image":                                  modelled("image.size"),
		"command args":                           modelled("a script that sleeps or ends"),
		"imagePullPolicy":                        leftOut("the node has busybox").unless("IfNotPresent|Never"),
		"volumeDevices":                          needsHost,
		"restartPolicyRules stdin stdinOnce tty": unsupported,
		"resizePolicy":                           irrelevant("a scenario resizes no pod"),
		"workingDir terminationMessagePath":      onlyText,
	},
	"ContainerPort": {
		"hostPort hostIP":             needsHost,
		"name containerPort protocol": irrelevant("the kubelet opens no port"),
	},
	"ResourceRequirements": {"requests limits": word("cpu|memory|ephemeral-storage"), "claims": needsSetup},
	"Probe": {
		"initialDelaySeconds terminationGracePeriodSeconds": kept,
		"periodSeconds":    kept.unless("10"),
		"successThreshold": kept.unless("1"),
		"failureThreshold": kept.unless("3"),
		"timeoutSeconds":   modelled("10 s, as an exec probe is slow on a busy node"),
	},
	"Lifecycle":   {"postStart preStop": kept, "stopSignal": unsupported},
	"SleepAction": {"seconds": kept},
	"ProbeHandler LifecycleHandler": {
		"sleep":                       keptIfEmpty,
		"exec httpGet tcpSocket grpc": modelled("an exec action of podstall's own"),
	},
	"ExecAction HTTPGetAction TCPSocketAction GRPCAction": {
		"command path port host scheme httpHeaders service": irrelevant("it calls a program that does not run here"),
	},
	"PodSecurityContext SecurityContext": {
		"runAsUser runAsGroup fsGroup supplementalGroups capabilities seccompProfile": kept,

		"runAsNonRoot readOnlyRootFilesystem":                kept.unless("false"),
		"allowPrivilegeEscalation":                           kept.unless("true"),
		"fsGroupChangePolicy":                                word("OnRootMismatch").unless("Always"),
		"privileged procMount sysctls":                       needsHost.unless("false|Default"),
		"seLinuxOptions seLinuxChangePolicy appArmorProfile": needsSetup,
		"supplementalGroupsPolicy windowsOptions":            unsupported,
	},
	"Capabilities":   {"drop": word("ALL|NET_RAW"), "add": needsHost},
	"SeccompProfile": {"type": word("RuntimeDefault"), "localhostProfile": needsHost},

	"EnvVar":        {"name": renamed("VARIABLE_"), "valueFrom": kept, "value": onlyText},
	"EnvFromSource": {"secretRef configMapRef": objects, "prefix": onlyText},
	"EnvVarSource DownwardAPIVolumeFile": {
		"fieldRef resourceFieldRef":    kept,
		"path":                         renamed("file-"),
		"secretKeyRef configMapKeyRef": objects,
		"fileKeyRef":                   unsupported,
		"mode":                         fileMode,
	},
	"ObjectFieldSelector": {
		"fieldPath": word(`metadata\.(name|namespace|uid|labels|annotations)|spec\.(nodeName|serviceAccountName)|` +
			`status\.(host|pod)IPs?`).or("metadata.name"),
		"apiVersion": irrelevant("it is always v1"),
	},
	"ResourceFieldSelector": {
		"resource":      word(`(limits|requests)\.(cpu|memory|ephemeral-storage)`).or("limits.memory"),
		"containerName": word("main").or("main"),
		"divisor":       onlyText,
	},

	"Volume": {"name": renamed("volume-")},
	"VolumeMount": {
		"name":                renamed("volume-"),
		"mountPath":           renamed("/mount-"),
		"subPath subPathExpr": renamed("file-"),
		"readOnly":            kept,
		"mountPropagation":    needsHost.unless("None"),
		"recursiveReadOnly":   unsupported.unless("Disabled"),
	},
	"VolumeSource VolumeProjection": {
		"emptyDir downwardAPI":                    keptIfEmpty,
		"projected":                               kept,
		"secret configMap csi":                    objects,
		"persistentVolumeClaim ephemeral":         modelled("pvcs"),
		"serviceAccountToken":                     modelled("serviceAccountToken"),
		"hostPath":                                needsHost,
		"image clusterTrustBundle podCertificate": unsupported,
		`awsElasticBlockStore azureDisk azureFile cephfs cinder fc flexVolume flocker gcePersistentDisk gitRepo
		glusterfs iscsi nfs photonPersistentDisk portworxVolume quobyte rbd scaleIO storageos
		vsphereVolume`: needsSetup,
	},
	"EmptyDirVolumeSource": {"medium": word("Memory"), "sizeLimit": kept},
	"ProjectedVolumeSource DownwardAPIVolumeSource DownwardAPIProjection": {
		"sources items": kept,
		"defaultMode":   fileMode,
	},
	`LocalObjectReference SecretVolumeSource ConfigMapVolumeSource SecretProjection ConfigMapProjection
	SecretEnvSource ConfigMapEnvSource SecretKeySelector ConfigMapKeySelector`: {
		"name secretName optional": objects,
		"items":                    leftOut("a volume has all keys of its object"),
		"key":                      irrelevant("the kubelet fetches the whole object"),
		"defaultMode":              fileMode,
	},
	"CSIVolumeSource PersistentVolumeClaimVolumeSource EphemeralVolumeSource": {
		"driver volumeAttributes nodePublishSecretRef claimName": objects,
		"readOnly fsType volumeClaimTemplate":                    irrelevant("podstall has its own storage driver"),
	},
	"ServiceAccountTokenProjection": {
		"audience path":     onlyText,
		"expirationSeconds": irrelevant("a token lasts 10 minutes or more, so few trials see it renewed"),
	},
})

var (
	objects     = modelled("secrets, configMaps or pvcs")
	needsHost   = leftOut("it needs host access")
	needsSetup  = leftOut("it needs something that a test cluster does not have")
	scheduling  = leftOut("it is a scheduling rule for your own nodes")
	unsupported = leftOut("podstall does not model it")
	onlyText    = irrelevant("it changes a name or a text, and not the kubelet's work")
	fileMode    = irrelevant("the kubelet sets a mode on each file in any case")
)
