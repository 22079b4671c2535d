package read

import (
	"cmp"
	"regexp"
	"strings"
)

// A Speaker is the kind of program that said a message.
type Speaker int

// The speakers. ControlPlane includes Karpenter, which places pods as the scheduler does. Of what
// Other programs say, only the lines of a kopf operator are handed on.
const (
	UnknownSpeaker Speaker = iota
	Kubelet
	ContainerRuntime
	ControlPlane
	Other
)

// A source is who speaks in a file, or in one section of it.
type source struct {
	speaker Speaker
	node    string
	// collected is set for a file that a tool wrote, and in which no person quotes a message.
	collected bool
}

// programs fits the name of a unit, a pod, a file or an event's source. It has a group for each speaker.
var programs = regexp.MustCompile(`(?i)^(?:.*microk8s\.daemon-)?(?:(kubelet|kubenswrapper)|` +
	`(containerd|cri-?o|dockerd?|cri-dockerd)|` +
	`((?:kube-|default-)?(?:apiserver|scheduler|controller-manager)|karpenter))(?:$|[^a-z])`)

func program(name string) Speaker { return groupOf(programs, name) }

// groupOf returns the speaker whose group of a pattern fits a name.
func groupOf(pattern *regexp.Regexp, name string) Speaker {
	for speaker, group := range pattern.FindStringSubmatch(name) {
		if speaker > 0 && group != "" {
			return Speaker(speaker)
		}
	}
	return UnknownSpeaker
}

// podSpeaker tells the pods of the control plane from all others.
func podSpeaker(pod string) Speaker {
	if program(pod) == ControlPlane && strings.HasPrefix(pod, "k") && !containsAny(pod, "-operator", "-guard") {
		return ControlPlane
	}
	return Other
}

var (
	// sourceFiles fits the files in which a line was logged, with a group for each speaker. Those
	// of the last group only show that it is no kubelet.
	sourceFiles = regexp.MustCompile(`^(?:(kubelet|kuberuntime_|pod_(?:workers|startup|container)|` +
		`remote_(?:runtime|image)|(?:eviction|status|volume|container|image_gc|cpu|memory|topology|prober)_manager|` +
		`prober\.|generic\.go|desired_state_of_world_pop|reconciler_common|projected\.|secret\.|configmap\.|` +
		`csi_mounter|cni\.go)|(docker_service)|` +
		`(schedule_one|scheduler\.|replica_set|(?:deployment|job|pv|attach_detach|node_lifecycle|daemon)_controller|` +
		`stateful_set|garbagecollector|controllermanager|dispatcher\.|cacher\.|storage_|writers\.|timeout\.go)|` +
		`(leaderelection\.|main\.go))`)
	// libraries are the files that every client of the API logs from.
	libraries = map[string]bool{"request": true, "reflector": true, "trace": true, "with_retry": true}
)

// speakerOf names the program of a log's line: by its unit, by the file's path, or by the place in its
// source. A library's line belongs to the program that spoke last.
func (f *file) speakerOf(h *header) Speaker {
	if f.speaker == Other {
		return Other
	}
	if h.unit != f.unit {
		f.unit, f.unitSpeaker = h.unit, program(h.unit)
	}
	name, _, inGo := strings.Cut(h.origin, ".go:")
	switch {
	case f.unitSpeaker != UnknownSpeaker:
		return f.unitSpeaker
	case !inGo && h.logged && (h.unit == "k3s" || h.unit == "rke2"):
		// These run every component in one process, which also has a log of its own.
		return ControlPlane
	case !inGo && h.unit != "" && !containsAny(h.unit, "k3s", "rke2", "k0s", "kube"):
		return Other
	case f.speaker != UnknownSpeaker:
		return f.speaker
	case !inGo:
		return UnknownSpeaker
	case libraries[name] && h.unit == "":
		return f.lastSpeaker
	}
	speaker, known := f.speakers[name]
	if !known {
		speaker = groupOf(sourceFiles, name+".go")
		if len(f.speakers) < mostListed {
			f.speakers[strings.Clone(name)] = speaker
		}
	}
	if f.lastSpeaker = cmp.Or(speaker, f.lastSpeaker); speaker == Other {
		return UnknownSpeaker
	}
	return speaker
}

// section fits the line with which `kubectl cluster-info dump` begins or ends a container's log, and
// the heading that `minikube logs` or `tail` puts above each part.
var section = regexp.MustCompile(
	`==== (START|END) logs for container \S+ of pod \S+/(\S+) ====$|^(?:\* )?==> (.+?)( \[\w+\])? <==$`)

// addSection takes a line that may say who speaks next, and reports whether it did.
func (f *file) addSection(line string) bool {
	line = strings.TrimRight(line, " ")
	var m []string
	if strings.HasSuffix(line, "==") {
		m = section.FindStringSubmatch(line)
	} else if f.muted > 0 && line == "```" {
		m = []string{1: "END", 4: ""}
	}
	if m == nil {
		return false
	}
	f.end()
	switch title := m[3]; {
	case m[1] == "END":
		f.speaker = UnknownSpeaker
	case m[1] == "START", m[4] != "":
		f.speaker = podSpeaker(m[2] + title)
	default:
		f.speaker = sourceOf(title).speaker
		if f.speaker == UnknownSpeaker && minikubesOwn.MatchString(title) {
			f.speaker = Other
		}
	}
	if f.speaker == Other {
		f.muted++
	}
	return true
}

// minikubesOwn fits the parts that are not Kubernetes'. Those that begin with a capital are translated.
var minikubesOwn = regexp.MustCompile(
	`^(?:[^a-z./][^./]*|dmesg|kernel|container status|coredns|etcd|kube-proxy|storage-provisioner)$`)

// The paths of a pod's log, with the pod's name as the group.
var podLog = regexp.MustCompile(`(?:^|/)(?:` + strings.Join([]string{
	`pods/[^/_]+_([^/_]+)_[^/_]+/[^/]+/\d+\.log[^/]*`, // /var/log/pods
	`containers/([^/_]+)_[^/_]+_[^/]+\.log`,           // /var/log/containers
	`pods/([^/]+)/[^/]+/[^/]+/logs/.+`,                // must-gather
	`cluster-resources/pods/logs/[^/]+/([^/]+)/[^/]+`, // troubleshoot.sh
	`podlogs/(?:kube-system-)?([^/]+)`,                // Rancher's log collector
}, "|") + `)$`)

// sourceOf tells from a file's path who speaks in it.
func sourceOf(path string) source {
	if m := podLog.FindStringSubmatch(path); m != nil {
		return source{speaker: podSpeaker(strings.Join(m[1:], ""))}
	}
	folder, name := cutLast(path, "/")
	if containsAny(name, ".txt", ".md", ".json", ".yaml") {
		// People name their notes and excerpts freely.
		return source{}
	}
	s := source{speaker: program(name)}
	if above, node := cutLast(folder, "/"); strings.HasSuffix("/"+above, "/nodes") {
		s.node = node
	}
	return s
}
