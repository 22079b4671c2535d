package kindconfigs

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/scenarios"
)

const header = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n"

func holding(text string) func(string) (fs.File, error) {
	return fstest.MapFS{"mine.yaml": {Data: []byte(text)}}.Open
}

func ExamplePlain() {
	file, err := Plain(scenarios.Cluster{
		Kubernetes:       "1.21.2",
		FeatureGates:     map[string]bool{"EphemeralContainers": true},
		KubeletConfig:    scenarios.Patch(`{"kubeAPIQPS": 5, "serializeImagePulls": false}`),
		KubeletFlags:     scenarios.Flags{"v": "4"},
		APIServerFlags:   scenarios.Flags{"max-requests-inflight": "10"},
		ContainerdConfig: scenarios.Patch(`{"oom_score": 1000000}`),
	}, release.NodeImage)
	fmt.Print(string(file), err)
	// Output:
	// # repro.sh adds the exact releases that plan.txt names.
	// kind: Cluster
	// apiVersion: kind.x-k8s.io/v1alpha4
	// nodes:
	//   - role: control-plane
	//     image: kindest/node:v1.21.14@sha256:8a4e9bb3f415d2bb81629ce33ef9c76ba514c14d707f9797a01e3216376ba093
	// featureGates:
	//   EphemeralContainers: true
	// kubeadmConfigPatches:
	//   - |
	//     apiServer:
	//       extraArgs:
	//         max-requests-inflight: "10"
	//     kind: ClusterConfiguration
	//   - |
	//     kind: InitConfiguration
	//     nodeRegistration:
	//       kubeletExtraArgs:
	//         v: "4"
	//   - |
	//     kind: JoinConfiguration
	//     nodeRegistration:
	//       kubeletExtraArgs:
	//         v: "4"
	//   - |
	//     kind: KubeletConfiguration
	//     kubeAPIQPS: 5
	//     serializeImagePulls: false
	// containerdConfigPatches:
	//   - |
	//     oom_score = 1000000
	// <nil>
}

func TestNodesCountsThoseThatRunPods(t *testing.T) {
	for _, tc := range []struct {
		config            string
		nodes, containers int
	}{
		{"", 1, 1},
		{"", 2, 3},
		{"250-pods", 4, 5},
		{"three-workers", 1, 4},
		{"three-workers", 3, 4},
	} {
		config, err := Config(scenarios.Cluster{KindConfig: tc.config, Nodes: tc.nodes}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if len(config.Nodes) != tc.containers {
			t.Errorf("%+v: got %d nodes", tc, len(config.Nodes))
		}
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	for _, tc := range []struct{ name, text, want string }{
		{"three-worker", "", "the built-in configs are 250-pods, one-node, three-workers"},
		{"three-workers", "", "has 3 workers, but cluster.nodes is 2"},
		{"mine.yaml", "", "must have kind: Cluster"},
		{"mine.yaml", "kind: Pod\napiVersion: v1\n", "must have kind: Cluster"},
		{"mine.yaml", header + "node: []\n", "line 3: field node not found"},
		{"mine.yaml", header + "nodes: [{role: master}]\n", `role "master"`},
		{"mine.yaml", header + "nodes: [{role: worker}]\n", "0 control-plane nodes"},
		{"mine.yaml", header + "nodes: [{}, {}]\n", "2 control-plane nodes"},
		{"mine.yaml", header + strings.Repeat("#\n", maxFileSize), "larger than the limit of 1 MiB"},
	} {
		_, err := Config(scenarios.Cluster{KindConfig: tc.name, Nodes: 2}, holding(tc.text))
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want %q", err, tc.want)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const clean = header + "nodes:\n- role: control-plane\n- role: worker\n"
	want, err := parse([]byte(clean))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF":   strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":    "\ufeff" + clean,
		"UTF-16": "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
	} {
		got, err := parse([]byte(text))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

// FuzzPlain checks that no text in a scenario breaks out of the export's patches.
func FuzzPlain(f *testing.F) {
	f.Add("/etc/shadow", "fix=./a\nname: x", "4\n---\nkind: Pod")
	f.Add("three-workers", "1.34", "\u2028")
	f.Fuzz(func(t *testing.T, name, version, flag string) {
		v := scenarios.Version(version)
		file, err := Plain(scenarios.Cluster{KindConfig: name, Kubernetes: v, Containerd: v, KubeletFlags: scenarios.Flags{"v": flag}}, release.NodeImage)
		if err != nil {
			return
		}
		if config, err := parse(file); err != nil || config.Name != "" {
			t.Fatalf("%v:\n%s", err, file)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(header + "nodes: [{extraMounts: [{hostPath: /a}]}, {role: worker}]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if config, err := parse(data); err == nil && len(config.Nodes) == 0 {
			t.Fatal("accepted a cluster with no nodes")
		}
	})
}
