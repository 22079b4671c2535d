package workload

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/retry"
)

const (
	// bindLimit is how long set-up waits without a single claim being bound.
	bindLimit              = 3 * time.Minute
	defaultClassAnnotation = "storageclass.kubernetes.io/is-default-class"
)

func (w *Workload) createClaims(ctx context.Context) error {
	if w.scenario.Counts().Claims > 0 && !w.access.Shared {
		if err := createAll(ctx, w, w.builder.Volumes()); err != nil {
			return err
		}
	}
	return createAll(ctx, w, w.builder.Claims())
}

func (w *Workload) awaitClaims(ctx context.Context) error {
	if w.scenario.Counts().Claims == 0 {
		return nil
	}
	if w.access.Shared {
		class, err := w.storageClass(ctx)
		switch {
		case apierrors.IsForbidden(err):
			w.Notes = append(w.Notes,
				"podstall has no permission to read storage classes, so the pods' times may include binding claims")
			return nil
		case err != nil:
			return err
		case class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer:
			w.Notes = append(w.Notes,
				fmt.Sprintf("storage class %s binds on first use, so the pods' times include provisioning", class.Name))
			return nil
		}
	}
	for _, namespace := range w.Namespaces() {
		var before []string
		unbound := func(ctx context.Context) ([]string, error) {
			names, err := w.unboundClaims(ctx, namespace)
			if err == nil && !w.access.Shared && slices.Equal(names, before) {
				err = w.touchClaims(ctx, namespace, names)
			}
			before = names
			return names, err
		}
		if err := awaitNone(ctx, "claims are not bound", unbound); err != nil {
			return err
		}
	}
	return nil
}

func (w *Workload) storageClass(ctx context.Context) (*storagev1.StorageClass, error) {
	var classes *storagev1.StorageClassList
	err := retry.Do(ctx, func(ctx context.Context) (err error) {
		classes, err = w.client.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("listing storage classes: %w", err)
	}
	name, wanted := w.access.StorageClass, "default storage class"
	for _, c := range classes.Items {
		if c.Name == name || name == "" && c.Annotations[defaultClassAnnotation] == "true" {
			return &c, nil
		}
	}
	if name != "" {
		wanted = "storage class " + name
	}
	const missing = "the scenario has claims, and the cluster has no %s; name one with --storage-class"
	return nil, cluster.Refuse(missing, wanted)
}

// TouchPatch returns a merge patch that changes only an annotation, so that watchers see the object again.
func TouchPatch() []byte {
	now := time.Now().UTC().Format(time.RFC3339Nano)
	return fmt.Appendf(nil, `{"metadata":{"annotations":{"podstall/touched":%q}}}`, now)
}

// touchClaims makes the controller look at claims again. It often loses a race with
// itself while it binds one, and would then wait 15 s for its next round.
func (w *Workload) touchClaims(ctx context.Context, namespace string, names []string) error {
	patch := TouchPatch()
	return InParallel(ctx, slices.Values(names), func(ctx context.Context, name string) error {
		_, err := w.client.CoreV1().PersistentVolumeClaims(namespace).
			Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

func (w *Workload) unboundClaims(ctx context.Context, namespace string) (names []string, err error) {
	claims, err := w.client.CoreV1().PersistentVolumeClaims(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, claim := range claims.Items {
		if claim.Status.Phase != corev1.ClaimBound {
			names = append(names, claim.Name)
		}
	}
	return names, nil
}

// awaitNone polls until pending returns no names. It fails if the list has not shrunk for bindLimit.
func awaitNone(ctx context.Context, problem string, pending func(context.Context) ([]string, error)) error {
	fewest, progressed := -1, time.Now()
	for pause := 50 * time.Millisecond; ; pause = min(pause*3/2, time.Second) {
		var names []string
		err := retry.Do(ctx, func(ctx context.Context) (err error) {
			names, err = pending(ctx)
			return err
		})
		if err != nil || len(names) == 0 {
			return AsRefusal(err)
		}
		if fewest < 0 || len(names) < fewest {
			fewest, progressed = len(names), time.Now()
		} else if time.Since(progressed) > bindLimit {
			return fmt.Errorf("%d %s after %s without progress, such as %s", len(names), problem, bindLimit, names[0])
		}
		if err := retry.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
