package fieldclass

import "strings"

// This file lists what an untrusted scenario may set. To belong here, a setting
// must name no path, address, program, device or cgroup, and leave
// authentication, authorization and confinement alone, in every release.

type rules = map[string]rule

// Above 6, components log requests and responses, which hold credentials.
const harmlessVerbosity = `[0-6]`

// HarmlessFeatureGates names the gates that a scenario may set without host access.
func HarmlessFeatureGates() []string {
	return strings.Fields(`
		APIListChunking APIPriorityAndFairness APIResponseCompression BoundServiceAccountTokenVolume
		BtreeWatchCache ConcurrentWatchObjectDecode ConsistentListFromCache ContextualLogging
		EfficientWatchResumption EventedPLEG ImmutableEphemeralVolumes KubeletCrashLoopBackOffMax
		ListFromCacheSnapshot NewVolumeManagerReconstruction PodLifecycleSleepAction
		PodReadyToStartContainersCondition ReduceDefaultCrashLoopBackOffDecay
		ResilientWatchCacheInitialization RootCAConfigMap SeparateCacheWatchRPC SidecarContainers
		SizeBasedListCostEstimate StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf
		WatchBookmark WatchFromStorageWithoutResourceVersion WatchList WatchListClient`)
}

func harmlessFeatureGates() rule {
	return only(rules{strings.Join(HarmlessFeatureGates(), " "): oneOf(true, false)})
}

func harmlessKubeletConfig() rule {
	return only(rules{`
		configMapAndSecretChangeDetectionStrategy contentType cpuCFSQuota crashLoopBackOff
		enableContentionProfiling eventBurst eventRecordQPS evictionHard evictionMaxPodGracePeriod
		evictionMinimumReclaim evictionPressureTransitionPeriod evictionSoft evictionSoftGracePeriod
		fileCheckFrequency httpCheckFrequency imageGCHighThresholdPercent imageGCLowThresholdPercent
		imageMinimumGCAge kubeAPIBurst kubeAPIQPS kubeReserved localStorageCapacityIsolation
		maxParallelImagePulls maxPods nodeLeaseDurationSeconds nodeStatusMaxImages
		nodeStatusReportFrequency nodeStatusUpdateFrequency podPidsLimit podsPerCore registryBurst
		registryPullQPS runtimeRequestTimeout serializeImagePulls streamingConnectionIdleTimeout
		syncFrequency systemReserved volumeStatsAggPeriod`: anything,
		"apiVersion":   oneOf("kubelet.config.k8s.io/v1beta1"),
		"kind":         oneOf("KubeletConfiguration"),
		"featureGates": harmlessFeatureGates(),
		"logging": only(rules{
			"format":         oneOf("text", "json"),
			"flushFrequency": anything,
			"verbosity":      oneOf[int64](0, 1, 2, 3, 4, 5, 6),
		}),
	})
}

func harmlessFlags(names string) rule {
	const module = `[a-z_*]+=` + harmlessVerbosity
	return only(rules{
		names:            matching(`[A-Za-z0-9.]+`),
		"v":              matching(harmlessVerbosity),
		"vmodule":        matching(module + `(,` + module + `)*`),
		"logging-format": oneOf("text", "json"),
	})
}

func harmlessKubeletFlags() rule {
	return harmlessFlags(`
		event-burst event-qps housekeeping-interval kube-api-burst kube-api-qps max-pods
		node-status-update-frequency pods-per-core registry-burst registry-qps runtime-request-timeout
		serialize-image-pulls sync-frequency volume-stats-agg-period`)
}

func harmlessAPIServerFlags() rule {
	return harmlessFlags(`
		default-watch-cache-size enable-priority-and-fairness etcd-compaction-interval event-ttl
		goaway-chance http2-max-streams-per-connection max-mutating-requests-inflight
		max-requests-inflight min-request-timeout request-timeout watch-cache`)
}

func harmlessContainerdConfig() rule {
	return only(rules{
		"debug": only(rules{"level": oneOf("debug", "info", "warn", "error")}),
		"plugins": only(rules{
			"io.containerd.gc.v1.scheduler": onlyKeys(
				"deletion_threshold mutation_threshold pause_threshold schedule_delay startup_delay"),
			"io.containerd.grpc.v1.cri": only(rules{
				"image_pull_progress_timeout max_concurrent_downloads": anything,
				"max_container_log_line_size stats_collect_period":     anything,
				"containerd": only(rules{
					"snapshotter": oneOf("overlayfs", "native"), "discard_unpacked_layers": anything,
				}),
			}),
		}),
	})
}

