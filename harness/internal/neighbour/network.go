package neighbour

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/containernetworking/cni/pkg/skel"
	"github.com/containernetworking/cni/pkg/types"
	current "github.com/containernetworking/cni/pkg/types/100"
	"github.com/containernetworking/cni/pkg/version"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/scenarios"
)

// triesDir has a file for each pod and call, with a byte for each try.
const triesDir = addon.Dir + "/network-tries"

// runNetworkPlugin answers one call of the runtime's. It sets nothing up: the
// real plugin, next in the chain, does.
func runNetworkPlugin(ctx context.Context, env *addon.Env) error {
	faults := faultsOf(env, scenarios.TargetCNI)
	inject := func(call string, args *skel.CmdArgs) error {
		subject, pod, err := nextTry(call, args)
		if err != nil {
			return err
		}
		return faults.inject(ctx, call, subject, pod)
	}
	failure := skel.PluginMainFuncsWithError(skel.CNIFuncs{
		Add: func(args *skel.CmdArgs) error {
			spoken, err := new(version.ConfigDecoder).Decode(args.StdinData)
			if err := errors.Join(err, inject("ADD", args)); err != nil {
				return err
			}
			return types.PrintResult(&current.Result{CNIVersion: current.ImplementedSpecVersion}, spoken)
		},
		Del:   func(args *skel.CmdArgs) error { return inject("DEL", args) },
		Check: func(*skel.CmdArgs) error { return nil },
	}, version.All, "podstall's network plugin")
	if failure != nil {
		// The runtime reads the reason from the standard output.
		return errors.Join(failure, failure.Print())
	}
	return nil
}

// nextTry names a pod's call and counts it. Each call is a new process, so without the count every
// retry would get the same random draw.
func nextTry(call string, args *skel.CmdArgs) (subject, name string, err error) {
	var pod struct {
		types.CommonArgs
		K8S_POD_NAMESPACE, K8S_POD_NAME types.UnmarshallableString //nolint:revive // LoadArgs goes by these names.
	}
	if err := types.LoadArgs(args.Args, &pod); err != nil {
		return "", "", err
	}
	subject = filepath.Join(call, string(pod.K8S_POD_NAMESPACE), string(pod.K8S_POD_NAME))
	file := filepath.Join(triesDir, subject)
	tries, _ := os.ReadFile(file) // It is missing at the first.
	err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, append(tries, 0), 0o600))
	return fmt.Sprint(subject, " ", len(tries)), string(pod.K8S_POD_NAME), err
}
