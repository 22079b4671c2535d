// Package existing runs trials on a cluster that podstall did not create. It sets no version and changes no
// node. It asks for confirmation first, stays inside its own labelled namespaces, and removes them afterwards.
package existing

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"
	"sync"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

const defaultQPS = 50

// Options say which cluster to use, and how.
type Options struct {
	// Kubeconfig and Context default as they do for kubectl.
	Kubeconfig, Context string
	// Image must be a busybox, or run until it is told to stop. The default is
	// a pause image, or the stock busybox for programs.
	Image        string
	StorageClass string
	// NodeSelector holds for every pod. Unless it or the variant has one, AnyNode must be set.
	NodeSelector map[string]string
	AnyNode      bool
	// QPS limits all of podstall's requests together. Zero is the default.
	QPS float32
	// Confirm is shown what will be created where, and must agree to it.
	Confirm func(summary string) bool
	// Note may be nil.
	Note func(string)
}

// A Provider runs one trial after another on the same cluster.
type Provider struct {
	options Options
	// kubeconfig has the chosen context as its current one.
	kubeconfig *clientcmdapi.Config
	config     *rest.Config
	client     kubernetes.Interface
	metadata   metadata.Interface
	owner      owner

	kubeletTimeout, pullTimeout time.Duration

	reviewing sync.Mutex
	// allowed caches the answers to access reviews.
	allowed map[authorizationv1.ResourceAttributes]bool

	mu       sync.Mutex
	approved bool
	// pulled records which nodes have already pulled which image.
	pulled map[pull]bool
}

// New reads the kubeconfig. It does not reach the cluster.
func New(o Options) (*Provider, error) {
	if o.Note == nil {
		o.Note = func(string) {}
	}
	if o.QPS = cmp.Or(o.QPS, defaultQPS); !(o.QPS > 0) || math.IsInf(float64(o.QPS), 0) {
		return nil, cluster.Refuse("the request rate must be a number above 0, not %v", o.QPS)
	}
	p := &Provider{
		options: o, owner: thisProcess(), kubeletTimeout: kubeletTimeout, pullTimeout: pullTimeout,
		allowed: map[authorizationv1.ResourceAttributes]bool{}, pulled: map[pull]bool{},
	}
	var err error
	if p.kubeconfig, p.config, err = LoadKubeconfig(o.Kubeconfig, o.Context); err != nil {
		return nil, cluster.Refusal{Err: err}
	}
	// Clients made from copies of the config share the limiter, and so the rate.
	p.config.QPS, p.config.Burst = o.QPS, int(max(1, min(o.QPS, math.MaxInt32)))
	p.config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(p.config.QPS, p.config.Burst)
	p.config.UserAgent = "podstall"

	own := rest.CopyConfig(p.config)
	own.Timeout = requestTimeout
	own.WarningHandler = rest.NoWarnings{}
	if p.client, err = kubernetes.NewForConfig(own); err != nil {
		return nil, cluster.Refuse("context %s: %w", p.kubeconfig.CurrentContext, err)
	}
	p.metadata, err = metadata.NewForConfig(own)
	return p, err
}

// Check looks at the cluster's nodes, storage, permissions and admission.
func (p *Provider) Check(ctx context.Context, s *scenarios.Scenario) (cluster.Outlook, error) {
	if err := checkScenario(s); err != nil {
		return cluster.Outlook{}, err
	}
	site, err := p.survey(ctx, s)
	if err != nil {
		return cluster.Outlook{}, err
	}
	if err := site.checkPrograms(s.Batches); err != nil {
		return cluster.Outlook{}, err
	}
	warnings, err := p.checkAdmission(ctx, s, site)
	return cluster.Outlook{Warnings: append(site.warnings, warnings...)}, err
}

// Prepare has the nodes pull the image. Approve must have succeeded.
func (p *Provider) Prepare(ctx context.Context, s *scenarios.Scenario) (*cluster.Blueprint, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.approved {
		return nil, errors.New("the run has not been approved")
	}
	site, err := p.survey(ctx, s)
	if err != nil {
		return nil, err
	}
	if err := p.pullImage(ctx, site, s.Batches[0]); err != nil {
		return nil, err
	}
	return &cluster.Blueprint{
		Start: func(ctx context.Context, _ cluster.Request) (cluster.Cluster, error) {
			return p.startTrial(ctx, s, site)
		},
	}, nil
}

// Doctor checks a cluster for the most common scenario, pods with secrets and
// ConfigMaps. It only reads.
func Doctor(ctx context.Context, o Options) []cluster.Finding {
	p, err := New(o)
	if err != nil {
		return []cluster.Finding{failedCheck("context", err, "choose the cluster with --kubeconfig and --context")}
	}
	checks := []cluster.Finding{{Name: "context", Found: p.describeContext()}}
	if err := p.client.Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Error(); err != nil {
		return append(checks, failedCheck("API server", p.unreachable(err), "test your access with `kubectl version`"))
	}

	one := scenarios.Objects{References: scenarios.References{Count: 1}}
	typical := &scenarios.Scenario{Batches: []scenarios.Batch{{Pods: 1, Namespaces: 1, Secrets: one, ConfigMaps: one}}}
	warnings, err := p.checkPermissions(ctx, needsOf(typical))
	if err != nil {
		return append(checks, failedCheck("permissions", err, "ask the cluster's administrator"))
	}
	found := strings.Join(append([]string{"enough"}, warnings...), "; ")
	checks = append(checks, cluster.Finding{Name: "permissions", Found: found})

	nodes, err := p.usableNodes(ctx, o.NodeSelector)
	if err != nil {
		return append(checks, failedCheck("nodes", err, "podstall needs a Linux node that is Ready, with no taint"))
	}
	return append(checks, cluster.Finding{Name: "nodes", Found: words.Count(len(nodes), "node") + " can take pods"})
}

func failedCheck(name string, err error, fix string) cluster.Finding {
	return cluster.Finding{Name: name, Found: err.Error(), Fix: fix}
}
