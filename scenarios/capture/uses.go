package capture

import (
	"cmp"

	"github.com/podstall/podstall/scenarios"
)

// A use is a pod's reference to one object.
type use struct {
	object objectKey
	style
	size int
}

// A style is what objects must have in common to be in one group.
type style struct {
	kind      string
	mount     scenarios.Mount
	subPaths  int
	immutable bool
}

func (s style) compare(other style) int {
	rank := func(s style) int {
		if s.immutable {
			return 2*s.subPaths + 1
		}
		return 2 * s.subPaths
	}
	return cmp.Or(cmp.Compare(s.kind, other.kind), cmp.Compare(other.mount, s.mount), cmp.Compare(rank(s), rank(other)))
}

const (
	maxObjectSize = 1 << 20
	// A generated object has one key, and Linux limits a process's environment.
	maxEnvSize = 4096
)

// measure gives each use its object's size, which stays 0 if it is not known.
func (in *Input) measure(x index, pods []*pod, n *notes) {
	inEnv := map[objectKey]bool{}
	for _, p := range pods {
		for _, u := range p.uses {
			if u.mount == scenarios.MountEnv {
				inEnv[u.object] = true
			}
		}
	}
	counted := map[objectKey]bool{}
	for _, p := range pods {
		for i := range p.uses {
			u := &p.uses[i]
			known, ok := find(x, in.payloads, u.object)
			switch {
			case ok && inEnv[u.object] && known.size > maxEnvSize:
				n.add("the full size of objects used as environment variables: it is at most 4096 here")
				u.size, u.immutable = maxEnvSize, known.immutable
			case ok:
				u.size, u.immutable = min(max(known.size, 1), maxObjectSize), known.immutable
			case counted[u.object], u.mount == scenarios.MountCSI:
			case u.kind == kindSecret:
				n.count("size, immutability and existence of secrets that were not read", 1)
			case u.kind == kindConfigMap:
				n.count("size, immutability and existence of ConfigMaps that were not found", 1)
			}
			counted[u.object] = true
		}
	}
}
