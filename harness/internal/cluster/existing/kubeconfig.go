package existing

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	// Some clusters' kubeconfigs name an OIDC provider.
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// LoadKubeconfig finds a context as kubectl would, but never falls back to
// localhost or to a pod's own account: the user must be shown what is used.
func LoadKubeconfig(path, name string) (*clientcmdapi.Config, *rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = path, nil
	loaded, err := rules.Load()
	if err != nil {
		return nil, nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	name = cmp.Or(name, loaded.CurrentContext)
	loaded.CurrentContext = name
	switch names := strings.Join(slices.Sorted(maps.Keys(loaded.Contexts)), ", "); {
	case loaded.Contexts[name] != nil:
	case names == "":
		return nil, nil, errors.New("there is no kubeconfig with a context in it; pass --kubeconfig")
	case name == "":
		return nil, nil, fmt.Errorf("the kubeconfig has no current context; pass --context with one of %s", names)
	default:
		return nil, nil, fmt.Errorf("the kubeconfig has no context %q; pass --context with one of %s", name, names)
	}
	// Passing the rules makes client-go save a refreshed OIDC token, so that the user's kubeconfig stays valid.
	chosen := clientcmd.NewNonInteractiveClientConfig(*loaded, name, &clientcmd.ConfigOverrides{}, rules)
	config, err := chosen.ClientConfig()
	if err != nil {
		return nil, nil, fmt.Errorf("context %s: %w", name, err)
	}
	return loaded, config, nil
}

// writeKubeconfig writes a private file with the current context and no other.
func writeKubeconfig(config *clientcmdapi.Config) (path string, err error) {
	small := config.DeepCopy()
	if err := clientcmdapi.MinifyConfig(small); err != nil {
		return "", err
	}
	f, err := os.CreateTemp("", "podstall-kubeconfig-")
	if err != nil {
		return "", err
	}
	if err = errors.Join(f.Close(), clientcmd.WriteToFile(*small, f.Name())); err != nil {
		return "", errors.Join(err, os.Remove(f.Name()))
	}
	return f.Name(), nil
}
