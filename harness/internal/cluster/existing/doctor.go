package existing

import (
	"context"
	"strings"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// Doctor checks a cluster for the commonest scenario, pods with secrets and
// ConfigMaps. It only reads.
func Doctor(ctx context.Context, o Options) []cluster.Finding {
	p, err := New(o)
	if err != nil {
		return []cluster.Finding{lack("context", err, "choose the cluster with --kubeconfig and --context")}
	}
	checks := []cluster.Finding{{Name: "context", Found: p.describeContext()}}
	if err := p.client.Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Error(); err != nil {
		return append(checks, lack("API server", p.unreachable(err), "check your network and login with `kubectl version`"))
	}

	one := scenarios.Objects{References: scenarios.References{Count: 1}}
	typical := &scenarios.Scenario{Batches: []scenarios.Batch{{Pods: 1, Namespaces: 1, Secrets: one, ConfigMaps: one}}}
	warnings, err := p.checkPermissions(ctx, needsOf(typical))
	if err != nil {
		return append(checks, lack("permissions", err, "ask the cluster's administrator"))
	}
	found := strings.Join(append([]string{"enough"}, warnings...), "; ")
	checks = append(checks, cluster.Finding{Name: "permissions", Found: found})

	nodes, err := p.usableNodes(ctx, o.NodeSelector)
	if err != nil {
		return append(checks, lack("nodes", err, "podstall needs a Linux node that is Ready, with no taint"))
	}
	return append(checks, cluster.Finding{Name: "nodes", Found: words.Count(len(nodes), "node") + " can take pods"})
}

func lack(name string, err error, fix string) cluster.Finding {
	return cluster.Finding{Name: name, Found: err.Error(), Fix: fix}
}
