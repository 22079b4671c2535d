package neighbour

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	storageclient "k8s.io/client-go/kubernetes/typed/storage/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/harness/internal/fault"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

const (
	attachCall = "ControllerPublishVolume"
	detachCall = "ControllerUnpublishVolume"
	// attachedFinalizer keeps an attachment until it has been detached.
	attachedFinalizer = manifests.CSIDriver + "/attached"
)

// These are the defaults of Kubernetes' external-attacher.
const (
	attachWorkers    = 10
	firstAttachRetry = time.Second
	lastAttachRetry  = 5 * time.Minute
)

// askedByAttaching turns attaching on only if a fault applies to it. The kubelet mounts an attached volume
// after its next status report, up to 10 s later, which would add noise to every other measurement.
func askedByAttaching(s *scenarios.Scenario) string {
	return fault.AskedBy(scenarios.TargetCSI, attachCall, detachCall)(s)
}

// An attacher answers the controller manager's VolumeAttachments.
type attacher struct {
	client storageclient.VolumeAttachmentInterface
	faults faults
	queue  workqueue.TypedRateLimitingInterface[string]
}

func serveAttacher(ctx context.Context, env *addon.Env) error {
	client, err := env.AwaitAPI(ctx)
	if err != nil {
		return err
	}
	pauses := workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstAttachRetry, lastAttachRetry)
	a := attacher{
		client: client.StorageV1().VolumeAttachments(),
		faults: faultsOf(env, scenarios.TargetCSI),
		queue:  workqueue.NewTypedRateLimitingQueue(pauses),
	}
	informer := informers.NewSharedInformerFactory(client, 0).Storage().V1().VolumeAttachments().Informer()
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(added any) { a.queue.Add(added.(*storagev1.VolumeAttachment).Name) },
		// Our own writes must not cut a back-off short.
		UpdateFunc: func(before, after any) {
			was, now := before.(*storagev1.VolumeAttachment), after.(*storagev1.VolumeAttachment)
			if !now.DeletionTimestamp.Equal(was.DeletionTimestamp) {
				a.queue.Add(now.Name)
			}
		},
	}); err != nil {
		return err
	}
	for range attachWorkers {
		go a.work(ctx)
	}
	informer.RunWithContext(ctx)
	return nil
}

func (a attacher) work(ctx context.Context) {
	for {
		name, _ := a.queue.Get() // The queue is never shut down.
		if err := a.reconcile(ctx, name); err != nil && !apierrors.IsNotFound(err) {
			a.queue.AddRateLimited(name)
		} else {
			a.queue.Forget(name)
		}
		a.queue.Done(name)
	}
}

func (a attacher) reconcile(ctx context.Context, name string) error {
	va, err := a.client.Get(ctx, name, metav1.GetOptions{})
	switch {
	case err != nil || va.Spec.Attacher != manifests.CSIDriver:
		return err
	case va.DeletionTimestamp != nil:
		if err := a.inject(ctx, detachCall, va, "detachError"); err != nil {
			return err
		}
		return a.patch(ctx, name, `{"metadata": {"finalizers": null}}`)
	case va.Status.Attached:
		return nil
	}
	if err := a.patch(ctx, name, fmt.Sprintf(`{"metadata": {"finalizers": [%q]}}`, attachedFinalizer)); err != nil {
		return err
	}
	if err := a.inject(ctx, attachCall, va, "attachError"); err != nil {
		return err
	}
	return a.patch(ctx, name, `{"status": {"attached": true, "attachError": null}}`, "status")
}

// inject reports an injected failure in the attachment's status, where the controller manager finds
// it. The name of an attachment depends only on its volume and node, so it is a stable subject.
func (a attacher) inject(ctx context.Context, call string, va *storagev1.VolumeAttachment, field string) error {
	failure := a.faults.injectRPC(ctx, call, va.Name, *cmp.Or(va.Spec.Source.PersistentVolumeName, new("")))
	if failure == nil {
		return nil
	}
	reason, err := json.Marshal(storagev1.VolumeError{Time: metav1.Now(), Message: failure.Error()})
	patch := fmt.Sprintf(`{"status": {%q: %s}}`, field, reason)
	return errors.Join(failure, err, a.patch(ctx, va.Name, patch, "status"))
}

func (a attacher) patch(ctx context.Context, name, patch string, subresources ...string) error {
	_, err := a.client.Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresources...)
	return err
}
