package scenarios

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func hostAccessOf(t *testing.T, path, value string) []string {
	t.Helper()
	// A variant, so that the value comes from the file and not from the caller.
	text := minimal + "variants: [{name: a}, {name: b, set: {" + strconv.Quote(path) + ": " + value + "}}]"
	return mustParse(t, text).HostAccess()
}

const (
	podSpec       = "batches.web.podTemplate.spec"
	podAnnotation = "batches.web.podTemplate.metadata.annotations"
)

func TestHostAccessIsListed(t *testing.T) {
	container := func(fields string) string { return "{containers: [{name: main, " + fields + "}]}" }
	for _, tt := range []struct{ path, value, want string }{
		{"cluster.kubelet", "fix=/opt/k", "cluster.kubelet: fix=/opt/k"},
		{"cluster.kubernetes", "fix=/opt/k", "cluster.kubernetes"},
		{"cluster.containerd", "fix=/opt/k", "cluster.containerd"},
		{"cluster.kindConfig", "/k.yaml", "kindConfig: /k.yaml"},
		{"images", "[/a.tar]", "images: /a.tar"},
		{"manifests", "[/a.yaml]", "manifests: /a.yaml"},
		{"operator.command", "[sh, -c, id]", "operator.command: sh -c id"},
		{"operator.command", `["\e[2K"]`, "\ufffd[2K"},
		{"cluster.featureGates", "{AllAlpha: true}", "AllAlpha"},
		{"cluster.kubeletConfig", "{authentication: {anonymous: {enabled: true}}}", `authentication: {"anonymous":{"enabled":true}}`},
		{"cluster.kubeletConfig", "{authentication: null}", "authentication: null"},
		{"cluster.kubeletConfig", "{authorization: {mode: AlwaysAllow}}", "authorization"},
		{"cluster.kubeletConfig", "{readOnlyPort: 10255}", "readOnlyPort"},
		{"cluster.kubeletConfig", "{staticPodPath: /etc}", "staticPodPath"},
		{"cluster.kubeletConfig", "{fieldOfALaterRelease: 1}", "fieldOfALaterRelease"},
		{"cluster.kubeletConfig", "{featureGates: {AllBeta: true}}", "AllBeta"},
		{"cluster.kubeletConfig", "{logging: {verbosity: 9}}", "verbosity"},
		{"cluster.kubeletFlags", "{root-dir: /}", "root-dir"},
		{"cluster.kubeletFlags", "{v: 9}", "kubeletFlags.v"},
		{"cluster.kubeletFlags", "{vmodule: 'a=1,request=9'}", "vmodule"},
		{"cluster.kubeletFlags", "{max-pods: 1 --root-dir=/}", "max-pods"},
		{"cluster.apiServerFlags", "{anonymous-auth: true}", "anonymous-auth"},
		{"cluster.containerdConfig", "{imports: [/x.toml]}", "imports"},
		{"cluster.containerdConfig", "{debug: {address: /x}}", "debug.address"},
		{"cluster.containerdConfig", "{plugins: {io.containerd.grpc.v1.cri: {containerd: {runtimes: {}}}}}", "runtimes"},
		{podSpec, "{hostPID: true}", "batches.web.podTemplate.spec.hostPID: true"},
		{podSpec, "{hostNetwork: true}", "hostNetwork"},
		{podSpec, "{runtimeClassName: x}", "runtimeClassName"},
		{podSpec, "{priorityClassName: system-node-critical}", "priorityClassName"},
		{podSpec, "{$patch: replace}", "$patch"},
		{podSpec, "{volumes: [{name: v, hostPath: {path: /}}]}", `volumes[0].hostPath: {"path":"/"}`},
		{podSpec, "{volumes: [{name: v, gitRepo: {repository: x}}]}", "gitRepo"},
		{podSpec, "{volumes: [{name: v, downwardAPI: {defaultMode: 511}}]}", "defaultMode"},
		{podSpec, "{securityContext: {sysctls: [{name: a, value: b}]}}", "sysctls"},
		{podSpec, "{initContainers: [{name: i, securityContext: {privileged: true}}]}", "privileged"},
		{podSpec, container("securityContext: {capabilities: {add: [SYS_ADMIN]}}"), "capabilities.add"},
		{podSpec, container("image: registry.example/a"), "image"},
		{podSpec, container("image: registry.example/a.invalid/b"), "image"},
		{podSpec, container("command: [sh]"), "command"},
		{podSpec, container("workingDir: /proc/self/fd/7"), "workingDir"},
		{podSpec, container("ports: [{containerPort: 1, hostPort: 1}]"), "hostPort"},
		{podSpec, container("readinessProbe: {httpGet: {host: h.invalid, port: 1}}"), "httpGet.host"},
		{podSpec, container("lifecycle: {postStart: {exec: {command: [sh]}}}"), "exec"},
		{podSpec, container("resources: {limits: {example.com/device: 1}}"), "device"},
		{podSpec, container("volumeMounts: [{name: v, mountPath: /v, mountPropagation: Bidirectional}]"), "mountPropagation"},
		{podAnnotation, "{container.apparmor.security.beta.kubernetes.io/main: unconfined}", "apparmor"},
	} {
		t.Run(tt.want, func(t *testing.T) {
			if got := hostAccessOf(t, tt.path, tt.value); len(got) != 1 || !strings.Contains(got[0], tt.want) {
				t.Errorf("%s: %s\ngot %q", tt.path, tt.value, got)
			}
		})
	}
}

