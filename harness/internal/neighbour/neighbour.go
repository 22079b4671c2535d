// Package neighbour runs the components around a kubelet that make pods slow on real clusters: a
// registry, a CSI driver, a network plugin, an admission webhook and a proxy in front of the runtime.
// Each speaks its real protocol to the real kubelet, containerd or API server, and gets its delays and
// errors from package fault. None logs a fault, so a diagnosis can use only the components' own evidence.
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
		{Name: "csi-driver", To: "run podstall's CSI driver", OnNodes: true, AskedBy: askedByVolumes,
			Serve: serveDriver, Install: installDriver},
		{Name: "csi-attacher", AskedBy: askedByAttaching, Serve: serveAttacher},
		{Name: "network", To: "inject faults into the pods' network plugin", OnNodes: true,
			AskedBy: fault.AskedBy(scenarios.TargetCNI), NetworkPlugin: runNetworkPlugin},
		{Name: "webhook", To: "run podstall's admission webhook", AskedBy: fault.AskedBy(scenarios.TargetWebhook),
			Serve: serveWebhook, Install: installWebhook},
		{Name: "runtime-proxy", To: "inject faults into the container runtime", OnNodes: true,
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

// inject delays a call, and returns the error that it must fail with.
func (f faults) inject(ctx context.Context, call, subject, about string) error {
	effect := f.effect(call, subject, about)
	if err := retry.Sleep(ctx, effect.Delay); err != nil || effect.Error == "" {
		return err
	}
	return errors.New(string(effect.Error))
}

// injectRPC is inject for a gRPC server. It uses the code Internal, which tells the kubelet that
// the call has finished and is not still in progress.
func (f faults) injectRPC(ctx context.Context, call, subject, about string) error {
	switch err := f.inject(ctx, call, subject, about); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return status.FromContextError(ctx.Err()).Err()
	default:
		return status.Error(codes.Internal, err.Error())
	}
}

// injectHTTP delays or fails a request, and reports whether the caller should still answer it.
func injectHTTP(w http.ResponseWriter, r *http.Request, effect fault.Effect) bool {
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
