package manifests_test

import (
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/scenarios/manifests"
)

func TestProgramsBecomeCommands(t *testing.T) {
	for program, want := range map[string]string{
		"{}":                             "sleep infinity & wait",
		"{exitAfter: 1.5s, exitCode: 3}": "sleep 1.5 & wait; exit 3",
		"{crashes: 1, exitAfter: 0s}":    "mkdir M.run-0 2>/dev/null && exit 1; exit 0",
		"{probe: readiness, passAfter: 3s, exitAfter: 5s}": "rm -f M.passed; sleep 3 & wait; touch M.passed; sleep 2 & wait; exit 0",
		"{probe: readiness, passAfter: 9s, exitAfter: 5s}": "rm -f M.passed; sleep 5 & wait; exit 0",
		"{probe: liveness, failAfter: 4s}":                 "rm -f M.passed; touch M.passed; sleep 4 & wait; rm -f M.passed; sleep infinity & wait",
		"{probe: liveness, passAfter: never}":              "rm -f M.passed; sleep infinity & wait",
	} {
		got := strings.Join(podOf(t, "programs: {main: "+program+"}").Containers[0].Command, " ")
		want = strings.NewReplacer("M.", "/dev/shm/main.", "; ", "\n").Replace(want)
		if want = "/bin/sh -c trap 'exit 0' INT TERM\n" + want; got != want {
			t.Errorf("%s runs %q, want %q", program, got, want)
		}
	}
}

func TestProgramsStopAsTold(t *testing.T) {
	for stopAfter, want := range map[string]struct {
		code  int
		least time.Duration
	}{"0.5s": {0, 500 * time.Millisecond}, "never": {7, time.Second}} {
		main := podOf(t, "programs: {main: {probe: readiness, exitAfter: 4s, exitCode: 7, stopAfter: "+stopAfter+"}}").Containers[0]
		dir := t.TempDir() + "/"
		shell := func(command []string) *exec.Cmd {
			return exec.CommandContext(t.Context(), "sh", "-c", strings.ReplaceAll(command[2], "/dev/shm/", dir))
		}
		program, passes := shell(main.Command), func() bool { return shell(main.ReadinessProbe.Exec.Command).Run() == nil }
		if err := program.Start(); err != nil {
			t.Fatal(err)
		}
		for !passes() {
			time.Sleep(10 * time.Millisecond)
		}
		signalled := time.Now()
		if err := program.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		err := program.Wait()
		if took := time.Since(signalled); program.ProcessState.ExitCode() != want.code || took < want.least || passes() {
			t.Errorf("stopAfter: %s ended with %v after %s, and its probe passes: %t", stopAfter, err, took, passes())
		}
	}
}

func TestHooksJoinTheTemplates(t *testing.T) {
	hooks := podOf(t, `programs: {main: {preStop: never}},
		podTemplate: {spec: {containers: [{name: main, lifecycle: {postStart: {sleep: {seconds: 1}}}}]}}`).Containers[0].Lifecycle
	if hooks.PostStart.Sleep == nil || hooks.PreStop.Exec.Command[2] != "sleep infinity" {
		t.Errorf("the hooks are %v", hooks)
	}
}

func TestContentIsDividedAmongKeys(t *testing.T) {
	s := parse(t, `batches: [{name: a, secrets: {count: 1, content: empty}, configMaps: {count: 1, content: binary, keys: 3, size: 100}}]`)
	builder := manifests.New(s, manifests.Site{})
	secret, binary := slices.Collect(builder.Secrets())[0], slices.Collect(builder.ConfigMaps())[0].BinaryData
	if value, ok := secret.Data["data"]; !ok || len(value) > 0 || s.Counts().Bytes != 100 {
		t.Errorf("the secret holds %q, and %d bytes are counted", secret.Data, s.Counts().Bytes)
	}
	if len(binary) != 3 || len(binary["data"]) != 34 || len(binary["key-2"]) != 33 || utf8.Valid(binary["data"]) {
		t.Errorf("the ConfigMap holds %q", binary)
	}
}