func harmlessPodTemplate() rule {
	return only(rules{
		"metadata": only(rules{"labels finalizers": anything, "annotations": mappingBy(harmlessAnnotation)}),
		"spec": only(rules{`
			activeDeadlineSeconds affinity automountServiceAccountToken dnsPolicy enableServiceLinks
			hostAliases hostname imagePullSecrets nodeName nodeSelector readinessGates restartPolicy
			schedulerName schedulingGates setHostnameAsFQDN shareProcessNamespace subdomain
			terminationGracePeriodSeconds tolerations topologySpreadConstraints`: anything,
			"hostIPC hostNetwork hostPID": oneOf(false),
			"containers initContainers":   listOf(harmlessContainer()),
			"securityContext":             harmlessSecurityContext(),
			"volumes":                     listOf(harmlessVolume()),
		}),
	})
}

// Runtimes and network plugins change their behaviour for annotations in their own domains.
func harmlessAnnotation(key string) rule {
	domain, _, _ := strings.Cut(key, "/")
	if domain == "example.com" || !strings.ContainsAny(domain, ".$") {
		return anything
	}
	return nil
}

// harmlessContainer allows no code of the scenario's choosing. podstall runs
// old kubelets and runtimes on purpose, and their container escapes are known.
// The pods' shell runs only podstall's scripts: it is static and not interactive, so no
// variable makes it read a file, and no volume that PATH could name holds an executable.
func harmlessContainer() rule {
	// With a host, the kubelet would call any address for the pod.
	probe := only(rules{
		"failureThreshold initialDelaySeconds periodSeconds successThreshold timeoutSeconds": anything,
		"terminationGracePeriodSeconds": anything,
		"httpGet":                       onlyKeys("path port scheme"),
		"tcpSocket grpc":                onlyKeys("port"),
	})
	return only(rules{
		"name env envFrom imagePullPolicy restartPolicy terminationMessagePolicy": anything,
		"livenessProbe readinessProbe startupProbe":                               probe,

		// Through /proc/self/fd, old releases of runc start a container in a folder of the
		// host (CVE-2024-21626). These paths cannot lead there.
		"workingDir": matching(`/[A-Za-z0-9_-]*|/podstall/[a-z0-9-]+`),
		// No registry is ever named .invalid.
		"image":           matching(`[a-z0-9.-]+\.invalid/[a-z0-9][a-z0-9._/:-]*`),
		"lifecycle":       only(rules{"postStart preStop": onlyKeys("sleep")}),
		"ports":           listOf(onlyKeys("containerPort name protocol")),
		"resources":       only(rules{"limits requests": onlyKeys("cpu ephemeral-storage memory")}),
		"securityContext": harmlessSecurityContext(),
		"volumeMounts":    listOf(onlyKeys("mountPath name readOnly subPath subPathExpr")),
	})
}

func harmlessSecurityContext() rule {
	return only(rules{
		"fsGroup fsGroupChangePolicy readOnlyRootFilesystem runAsGroup runAsNonRoot runAsUser": anything,
		"supplementalGroups": anything,

		"allowPrivilegeEscalation privileged": oneOf(false),
		"capabilities":                        onlyKeys("drop"),
		"seccompProfile":                      only(rules{"type": oneOf("RuntimeDefault")}),
	})
}

// harmlessVolume allows no file modes, so that no mounted file is a program.
func harmlessVolume() rule {
	items := listOf(onlyKeys("fieldRef key path resourceFieldRef"))
	object := only(rules{"name optional secretName": anything, "items": items})
	sources := listOf(only(rules{"configMap downwardAPI secret": object}))
	return only(rules{
		"name":                         anything,
		"configMap downwardAPI secret": object,
		"emptyDir":                     only(rules{"medium": oneOf("", "Memory"), "sizeLimit": anything}),
		"persistentVolumeClaim":        onlyKeys("claimName readOnly"),
		"projected":                    only(rules{"sources": sources}),
	})
}
