package kind

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/results"
)

// startTimeout is longer than kubeadm's own timeouts, because kubeadm's errors say more.
const startTimeout = 10 * time.Minute

// A design is all that the clusters of one variant have in common.
type design struct {
	engine engine
	config *v1alpha4.Cluster
	image  string
	// podImage is the archive of cluster.Image.
	podImage []byte
}

func (d *design) start(ctx context.Context, request cluster.Request) (cluster.Cluster, error) {
	c, err := d.newCluster(request.Logs)
	if err != nil {
		return nil, err
	}
	startCtx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("not up after %v", startTimeout))
	defer cancel()
	if err = c.create(startCtx, d); err == nil {
		err = c.warmUp(startCtx, d.podImage, request.Stagger)
	}
	if err != nil {
		err = fmt.Errorf("starting kind cluster %s: %w", c.record.Name, err)
		return nil, errors.Join(err, c.abandon(context.WithoutCancel(ctx)))
	}
	c.watch()
	return c, nil
}

func (d *design) newCluster(logs cluster.Sink) (*running, error) {
	r, err := newRecord(d.engine)
	if err != nil {
		return nil, err
	}
	c := &running{record: r, logs: logs, created: make(chan struct{}), broken: make(chan error, 1)}
	c.stopWatching = func() {}
	for _, m := range machines(d.config) {
		c.nodes = append(c.nodes, &node{machine: m, engine: r.engine, container: r.Name + m.suffix})
	}
	return c, nil
}

// create returns once every node is schedulable. kind takes no context, so if ctx ends first, kind
// keeps running until abandon stops it.
func (c *running) create(ctx context.Context, d *design) error {
	var err error
	go func() {
		defer close(c.created)
		err = c.record.engine.library().Create(c.record.Name,
			kindcluster.CreateWithV1Alpha4Config(d.config.DeepCopy()),
			kindcluster.CreateWithNodeImage(d.image),
			// Without a path, kind edits the user's kubeconfig.
			kindcluster.CreateWithKubeconfigPath(c.record.kubeconfig()),
			// Keep the nodes after a failure, so that their logs can be saved.
			kindcluster.CreateWithRetain(true))
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.created:
	}
	if err != nil {
		return c.explain(err)
	}

	if c.config, c.client, err = cluster.Connect(c.record.kubeconfig()); err != nil {
		return err
	}
	// kind reports success even where a worker's kubelet keeps crashing.
	return each(c.nodes, func(_ int, n *node) error { return cluster.AwaitNode(ctx, c.client, n.name) })
}

// explain replaces a failed command's long arguments with the reason for its failure, and saves both in a log.
func (c *running) explain(err error) error {
	run := kindexec.RunErrorForError(err)
	if run == nil {
		return err
	}
	// kubeadm ends with a stack trace; its reason begins with the word error.
	lines := strings.Split(strings.TrimSpace(string(run.Output)), "\n")
	reason := lines[len(lines)-1]
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "error") }); i >= 0 {
		reason = lines[i]
	}
	return errors.Join(
		errors.New(strings.Replace(err.Error(), run.Error(), reason, 1)),
		c.logs.Copy(results.LogName("host", "kind"), strings.NewReader(fmt.Sprintf("%v\n%s", err, run.Output))))
}

// warmUp finishes the work that would otherwise happen while pods are being timed.
func (c *running) warmUp(ctx context.Context, archive []byte, stagger []time.Duration) error {
	load := func(_ int, n *node) error { return n.loadImage(ctx, bytes.NewReader(archive)) }
	if err := each(c.workers(), load); err != nil {
		return err
	}
	if err := retry.Until(ctx, "the add-ons", c.addOnsStarted); err != nil {
		return err
	}
	if err := each(c.nodes, func(_ int, n *node) error { return n.attach(ctx) }); err != nil {
		return err
	}
	if !slices.ContainsFunc(stagger, func(delay time.Duration) bool { return delay > 0 }) {
		return nil
	}
	// kubeadm starts the kubelets together. A restart gives each its own phase.
	return each(c.workers(), func(i int, n *node) error {
		if err := retry.Sleep(ctx, stagger[i%len(stagger)]); err != nil {
			return err
		}
		if err := c.Stop(ctx, cluster.Kubelet(n.name), syscall.SIGTERM); err != nil {
			return err
		}
		return c.Start(ctx, cluster.Kubelet(n.name))
	})
}

func (c *running) addOnsStarted(ctx context.Context) error {
	deployments, err := c.client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, d := range deployments.Items {
		if d.Status.Replicas < *d.Spec.Replicas {
			return fmt.Errorf("deployment %s/%s has not made its pods", d.Namespace, d.Name)
		}
	}
	pods, err := c.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Pending"})
	if err == nil && len(pods.Items) > 0 {
		return fmt.Errorf("pod %s/%s has not started", pods.Items[0].Namespace, pods.Items[0].Name)
	}
	return err
}

// abandon removes a cluster that did not come up.
func (c *running) abandon(ctx context.Context) error {
	c.saveStartLogs(ctx)
	// The only way to stop kind is to remove its nodes. This is repeated, because kind may be about to create more.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	_ = retry.Until(ctx, "kind", func(ctx context.Context) error { // remove reports what is left
		select {
		case <-c.created:
			return nil
		default:
			return errors.Join(errors.New("kind is still running"), c.record.removeContainers(ctx))
		}
	})
	return errors.Join(c.detach(), c.record.remove(context.WithoutCancel(ctx)))
}

// each acts on all nodes at once.
func each(nodes []*node, act func(int, *node) error) error {
	var group errgroup.Group
	for i, n := range nodes {
		group.Go(func() error { return act(i, n) })
	}
	return group.Wait()
}
