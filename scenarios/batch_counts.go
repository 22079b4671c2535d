package scenarios

import (
	"strings"

	"github.com/podstall/podstall/internal/words"
)

// Counts says how much one trial of a scenario creates. It leaves out what is
// in the scenario's manifests.
type Counts struct {
	// Pods counts those that exist at one time, a selector's too.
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
		for _, u := range b.uses() {
			own, shared := u.Split()
			objects := own * b.Pods
			if u.Pool == "" {
				objects += shared * namespaces
			} else {
				sizes := append(pooled[u.pool()], make([]int, max(0, namespaces-len(pooled[u.pool()])))...)
				for n, size := range sizes[:namespaces] {
					sizes[n] = max(size, shared)
					objects += sizes[n] - size
				}
				pooled[u.pool()] = sizes
			}
			c.Bytes += int64(objects) * int64(u.Bytes())
			switch u.kind {
			case Secrets, PullSecrets:
				c.Secrets += objects
			case ConfigMaps:
				c.ConfigMaps += objects
			case Claims:
				c.Claims += objects
			}
			c.Mounts += u.mounts() * b.Pods
		}
	}
	return c
}

// An ObjectKind is the name of a batch's field of objects.
type ObjectKind string

// The kinds of object that a step can change.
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

// An objectUse is one group of objects that a batch's pods refer to.
type objectUse struct {
	Objects
	kind ObjectKind
	// group is 0 for the field itself, and counts from 1 in its Also.
	group int
}

func (b *Batch) uses() []objectUse {
	uses := make([]objectUse, 0, 4)
	add := func(kind ObjectKind, o Objects) {
		uses = append(uses, objectUse{o, kind, 0})
		for i, also := range o.Also {
			uses = append(uses, objectUse{also, kind, i + 1})
		}
	}
	add(Secrets, b.Secrets)
	add(ConfigMaps, b.ConfigMaps)
	add(PullSecrets, Objects{References: b.PullSecrets})
	add(Claims, Objects{References: b.PVCs})
	return uses
}

func (u objectUse) pool() objectPool { return objectPool{u.kind, u.Pool} }

func (u objectUse) place(batch place) place {
	if u.group == 0 {
		return batch.child(string(u.kind))
	}
	return batch.child(string(u.kind)).child("also").index(u.group - 1)
}

// mounts counts one pod's. ConfigMap and hostPath volumes are plain folders.
func (u objectUse) mounts() int {
	if u.Driver == DriverCSI {
		// Each is published to the pod, and staged once for all the pods that share it.
		own, _ := u.Split()
		return u.Count + own
	}
	tmpfs := 0
	if u.kind == Secrets {
		tmpfs = u.Count
	}
	switch u.Mount {
	case MountVolume, MountCSI:
		return tmpfs
	case MountSubPath:
		return tmpfs + u.Count*max(1, u.SubPaths)
	case MountProjected:
		return min(u.Count, 1)
	default:
		return 0
	}
}
