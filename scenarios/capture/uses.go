package capture

import (
	"cmp"
	"fmt"

	"github.com/podstall/podstall/scenarios"
)

// A use is a pod's reference to one object.
type use struct {
	object objectKey
	style
	size size
}

// A size is an object's payload. It is zero if it is not known.
type size struct{ bytes, keys int }

// A style is what objects must have in common to be in one group.
type style struct {
	kind                string
	mount               scenarios.Mount
	subPaths            int
	content             scenarios.Content
	immutable, optional bool
}

func (s style) compare(other style) int {
	return cmp.Or(cmp.Compare(s.kind, other.kind), cmp.Compare(other.mount, s.mount),
		cmp.Compare(s.subPaths, other.subPaths), cmp.Compare(s.content, other.content),
		cmp.Compare(fmt.Sprint(s.immutable, s.optional), fmt.Sprint(other.immutable, other.optional)))
}

// maxEnvSize exists because Linux limits the size of a process's environment.
const maxEnvSize = 4096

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
			case ok:
				u.size = size{min(known.bytes, scenarios.MaxObjectSize), min(known.keys, scenarios.MaxObjectKeys)}
				u.immutable = known.immutable
				if known.bytes == 0 {
					u.content = scenarios.ContentEmpty
				} else if known.binary && !inEnv[u.object] {
					u.content = scenarios.ContentBinary
				} else if known.bytes > maxEnvSize && inEnv[u.object] {
					n.add("the full size of objects used as environment variables: it is at most 4096 here")
					u.size.bytes = maxEnvSize
				}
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
