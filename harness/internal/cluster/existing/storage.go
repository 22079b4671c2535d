package existing

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/internal/cluster"
)

const (
	defaultClassAnnotation = "storageclass.kubernetes.io/is-default-class"
	noProvisioner          = "kubernetes.io/no-provisioner"
)

func (p *Provider) surveyStorage(ctx context.Context, s *site) error {
	list, err := p.client.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return p.unreachable(err)
	}
	class, err := chooseClass(list.Items, p.options.StorageClass)
	if err != nil {
		return err
	}
	s.class = class.Name
	if mode := class.VolumeBindingMode; mode != nil && *mode == storagev1.VolumeBindingWaitForFirstConsumer {
		s.warn("storage class %s binds on first use, so start times include making the volumes", class.Name)
	}
	if class.Provisioner == noProvisioner {
		s.warn("storage class %s has no provisioner: trials bind existing volumes and leave them Released", class.Name)
	} else if policy := class.ReclaimPolicy; policy != nil && *policy == corev1.PersistentVolumeReclaimRetain {
		_, err = p.checkPermissions(ctx, []need{{resource: "persistentvolumes", verbs: "list patch"}})
	}
	return err
}

// chooseClass returns the named class, or else the default one.
func chooseClass(classes []storagev1.StorageClass, name string) (*storagev1.StorageClass, error) {
	// Of several defaults, Kubernetes takes the newest.
	slices.SortStableFunc(classes, func(a, b storagev1.StorageClass) int {
		return b.CreationTimestamp.Compare(a.CreationTimestamp.Time)
	})
	var names []string
	for _, class := range classes {
		isDefault := name == "" && class.Annotations[defaultClassAnnotation] == "true"
		if isDefault && class.Provisioner == noProvisioner {
			return nil, cluster.Refuse("the default storage class %[1]s has no provisioner, so trials would use up "+
				"existing ones, which their reclaim policy may then erase; "+
				"pass --storage-class with another class, or with %[1]s to agree", class.Name)
		}
		if class.Name == name || isDefault {
			return &class, nil
		}
		names = append(names, class.Name)
	}
	slices.Sort(names)
	otherwise := "pass --storage-class with one of " + strings.Join(names, ", ")
	switch {
	case len(names) == 0:
		return nil, cluster.Refuse("the scenario has claims, and the cluster has no storage class; set pvcs.count to 0")
	case name == "":
		return nil, cluster.Refuse("the cluster has no default storage class; %s", otherwise)
	}
	return nil, cluster.Refuse("the cluster has no storage class %q; %s", name, otherwise)
}

// releaseVolumes makes sure that the volumes provisioned for the namespaces' claims are deleted
// with them, even if their reclaim policy is Retain.
func (p *Provider) releaseVolumes(ctx context.Context, namespaces []string) error {
	volumes := p.client.CoreV1().PersistentVolumes()
	list, err := volumes.List(ctx, metav1.ListOptions{})
	// Check has demanded this permission wherever it matters.
	if apierrors.IsForbidden(err) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, v := range list.Items {
		if v.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimRetain || !madeFor(&v, namespaces) {
			continue
		}
		patch := []byte(`{"spec":{"persistentVolumeReclaimPolicy":"Delete"}}`)
		_, err := volumes.Patch(ctx, v.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		if ignoreGone(err) != nil {
			return err
		}
	}
	return nil
}

// madeFor reports whether a volume was provisioned for a claim in one of the
// namespaces. Such a volume is named after its claim's UID; any other was
// there before the claim, and may hold somebody's data.
func madeFor(v *corev1.PersistentVolume, namespaces []string) bool {
	claim := v.Spec.ClaimRef
	return claim != nil && claim.UID != "" && slices.Contains(namespaces, claim.Namespace) &&
		strings.HasSuffix(v.Name, string(claim.UID))
}
