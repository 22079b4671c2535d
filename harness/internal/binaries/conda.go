package binaries

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
)

// conda fetches conda-forge's packages through the user's own client, which
// checks them against the channel's checksums.
type conda struct{ client }

// condaPackages lists each component's packages and the folder of its programs. The first package
// decides which versions exist. runc is left out, because it needs conda's own libseccomp at run time.
var condaPackages = map[Component]struct {
	names []string
	dir   string
}{
	Kubernetes: {[]string{"kubernetes-server", "kubernetes-node"}, "bin"},
	Etcd:       {[]string{"etcd"}, "bin"},
	CNI:        {[]string{"cni-plugins"}, "lib/cni"},
}

func (conda) name() string { return "conda" }

func (conda) supports(c Component) bool { return condaPackages[c].names != nil }

func (s conda) run(ctx context.Context, verb string, args ...string) (string, error) {
	platform := map[string]string{"amd64": "linux-64", "arm64": "linux-aarch64"}[s.arch]
	// The solver wants a Linux C library even on a Mac, where there is none.
	env := []string{"CONDA_OVERRIDE_GLIBC=2.36", "CONDA_OVERRIDE_LINUX=5.10"}
	env = append(env, "CONDA_SUBDIR="+platform, "CONDA_REGISTER_ENVS=false")
	return s.call(ctx, env, append([]string{verb, "--override-channels", "--channel", "conda-forge"}, args...)...)
}

func (s conda) list(ctx context.Context, c Component) ([]string, error) {
	out, err := s.run(ctx, "search", "--json", condaPackages[c].names[0])
	if err != nil {
		return nil, err
	}
	return parseCondaSearch([]byte(out), condaPackages[c].names[0])
}

// parseCondaSearch reads both forms of `search --json`: mamba's
// {"result": {"pkgs": [...]}} and conda's {"NAME": [...]}.
func parseCondaSearch(out []byte, name string) ([]string, error) {
	var answer map[string]json.RawMessage
	var found struct {
		Pkgs []struct{ Name, Version string }
	}
	err := json.Unmarshal(out, &answer)
	switch {
	case err != nil:
	case answer[name] != nil:
		err = json.Unmarshal(answer[name], &found.Pkgs)
	default:
		err = json.Unmarshal(answer["result"], &found)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the search for %s: %w", name, err)
	}
	var versions []string
	for _, p := range found.Pkgs {
		if p.Name == name {
			versions = append(versions, p.Version)
		}
	}
	return versions, nil
}

func (s conda) fetch(ctx context.Context, c Component, release, work string) (dir, origin string, err error) {
	prefix := filepath.Join(work, "env")
	// The programs need only the host's libraries, so dependencies are not installed.
	args := []string{"--yes", "--quiet", "--no-deps", "--prefix", prefix}
	for _, name := range condaPackages[c].names {
		args = append(args, name+"=="+release)
	}
	if _, err := s.run(ctx, "create", args...); err != nil {
		return "", "", err
	}
	build := condaPackages[c].names[0]
	if records, _ := filepath.Glob(filepath.Join(prefix, "conda-meta", build+"-*.json")); len(records) == 1 {
		build = strings.TrimSuffix(filepath.Base(records[0]), ".json")
	}
	return filepath.Join(prefix, condaPackages[c].dir), "conda-forge " + build, nil
}
