package workload

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/observe/volumes"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// An Object is something that pods refer to, and that a step acts on.
type Object struct {
	results.Object
	Immutable bool
	// original is the object as it was at the launch. A claim has none, as it
	// can only be deleted.
	original manifests.Object
	// revision is that of the latest content.
	revision atomic.Int32
}

// ObjectsOf returns the objects that each of the scenario's steps acts on.
func (w *Workload) ObjectsOf(steps []scenarios.Step) [][]*Object {
	picked, byName := make([][]*Object, len(steps)), map[results.Object]*Object{}
	for i, step := range steps {
		if step.Of == "" {
			continue
		}
		kind := cmp.Or(map[scenarios.ObjectKind]string{
			scenarios.ConfigMaps: manifests.ConfigMap, scenarios.Claims: "PersistentVolumeClaim",
		}[step.Of], manifests.Secret)
		for _, name := range w.builder.Referred(w.scenario.Batch(step.Batch), step) {
			id := results.Object{Kind: kind, Namespace: name.Namespace, Name: name.Name}
			if byName[id] == nil {
				byName[id] = &Object{Object: id}
			}
			picked[i] = append(picked[i], byName[id])
		}
	}
	if len(byName) == 0 {
		return picked
	}
	keep := func(kind string, original manifests.Object, immutable *bool) {
		id := results.Object{Kind: kind, Namespace: original.GetNamespace(), Name: original.GetName()}
		if o := byName[id]; o != nil {
			o.original, o.Immutable = original, immutable != nil && *immutable
		}
	}
	for secret := range w.builder.Secrets() {
		keep(manifests.Secret, secret, secret.Immutable)
	}
	for configMap := range w.builder.ConfigMaps() {
		keep(manifests.ConfigMap, configMap, configMap.Immutable)
	}
	return picked
}

// at returns the object with the content of a revision.
func (o *Object) at(revision int) manifests.Object {
	if secret, ok := o.original.(*corev1.Secret); ok {
		secret = secret.DeepCopy()
		secret.Data[volumes.Key] = []byte(volumes.Stamp(string(secret.Data[volumes.Key]), revision))
		return secret
	}
	configMap := o.original.(*corev1.ConfigMap).DeepCopy()
	if binary, ok := configMap.BinaryData[volumes.Key]; ok {
		configMap.BinaryData[volumes.Key] = []byte(volumes.Stamp(string(binary), revision))
	} else {
		configMap.Data[volumes.Key] = volumes.Stamp(configMap.Data[volumes.Key], revision)
	}
	return configMap
}

// Create creates an object with new content, and returns that revision.
func Create(ctx context.Context, w *Workload, o *Object) (*int, error) {
	revision := int(o.revision.Add(1))
	_, err := w.create(ctx, o.at(revision))
	if apierrors.IsAlreadyExists(err) {
		err = fmt.Errorf("%w; use recreate-objects to replace it", err)
	}
	return &revision, err
}

// Update gives an object new content, and returns that revision. It does not
// read the object first, as that would count among the kubelets' requests.
func Update(ctx context.Context, w *Workload, o *Object) (*int, error) {
	revision := int(o.revision.Add(1))
	err := w.request(ctx, o, func(api rest.Interface) *rest.Request { return api.Put().Body(o.at(revision)) })
	if apierrors.IsNotFound(err) {
		err = cluster.Refuse("%w; put a create-objects step before this one", err)
	}
	return &revision, err
}

// DeleteObject deletes an object, which must exist.
func (w *Workload) DeleteObject(ctx context.Context, o *Object) error {
	return w.request(ctx, o, rest.Interface.Delete)
}

func (w *Workload) request(ctx context.Context, o *Object, begin func(rest.Interface) *rest.Request) error {
	err := w.Outages.Retry(ctx, func(ctx context.Context) error {
		return begin(w.client.CoreV1().RESTClient()).Namespace(o.Namespace).
			Resource(strings.ToLower(o.Kind) + "s").Name(o.Name).Do(ctx).Error()
	})
	if err != nil {
		return AsRefusal(fmt.Errorf("%s %s: %w", o.Kind, o.Name, err))
	}
	return nil
}
