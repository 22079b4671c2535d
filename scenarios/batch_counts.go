package scenarios

import (
	"strings"

	"github.com/podstall/podstall/internal/words"
)

// Counts says how much one trial of a scenario creates. It leaves out what is
// in the scenario's manifests.
type Counts struct {
	// Pods counts the pods that exist at the same time, including those that a selector matches.
	Pods       int `json:"pods"`
	Namespaces int `json:"namespaces"`
	// Secrets includes pull secrets.
	Secrets    int `json:"secrets"`
	ConfigMaps int `json:"configMaps"`
	Claims     int `json:"claims"`
	// Mounts is how many entries the pods' volumes add to the nodes' mount
	// tables: a tmpfs for each secret, token or projected volume, and binds for
	// subPaths and CSI claims.
	Mounts int `json:"mounts"`
	// Bytes is the payload of all secrets and ConfigMaps.
	Bytes int64 `json:"bytes"`
}

// String lists the objects, as in "2 pods, 600 secrets, 1 namespace".
func (c Counts) String() string {
	var parts []string
	add := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, words.Count(n, noun))
		}
	}
	add(c.Pods, "pod")
	add(c.Secrets, "secret")
	add(c.ConfigMaps, "ConfigMap")
	add(c.Claims, "claim")
	add(c.Namespaces, "namespace")
	return strings.Join(parts, ", ")
}

// Counts returns what a trial of s creates. Its defaults must have been set.
func (s *Scenario) Counts() Counts {
	c := Counts{Namespaces: 1}
	// pooled holds each pool's size in each namespace.
	pooled := map[objectPool][]int{}
	for i := range s.Batches {
		b := &s.Batches[i]
		namespaces := b.UsedNamespaces()
		c.Pods += b.Pods
		c.Namespaces = max(c.Namespaces, namespaces)
		if b.ServiceAccountToken {
			c.Mounts += b.Pods
		}
		for _, g := range b.Groups() {
			own, shared := g.Split()
			objects := own * b.Pods
			if g.Pool == "" {
				objects += shared * namespaces
			} else {
				sizes := append(pooled[g.pool()], make([]int, max(0, namespaces-len(pooled[g.pool()])))...)
				for n, size := range sizes[:namespaces] {
					sizes[n] = max(size, shared)
					objects += sizes[n] - size
				}
				pooled[g.pool()] = sizes
			}
			c.Bytes += int64(objects) * int64(g.Bytes())
			switch g.Kind {
			case Secrets, PullSecrets:
				c.Secrets += objects
			case ConfigMaps:
				c.ConfigMaps += objects
			case Claims:
				c.Claims += objects
			}
			c.Mounts += g.mounts() * b.Pods
		}
	}
	return c
}

// An ObjectKind is the name of a batch's field of objects.
type ObjectKind string

// The kinds of object that a step can act on.
const (
	Secrets     ObjectKind = "secrets"
	ConfigMaps  ObjectKind = "configMaps"
	PullSecrets ObjectKind = "pullSecrets"
	Claims      ObjectKind = "pvcs"
)

type objectPool struct {
	kind ObjectKind
	name string
}

// A Group is a series of references with the same settings, in each pod of a batch.
type Group struct {
	Objects
	Kind ObjectKind
	// First is the position of its first reference among the pod's references of that kind.
	First int
	// also is 0 for the batch's field itself, and counts from 1 in its Also.
	also int
}

// Groups returns all of the batch's groups of references, including the empty ones.
func (b *Batch) Groups() []Group {
	groups := make([]Group, 0, 4)
	add := func(kind ObjectKind, o Objects) {
		first := o.Count
		groups = append(groups, Group{o, kind, 0, 0})
		for i, also := range o.Also {
			groups, first = append(groups, Group{also, kind, first, i + 1}), first+also.Count
		}
	}
	add(Secrets, b.Secrets)
	add(ConfigMaps, b.ConfigMaps)
	add(PullSecrets, Objects{References: b.PullSecrets})
	add(Claims, Objects{References: b.PVCs})
	return groups
}

func (g Group) pool() objectPool { return objectPool{g.Kind, g.Pool} }

func (g Group) place(batch place) place {
	if g.also == 0 {
		return batch.child(string(g.Kind))
	}
	return batch.child(string(g.Kind)).child("also").index(g.also - 1)
}

// mounts counts the mounts of one pod. ConfigMap and hostPath volumes are plain folders.
func (g Group) mounts() int {
	if g.Driver == DriverCSI {
		// Each is published to the pod, and staged once for all the pods that share it.
		own, _ := g.Split()
		return g.Count + own
	}
	tmpfs := 0
	if g.Kind == Secrets {
		tmpfs = g.Count
	}
	switch g.Mount {
	case MountVolume, MountCSI:
		return tmpfs
	case MountSubPath:
		return tmpfs + g.Count*max(1, g.SubPaths)
	case MountProjected:
		return min(g.Count, 1)
	default:
		return 0
	}
}
