package operator

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/harness/podstate"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

const (
	// logFolder stands for the machine in the names of the pods' logs.
	logFolder = "operator"
	// logLimit bounds the wait for one log, as its node may be what is broken.
	logLimit = 10 * time.Second
	// leaveLimit bounds the wait for pods to end: four default grace periods.
	leaveLimit = 2 * time.Minute
)

// Deployed is an operator that runs in the cluster, from the scenario's manifests.
type Deployed struct {
	Client kubernetes.Interface
	Owners []workload.Owner
	Logs   cluster.Sink
	// Retry repeats a request, also for as long as a step has the API server stopped.
	Retry func(ctx context.Context, request func(context.Context) error) error
}

// Restart scales the Deployments and StatefulSets to zero, and back once
// their pods are gone and the step's down time has passed.
func (d Deployed) Restart(ctx context.Context, step scenarios.Step) error {
	unscalable := func(o workload.Owner) bool { return o.Kind != "Deployment" && o.Kind != "StatefulSet" }
	if d.Owners = slices.DeleteFunc(slices.Clone(d.Owners), unscalable); len(d.Owners) == 0 {
		return cluster.Refuse("there is no operator to restart; " +
			"add its Deployment or StatefulSet to the manifests, with labels that no batch's selector matches")
	}
	if err := d.KeepLogs(ctx); err != nil {
		return err
	}
	replicas := make([]int32, len(d.Owners))
	for i, owner := range d.Owners {
		var scale autoscalingv1.Scale
		if err := d.Retry(ctx, func(ctx context.Context) error {
			return scaleOf(d.Client.AppsV1().RESTClient().Get(), owner).Do(ctx).Into(&scale)
		}); err != nil {
			return err
		}
		replicas[i] = scale.Spec.Replicas
		if err := d.scale(ctx, owner, 0); err != nil {
			return err
		}
	}
	if err := d.awaitGone(ctx, step); err != nil {
		return fmt.Errorf("waiting for the operator's pods to end: %w", err)
	}
	if err := retry.Sleep(ctx, step.Down.Std()); err != nil {
		return err
	}
	for i, owner := range d.Owners {
		if err := d.scale(ctx, owner, replicas[i]); err != nil {
			return err
		}
	}
	return nil
}

func scaleOf(request *rest.Request, owner workload.Owner) *rest.Request {
	return request.Namespace(owner.Namespace).
		Resource(strings.ToLower(owner.Kind) + "s").Name(owner.Name).SubResource("scale")
}

func (d Deployed) scale(ctx context.Context, owner workload.Owner, replicas int32) error {
	return d.Retry(ctx, func(ctx context.Context) error {
		patch := fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas)
		return scaleOf(d.Client.AppsV1().RESTClient().Patch(types.MergePatchType), owner).Body(patch).Do(ctx).Error()
	})
}

// awaitGone waits for the pods to be deleted. For a step that kills, it cuts their grace period
// to one second. With less, a pod would leave the API before its containers have ended.
func (d Deployed) awaitGone(ctx context.Context, step scenarios.Step) error {
	const pause = 100 * time.Millisecond
	return wait.PollUntilContextTimeout(ctx, pause, leaveLimit, true, func(ctx context.Context) (bool, error) {
		pods, err := d.pods(ctx)
		for _, pod := range pods {
			if grace := pod.DeletionGracePeriodSeconds; step.Kill && grace != nil && *grace > 1 {
				// If this fails, the next poll tries again.
				_ = d.Client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(1))
			}
		}
		return err == nil && len(pods) == 0, nil
	})
}

func (d Deployed) pods(ctx context.Context) (pods []corev1.Pod, err error) {
	for _, owner := range d.Owners {
		options := metav1.ListOptions{LabelSelector: owner.Labels.String()}
		if owner.Kind == "Pod" && owner.Name != "" {
			options.FieldSelector = "metadata.name=" + owner.Name
		}
		list, err := d.Client.CoreV1().Pods(owner.Namespace).List(ctx, options)
		if err != nil {
			return nil, err
		}
		pods = append(pods, list.Items...)
	}
	return pods, nil
}

// KeepLogs stores what the pods' containers have written so far, and what each
// wrote before its last restart. A log that cannot be read says so in its file.
func (d Deployed) KeepLogs(ctx context.Context) error {
	listing, cancel := context.WithTimeout(ctx, logLimit)
	defer cancel()
	pods, err := d.pods(listing)
	if err != nil {
		text := fmt.Sprintln("podstall could not list the pods:", err)
		return d.Logs.Copy(results.LogName(logFolder, "pods"), strings.NewReader(text))
	}
	var errs []error
	for _, pod := range pods {
		for _, c := range podstate.Containers(&pod) {
			if c.State.Waiting == nil {
				errs = append(errs, d.keepLog(ctx, &pod, &corev1.PodLogOptions{Container: c.Name}))
			}
			if c.LastTerminationState.Terminated != nil {
				errs = append(errs, d.keepLog(ctx, &pod, &corev1.PodLogOptions{Container: c.Name, Previous: true}))
			}
		}
	}
	return errors.Join(errs...)
}

func (d Deployed) keepLog(ctx context.Context, pod *corev1.Pod, options *corev1.PodLogOptions) error {
	ctx, cancel := context.WithTimeout(ctx, logLimit)
	defer cancel()
	// A StatefulSet's pod has the name of the one before it, but not its UID.
	uid, _, _ := strings.Cut(string(pod.UID), "-")
	name := strings.Join([]string{pod.Namespace, pod.Name, uid, options.Container}, "_")
	if options.Previous {
		name += "_previous"
	}
	// The kubelet rotates a container's log at 10 MiB, which bounds this.
	text, err := d.Client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
	if err != nil {
		text = fmt.Appendln(nil, "podstall could not read this log:", err)
	}
	return d.Logs.Copy(results.LogName(logFolder, name), bytes.NewReader(text))
}