func TestHarmlessSettingsNeedNoFlag(t *testing.T) {
	for path, value := range map[string]string{
		"cluster": `{kubelet: 1.21, nodes: 3, kindConfig: three-workers, featureGates: {WatchList: true},
			kubeletFlags: {v: 4, kube-api-qps: 50}, apiServerFlags: {max-requests-inflight: 1},
			kubeletConfig: {kubeAPIQPS: 50, configMapAndSecretChangeDetectionStrategy: Get, logging: {verbosity: 4}},
			containerdConfig: {debug: {level: debug}}}`,
		podAnnotation: "{note: a, example.com/b: c}",
		podSpec: `{hostNetwork: false, nodeSelector: {a: b}, volumes: [{name: v, secret: {secretName: missing}}],
			containers: [{name: main, image: registry.invalid/none, resources: {requests: {cpu: 100}},
			volumeMounts: [{name: v, mountPath: /v}], readinessProbe: {tcpSocket: {port: 1}}}]}`,
	} {
		if got := hostAccessOf(t, path, strings.ReplaceAll(value, "\t", " ")); len(got) > 0 {
			t.Errorf("%s: %q", path, got)
		}
	}
}

func TestHostAccessSeesThroughOddJSON(t *testing.T) {
	for _, patch := range []string{
		`{"spec":{"HostPID":true}}`,
		`{"spec":{"hostPID":true},"spec":{}}`,
		`{"spec":{"host\u0050ID":true}}`,
		`{"spec":`,
	} {
		plan := mustParse(t, minimal)
		plan.Cases[0].Scenario.Batches[0].PodTemplate = Patch(patch)
		if len(plan.HostAccess()) == 0 {
			t.Errorf("%s was let by", patch)
		}
	}
}

func TestOnlyTheCallersFoldersAreTrusted(t *testing.T) {
	own := Set("cluster.kubelet", "base=/a", "fix=/b")
	plan := mustParse(t, minimal, own)
	again, err := plan.Scenario.Plan(Set("trials", "1"))
	if err != nil {
		t.Fatal(err)
	}
	if got := slices.Concat(plan.HostAccess(), again.HostAccess()); len(got) > 0 {
		t.Errorf("the caller's own folders need the flag: %q", got)
	}
	if got := mustParse(t, minimal+"cluster: {containerd: fix=/c}", own).HostAccess(); len(got) != 1 {
		t.Errorf("the file's folder: got %q", got)
	}
	_, err = Parse("s.yaml", []byte(minimal+"ownFolders: [fix=/c]"))
	wantError(t, err, "unknown field")
}

func TestNamesCannotSteer(t *testing.T) {
	for _, name := range []string{"../x", "a/b", "-rf", ".x", "a b", "a;b", "$(a)", "a\nb", "a\n", strings.Repeat("a", 64)} {
		quoted := strconv.Quote(name)
		for _, text := range []string{
			strings.Replace(minimal, "name: t", "name: "+quoted, 1),
			strings.Replace(minimal, "web", quoted, 1),
			minimal + "variants: [{name: " + quoted + "}]",
			minimal + "cluster: {kubernetes: " + strconv.Quote("1.21.2"+name) + "}",
			minimal + "cluster: {kubelet: " + strconv.Quote(name+"=/x") + "}",
			minimal + "cluster: {featureGates: {" + quoted + ": true}}",
			minimal + "cluster: {kubeletFlags: {" + strconv.Quote("v="+name) + ": 1}}",
		} {
			if _, err := Parse("s.yaml", []byte(text)); err == nil {
				t.Errorf("accepted:\n%s", text)
			}
		}
	}
}

func TestBuiltinKindConfigsAreTheFiles(t *testing.T) {
	files, err := filepath.Glob("../kind-configs/*.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for i, file := range files {
		files[i] = strings.TrimSuffix(filepath.Base(file), ".yaml")
	}
	if diff := cmp.Diff(files, builtinKindConfigs()); diff != "" {
		t.Errorf("(-files +listed):\n%s", diff)
	}
}
