package harness

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	apiversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/pager"
	kubeletconfig "k8s.io/kubelet/config/v1beta1"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/existing"
	"github.com/podstall/podstall/harness/internal/observe/evidence"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios/capture"
)

// Inspect collects evidence about the pods that are waiting in a namespace of
// the cluster that c's Kubeconfig and Context name, or in all if it is empty. It changes
// nothing, and reads no secret or ConfigMap. It takes some seconds if pods are starting.
func Inspect(ctx context.Context, c ClusterOptions, namespace string) (*results.Look, error) {
	_, config, err := existing.LoadKubeconfig(c.Kubeconfig, c.Context)
	if err != nil {
		return nil, err
	}
	// Enough for a few requests to each of some dozens of nodes.
	config.QPS, config.Burst = 20, 50
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return evidence.Look(ctx, client, namespace)
}

// CaptureOptions say which live workload to capture.
type CaptureOptions struct {
	// Kubeconfig and Context default as they do for kubectl.
	Kubeconfig, Context string
	Namespaces          []string
}

// captureRequestTimeout keeps a kubelet that does not answer from hanging a capture.
const captureRequestTimeout = 30 * time.Second

// Capture collects a live workload. It only reads, and never asks for a secret:
// even a list of their metadata can hold values, in kubectl's annotation. It
// needs to list pods; whatever else it may not read becomes a note.
func Capture(ctx context.Context, options CaptureOptions) (*capture.Input, error) {
	if len(options.Namespaces) == 0 {
		return nil, cluster.Refuse("name the namespace to capture")
	}
	for _, namespace := range options.Namespaces {
		if problems := validation.IsDNS1123Label(namespace); len(problems) > 0 {
			return nil, cluster.Refuse("namespace %q: %s", namespace, problems[0])
		}
	}
	_, config, err := existing.LoadKubeconfig(options.Kubeconfig, options.Context)
	if err != nil {
		return nil, cluster.Refusal{Err: err}
	}
	config.Timeout, config.QPS, config.Burst = captureRequestTimeout, 20, 40
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	// Now is taken first, so that no pod seems to have waited for longer than it has.
	c := &capturer{client: client, input: &capture.Input{Now: time.Now()}}
	for _, namespace := range options.Namespaces {
		if err := c.namespace(ctx, namespace); err != nil {
			return nil, err
		}
	}
	if err := c.cluster(ctx); err != nil {
		return nil, err
	}
	return c.input, ctx.Err()
}

type capturer struct {
	client kubernetes.Interface
	input  *capture.Input
}

func (c *capturer) namespace(ctx context.Context, namespace string) error {
	core, apps, batch := c.client.CoreV1(), c.client.AppsV1(), c.client.BatchV1()
	if err := listInto(ctx, c.input, core.Pods(namespace).List); err != nil {
		err = fmt.Errorf("listing the pods of namespace %s: %w", namespace, err)
		if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			return cluster.Refusal{Err: err}
		}
		return err
	}
	cronJobs := listInto(ctx, c.input, batch.CronJobs(namespace).List)
	if apierrors.IsNotFound(cronJobs) {
		cronJobs = nil // Before 1.21. Their Jobs name them all the same.
	}
	return errors.Join(
		c.optional("CronJobs", cronJobs),
		c.optional("Jobs", listInto(ctx, c.input, batch.Jobs(namespace).List)),
		c.optional("ReplicaSets", listInto(ctx, c.input, apps.ReplicaSets(namespace).List)),
		c.optional("Deployments", listInto(ctx, c.input, apps.Deployments(namespace).List)),
		c.optional("StatefulSets", listInto(ctx, c.input, apps.StatefulSets(namespace).List)),
		c.optional("service accounts", listInto(ctx, c.input, core.ServiceAccounts(namespace).List)),
		c.optional("ConfigMaps", listInto(ctx, c.input, core.ConfigMaps(namespace).List)),
	)
}

func (c *capturer) cluster(ctx context.Context) error {
	var server apiversion.Info
	err := getJSON(ctx, c.client, "/version", &server)
	c.input.ServerVersion = server.GitVersion

	if node := c.input.BusiestNode(); node != "" {
		var configz struct {
			KubeletConfig *kubeletconfig.KubeletConfiguration `json:"kubeletconfig"`
		}
		// Managed clusters block this request in several ways, so any error only becomes a note.
		if getJSON(ctx, c.client, "/api/v1/nodes/"+node+"/proxy/configz", &configz) != nil {
			c.unread("the kubelet's settings, which could not be read through nodes/proxy")
		}
		c.input.KubeletConfig = configz.KubeletConfig
	}
	admission := c.client.AdmissionregistrationV1()
	return errors.Join(
		c.optional("admission webhooks", listInto(ctx, c.input, admission.MutatingWebhookConfigurations().List)),
		c.optional("admission webhooks", listInto(ctx, c.input, admission.ValidatingWebhookConfigurations().List)),
		c.optional("the API server's version", err),
		c.optional("the drivers of claims", listInto(ctx, c.input, c.client.CoreV1().PersistentVolumes().List)),
		c.optional("the nodes' versions and images", listInto(ctx, c.input, c.client.CoreV1().Nodes().List)),
	)
}

// optional turns a refusal into a note. The refusal's own text names the user.
func (c *capturer) optional(what string, err error) error {
	if apierrors.IsForbidden(err) {
		c.unread(what + ", which this account may not read")
	} else if err != nil {
		return fmt.Errorf("reading %s: %w", what, err)
	}
	return nil
}

func (c *capturer) unread(note string) { c.input.Unread = appendNew(c.input.Unread, note) }

func listInto[List runtime.Object](ctx context.Context, input *capture.Input, list func(context.Context, metav1.ListOptions) (List, error)) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	})
	// Few at a time, as a ConfigMap may hold a megabyte.
	pages.PageSize, pages.PageBufferSize = 100, 1
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		input.Add(object)
		return nil
	})
}
