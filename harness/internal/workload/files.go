package workload

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/internal/textfile"
)

const maxManifestBytes = 64 << 20

// A fileObject is from a scenario's manifests. It may be of any kind, a custom
// one too, so it has no Go type.
type fileObject struct {
	*unstructured.Unstructured
	file string
}

// readManifests returns the files' objects, with those that others need first.
func readManifests(files []string) ([]fileObject, error) {
	var objects []fileObject
	for _, file := range files {
		parsed, err := readManifest(file)
		if err != nil {
			return nil, fmt.Errorf("manifest %s: %w", file, err)
		}
		for _, object := range parsed {
			objects = append(objects, fileObject{object, file})
		}
	}
	neededByOthers := []string{"CustomResourceDefinition", "PriorityClass", "ServiceAccount", "Namespace"}
	rank := func(o fileObject) int { return -slices.Index(neededByOthers, o.GetKind()) }
	slices.SortStableFunc(objects, func(a, b fileObject) int { return cmp.Compare(rank(a), rank(b)) })
	return objects, nil
}

func readManifest(file string) ([]*unstructured.Unstructured, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	data, err := textfile.Read(f, maxManifestBytes)
	if err := errors.Join(err, f.Close()); err != nil {
		return nil, err
	}
	return parseManifest(data)
}

func parseManifest(data []byte) ([]*unstructured.Unstructured, error) {
	data, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), 4096)
	for n := 1; ; n++ {
		var document runtime.RawExtension
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		// A document of nothing but comments is empty.
		if err == nil && len(document.Raw) > 0 {
			objects, err = appendDocument(objects, document.Raw)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", n, err)
		}
	}
	if len(objects) == 0 {
		return nil, errors.New("it holds no Kubernetes object")
	}
	return objects, nil
}

func appendDocument(objects []*unstructured.Unstructured, document []byte) ([]*unstructured.Unstructured, error) {
	// The decoder's own error would quote the document, which may be a secret.
	errShape := errors.New("an object needs apiVersion, kind and metadata.name")
	var object unstructured.Unstructured
	if object.UnmarshalJSON(document) != nil {
		return nil, errShape
	}
	items := []unstructured.Unstructured{object}
	if object.IsList() {
		list, err := object.ToList()
		if err != nil {
			return nil, errShape
		}
		items = list.Items
	}
	for _, item := range items {
		if item.GetAPIVersion() == "" || item.GetKind() == "" || item.GetName()+item.GetGenerateName() == "" {
			return nil, errShape
		}
		// What `kubectl get` printed on another cluster does not apply to this one.
		for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "managedFields"} {
			unstructured.RemoveNestedField(item.Object, "metadata", field)
		}
		objects = append(objects, &item)
	}
	return objects, nil
}

func (w *Workload) applyManifests(ctx context.Context) error {
	if len(w.files) == 0 {
		return nil
	}
	client, err := dynamic.NewForConfig(quiet(w.access.Config))
	if err != nil {
		return err
	}
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(w.client.Discovery()))
	for _, object := range w.files {
		err := retry.Do(ctx, func(ctx context.Context) error {
			kind := object.GroupVersionKind()
			mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
			if err != nil {
				// A definition that was just applied takes a moment to be served.
				mapper.Reset()
				return err
			}
			var api dynamic.ResourceInterface = client.Resource(mapping.Resource)
			if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
				api = client.Resource(mapping.Resource).Namespace(w.namespaceOf(object))
			}
			if name := object.GetName(); name == "" {
				_, err = api.Create(ctx, object.Unstructured, metav1.CreateOptions{})
			} else {
				options := metav1.ApplyOptions{FieldManager: "podstall", Force: true}
				_, err = api.Apply(ctx, name, object.Unstructured, options)
			}
			return err
		})
		if err == nil {
			continue
		}
		err = fmt.Errorf("manifest %s: applying %s %s: %w", object.file, object.GetKind(), object.GetName(), err)
		// Server-side apply reports a field of the wrong name or type as its own failure.
		if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) ||
			strings.Contains(err.Error(), "failed to create typed patch object") {
			return cluster.Refusal{Err: err}
		}
		return AsRefusal(err)
	}
	return nil
}

func (w *Workload) namespaceOf(o fileObject) string {
	return cmp.Or(o.GetNamespace(), w.builder.Namespace(0))
}

// An Owner is an object of the manifests that runs pods which no batch times, such as
// a user's operator or its webhook. A bare pod is its own Owner.
type Owner struct {
	Kind, Namespace, Name string
	// Labels are those of its pods.
	Labels labels.Set
}

// Owners returns the Owners in the order in which they were applied.
func (w *Workload) Owners() (owners []Owner) {
	for _, object := range w.files {
		owner := Owner{object.GetKind(), w.namespaceOf(object), object.GetName(), object.GetLabels()}
		switch object.GetAPIVersion() + " " + owner.Kind {
		case "v1 Pod":
		case "apps/v1 Deployment", "apps/v1 StatefulSet", "apps/v1 DaemonSet":
			// The API server has accepted the object, so these are strings.
			owner.Labels, _, _ = unstructured.NestedStringMap(object.Object, "spec", "template", "metadata", "labels")
		default:
			continue
		}
		// Only the batch of a selector has no namespaces.
		timed := func(b observe.Batch) bool { return b.Namespaces == nil && b.Selector.Matches(owner.Labels) }
		if !slices.ContainsFunc(w.Batches, timed) {
			owners = append(owners, owner)
		}
	}
	return owners
}
