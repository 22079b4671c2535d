// Package neighbour gives a trial the neighbours that make pods slow on real
// clusters: a registry, a CSI driver, a network plugin, an admission webhook and
// a proxy before the runtime. Each speaks its real protocol to the real kubelet,
// containerd or API server, and asks package fault how slow to be. None logs a
// fault, so a diagnosis has only the components' own evidence to go by.
package neighbour

import (
	"context"
	"errors"
	"net/http"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/harness/internal/fault"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/scenarios"
)

// Addons is the table of the neighbours.
func Addons() []addon.Addon {
	return []addon.Addon{
		{Name: "registry", To: "serve generated images", AskedBy: askedByImages, Serve: serveRegistry,
			// This is Go's own setting, as containerd's differ between releases.
			ContainerdEnv: []string{"SSL_CERT_FILE=" + addon.CAFile}},
		{Name: "csi-driver", To: "run podstall's CSI driver", On: addon.EveryNode, AskedBy: askedByVolumes,
			Serve: serveDriver, Install: installDriver},
		{Name: "csi-attacher", AskedBy: askedByAttaching, Serve: serveAttacher},
		{Name: "network", To: "disturb the pods' network plugin", On: addon.EveryNode,
			AskedBy: fault.AskedBy(scenarios.TargetCNI), NetworkPlugin: runNetworkPlugin},
		{Name: "webhook", To: "run podstall's admission webhook", AskedBy: fault.AskedBy(scenarios.TargetWebhook),
			Serve: serveWebhook, Install: installWebhook},
		{Name: "runtime-proxy", To: "put a proxy before the container runtime", On: addon.EveryNode,
			AskedBy: fault.AskedBy(scenarios.TargetRuntime), Serve: serveRuntimeProxy, RuntimeSocket: proxySocket},
	}
}

func askedByImages(s *scenarios.Scenario) string {
	return addon.First("batches[%d].image", s.Batches, func(b scenarios.Batch) bool { return b.Image != nil })
}

func askedByVolumes(s *scenarios.Scenario) string {
	return addon.First("batches[%d]", s.Batches, func(b scenarios.Batch) bool { return b.UsesCSI() })
}

// faults is the part of a trial's schedule that concerns one neighbour.
type faults struct {
	*fault.Schedule
	target scenarios.Target
}

func faultsOf(env *addon.Env, target scenarios.Target) faults {
	return faults{fault.NewSchedule(env), target}
}

func (f faults) effect(call, subject, about string) fault.Effect {
	return f.Effect(f.target, fault.Call{Match: scenarios.Match{Call: call}, Subject: subject, About: about})
}

// disturb holds a call up, and returns the error that it is to fail with.
func (f faults) disturb(ctx context.Context, call, subject, about string) error {
	effect := f.effect(call, subject, about)
	if err := retry.Sleep(ctx, effect.Delay); err != nil || effect.Error == "" {
		return err
	}
	return errors.New(string(effect.Error))
}

// disturbRPC is disturb for a gRPC server. An internal error is final: it tells
// the kubelet that the call is not still at work.
func (f faults) disturbRPC(ctx context.Context, call, subject, about string) error {
	switch err := f.disturb(ctx, call, subject, about); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return status.FromContextError(ctx.Err()).Err()
	default:
		return status.Error(codes.Internal, err.Error())
	}
}

// disturbHTTP holds a request up or fails it, and reports whether to answer it.
func disturbHTTP(w http.ResponseWriter, r *http.Request, effect fault.Effect) bool {
	if retry.Sleep(r.Context(), effect.Delay) != nil {
		return false
	}
	if code, ok := effect.Error.Status(); ok {
		http.Error(w, http.StatusText(code), code)
	} else if effect.Error != "" {
		http.Error(w, string(effect.Error), http.StatusInternalServerError)
	}
	return effect.Error == ""
}

func serveTLS(env *addon.Env, address string, handler http.Handler) error {
	listener, err := env.Listen("tcp", address)
	if err != nil {
		return err
	}
	return http.ServeTLS(listener, handler, addon.CertFile, addon.KeyFile)
}
