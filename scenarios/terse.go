package scenarios

import "github.com/podstall/podstall/internal/fields"

// Terse returns a copy without the commonest defaults, as a person would write it.
func (s *Scenario) Terse() Scenario {
	t := fields.Copy(*s)
	unset(&t.Cluster.Nodes, 1)
	if t.Symptom != nil {
		unset(&t.Symptom.Pods, 1)
	}
	for i := range t.Batches {
		b := &t.Batches[i]
		unset(&b.Pods, 1)
		unset(&b.Namespaces, 1)
		for _, o := range []*Objects{&b.Secrets, &b.ConfigMaps} {
			unset(&o.Mount, MountVolume)
			unset(&o.Size, defaultObjectSize)
		}
		if b.Image != nil {
			unset(&b.Image.Layers, 1)
			unset(&b.Image.Sharing, SharingBatch)
		}
		// An operator and a pool change the other defaults.
		if t.Operator != nil {
			continue
		}
		unset(&b.Kind, KindPod)
		for _, r := range []*References{&b.Secrets.References, &b.ConfigMaps.References, &b.PullSecrets, &b.PVCs} {
			if r.Pool == "" {
				unset(&r.Sharing, SharingPod)
			}
		}
	}
	return t
}

func unset[T comparable](field *T, usual T) {
	if *field == usual {
		*field = *new(T)
	}
}
