package mysql

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/podstall/podstall/harness/internal/operator/kopf"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/podstate"
	"github.com/podstall/podstall/scenarios"
)

// The handlers' names, as the log and the annotations show them.
const (
	onEvent  = "on_pod_event"
	onCreate = "on_pod_create"
	onDelete = "on_pod_delete"
)

// handlers are the operator's own code.
type handlers struct {
	*Mock
	// pods is the operator's own client, which the scenario's faults apply to.
	pods typedcorev1.PodsGetter
}

func (h *handlers) onCreate(ctx context.Context, c *kopf.Call) error {
	if !podstate.Holds(c.Pod, scenarios.GateConfigured) {
		return kopf.Temporary(h.pace.of(sidecarDelay), "Sidecar of %s is not yet configured", c.Pod.Name)
	}
	hold, err := h.locks.try(c.Pod, c.Handler)
	if err != nil {
		return err
	}
	defer h.locks.release(hold)

	call := "add_instance"
	if !h.groups.exists(databaseOf(c.Pod)) {
		if ordinal(c.Pod) != 0 {
			return kopf.Temporary(h.pace.of(noGroupDelay), "Cluster is not yet ready")
		}
		call = "create_cluster"
	}
	pods := h.pods.Pods(c.Pod.Namespace)
	join := metadataPatch{AddFinalizers: []string{membershipFinalizer}}
	if err := patchPod(ctx, pods, c.Pod, podPatch{Metadata: join}); err != nil {
		return err
	}
	if h.fault.strikesOnce(scenarios.FaultLeakedLock, c.Pod) {
		h.locks.leak(hold)
		return kopf.Temporary(h.pace.of(busyDelay), "Could not add %s to the cluster", c.Pod.Name)
	}
	if err := h.reconcile(ctx, c, call); err != nil || h.groups.state(c.Pod) != scenarios.MemberOnline {
		return err
	}
	h.groups.add(c.Pod)
	return announce(ctx, pods, c.Pod)
}

// announce marks a pod as a member, and ready.
func announce(ctx context.Context, pods typedcorev1.PodInterface, pod *corev1.Pod) error {
	role := "SECONDARY"
	if ordinal(pod) == 0 {
		role = "PRIMARY"
	}
	info := struct {
		MemberID string `json:"memberId"`
		Status   string `json:"status"`
		Role     string `json:"role"`
		JoinTime string `json:"joinTime"`
	}{string(pod.UID), "ONLINE", role, time.Now().UTC().Format(time.RFC3339)}
	text, err := json.Marshal(info)
	if err != nil {
		return err
	}
	member := metadataPatch{Annotations: map[string]string{membershipInfo: string(text)}}
	if err := patchPod(ctx, pods, pod, podPatch{Metadata: member}); err != nil {
		return err
	}
	return openGate(ctx, pods, pod, scenarios.GateReady)
}

// onEvent checks on a member, under the lock. kopf never retries this kind of
// handler, so it waits for the lock itself, and keeps its thread meanwhile.
func (h *handlers) onEvent(ctx context.Context, c *kopf.Call) error {
	if c.Pod.Status.Phase != corev1.PodRunning || c.Pod.DeletionTimestamp != nil ||
		c.Pod.Annotations[membershipInfo] == "" {
		return nil
	}
	for {
		hold, err := h.locks.try(c.Pod, c.Handler)
		if err == nil {
			h.locks.release(hold)
			return nil
		}
		delay := h.pace.of(busyDelay)
		c.Log.Infof("%v: retrying after %g seconds", err, delay.Seconds())
		if err := retry.Sleep(ctx, delay); err != nil {
			return err
		}
	}
}

func (h *handlers) onDelete(ctx context.Context, c *kopf.Call) error {
	hold, err := h.locks.try(c.Pod, c.Handler)
	if err != nil {
		return err
	}
	defer h.locks.release(hold)

	if h.fault.strikes(scenarios.FaultFailingDelete, c.Pod) {
		return errors.New("RuntimeError: The cluster object is disconnected")
	}
	// A server that cannot be reached is removed by force.
	if err := h.call(ctx, c, "remove_instance", h.settings.HoldLock.Std()); err != nil && ctx.Err() == nil {
		c.Log.Warningf("remove_instance failed: error=%v", err)
	}
	leave := metadataPatch{RemoveFinalizers: []string{membershipFinalizer}}
	if err := patchPod(ctx, h.pods.Pods(c.Pod.Namespace), c.Pod, podPatch{Metadata: leave}); err != nil {
		return err
	}
	c.Pod.Finalizers = slices.DeleteFunc(c.Pod.Finalizers, func(f string) bool { return f == membershipFinalizer })
	return nil
}

// monitor is the one thread that follows every database, and opens the ready gate of
// each ONLINE member. It takes no lock, so a hung holder cannot keep such a pod unready.
func (h *handlers) monitor(ctx context.Context) {
	done := map[types.UID]bool{}
	for retry.Sleep(ctx, h.pace.of(time.Second)) == nil {
		for uid, s := range h.groups.view() {
			if done[uid] || s.state != scenarios.MemberOnline {
				continue
			}
			pods := h.pods.Pods(s.pod.Namespace)
			// A needless patch would wake on_pod_event, which needs the lock.
			now, err := pods.Get(ctx, s.pod.Name, metav1.GetOptions{})
			if err == nil && now.UID == uid && !podstate.Holds(now, scenarios.GateReady) {
				err = announce(ctx, pods, now)
			}
			done[uid] = err == nil || apierrors.IsNotFound(err)
		}
	}
}