func TestOnlyBusyboxIsToldToIdle(t *testing.T) {
	s := parse(t, `batches: [{name: a, podTemplate: {spec: {containers: [{name: theirs, image: a.invalid/b}]}}}]`)
	for image, want := range map[string]bool{manifests.Busybox: true, "registry.k8s.io/pause:3.10": false} {
		object, err := manifests.New(s, manifests.Site{Image: image}).Units(&s.Batches[0])[0].Object()
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range object.(*corev1.Pod).Spec.Containers {
			if (c.Command != nil) != (want && c.Name == "main") {
				t.Errorf("with %s, %s runs %q", image, c.Name, c.Command)
			}
		}
	}
}

func TestProgramsFindOrAddTheirContainers(t *testing.T) {
	spec := podOf(t, `programs: {setup: {}, side: {probe: startup, passAfter: 20s}, extra: {}},
		podTemplate: {spec: {initContainers: [{name: setup}, {name: side, restartPolicy: Always, startupProbe: {periodSeconds: 2}}]}}`)
	if c := spec.Containers; len(c) != 2 || c[0].Command != nil || c[1].Name != "extra" || c[1].Image != "sleeper" {
		t.Errorf("the containers are %v, want main asleep, and extra", c)
	}
	setup, side := spec.InitContainers[0], spec.InitContainers[1]
	if got := strings.Join(setup.Command, " "); !strings.HasSuffix(got, "exit 0") {
		t.Errorf("an init container runs %q, which never ends", got)
	}
	if got := strings.Join(side.Command, " "); strings.Contains(got, "\nexit") {
		t.Errorf("a sidecar runs %q, which ends", got)
	}
	if p := side.StartupProbe; p.Exec == nil || p.PeriodSeconds != 2 || p.PeriodSeconds*p.FailureThreshold <= 20 {
		t.Errorf("the probe is %v, want the template's period, and time to pass", p)
	}
}

func TestAJobThatCrashesRestartsInPlace(t *testing.T) {
	s := parse(t, "batches: [{name: a, kind: Job, programs: {main: {crashes: 1, exitAfter: 1s}}}]")
	object, err := manifests.New(s, manifests.Site{}).Units(&s.Batches[0])[0].Object()
	if err != nil {
		t.Fatal(err)
	}
	if got := object.(*batchv1.Job).Spec.Template.Spec.RestartPolicy; got != corev1.RestartPolicyOnFailure {
		t.Errorf("the restart policy is %s", got)
	}
}

func TestRepeatAndToken(t *testing.T) {
	spec := podOf(t, "serviceAccountToken: true, pullSecrets: {count: 2, repeat: 545}, podTemplate: {spec: {imagePullSecrets: [{name: mine}]}}")
	if len(spec.ImagePullSecrets) != 2*545+1 || !*spec.AutomountServiceAccountToken {
		t.Errorf("%d pull secrets, and a token: %t", len(spec.ImagePullSecrets), *spec.AutomountServiceAccountToken)
	}
}

func TestEachPodOfADeploymentCanHaveItsOwnImage(t *testing.T) {
	for sharing, want := range map[string]int{"pod": 3, "batch": 1} {
		s := parse(t, "batches: [{name: a, kind: Deployment, pods: 3, image: {sharing: "+sharing+"}}]")
		images := map[string]bool{}
		for _, unit := range manifests.New(s, manifests.Site{Registry: "registry.invalid"}).Units(&s.Batches[0]) {
			object, err := unit.Object()
			if err != nil {
				t.Fatal(err)
			}
			images[object.(*appsv1.Deployment).Spec.Template.Spec.Containers[0].Image] = true
		}
		if len(images) != want || images[""] {
			t.Errorf("sharing: %s gives %v, want %d images", sharing, images, want)
		}
	}
}
