package read

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type files = map[string]string

// must is for writes to memory.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func packed(write func(io.Writer) io.Closer) string {
	var out bytes.Buffer
	must(0, write(&out).Close())
	return out.String()
}

func gzipped(text string) string {
	return packed(func(out io.Writer) io.Closer {
		w := gzip.NewWriter(out)
		must(io.WriteString(w, text))
		return w
	})
}

func tarred(all files, order ...string) string {
	return packed(func(out io.Writer) io.Closer {
		w := tar.NewWriter(out)
		if order == nil {
			order = slices.Sorted(maps.Keys(all))
		}
		for _, name := range order {
			must(0, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(all[name]))}))
			must(io.WriteString(w, all[name]))
		}
		return w
	})
}

func zipped(all files, order ...string) string {
	return packed(func(out io.Writer) io.Closer {
		w := zip.NewWriter(out)
		for _, name := range order {
			must(io.WriteString(must(w.Create(name)), all[name]))
		}
		return w
	})
}

func folder(t *testing.T, all files) string {
	dir := t.TempDir()
	for name, text := range all {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

// summary has each message's speaker, node and last word, and then the pods and versions.
func (h *heard) summary() string {
	var parts []string
	for _, m := range h.messages {
		_, word := cutLast(m.Text, " ")
		parts = append(parts, fmt.Sprintf("%s:%s:%s", []string{"", "kubelet", "runtime", "plane", "other"}[m.Speaker], m.Node, word))
	}
	for _, p := range h.Pods {
		parts = append(parts, p.Name)
	}
	return strings.Join(append(parts, h.Versions...), " ")
}

const (
	podYAML = "kind: Pod\nmetadata:\n  managedFields:\n  - manager: m\n    time: now\n  name: web\nstatus: {phase: Pending}\n"
	podJSON = `{"kind": "PodList", "items": [{"metadata": {"name": "web"}, "status": {"phase": "Pending"}}]}`
)

var (
	noise   = klog("request.go", "noise")
	layouts = map[string]struct {
		files         files
		want, skipped string
	}{
		"cluster-info dump": {files{
			"d/a/pods.json": podJSON, "d/a/replication-controllers.json": "{}", "d/a/web/logs.txt": dumped("web", noise),
			"d/a/db/logs.txt": dumped("db", kopfLine),
			"d/kube-system/kube-scheduler-oak/logs.txt": dumped("kube-scheduler-oak", klog("request.go", "a")),
			"minikube/logs.txt":                         "==> kubelet <==\n" + klog("request.go", "b"),
		}, "other::it plane::a kubelet::b web", "logs of applications (1), other files (1)"},
		"kind": {files{
			"kind-version.txt": "kind v0.20.0", "oak/kubernetes-version.txt": "v1.30.2", "oak/serial.log": noise,
			"oak/kubelet.log": klog("request.go", "a"), "oak/journal.log": noise, "oak/inspect.json": `"OOMKilled": true`,
			"oak/pods/kube-system_kube-apiserver-oak_1/c/0.log":     "2025-03-11T14:00:00Z stderr F " + klog("a.go", "b"),
			"oak/containers/kube-apiserver-oak_kube-system_c-1.log": noise,
		}, "kubelet:oak:a plane::b 1.30.2", "copies of other files (2), other files (4)"},
		"must-gather": {files{
			"m/namespaces/a/core/pods.yaml": podYAML, "m/namespaces/a/pods/web/web.yaml": podYAML,
			"m/namespaces/a/pods/web/c/c/logs/current.log":  noise,
			"m/audit_logs/kube-apiserver/oak-audit.log.gz":  gzipped(noise),
			"m/host_service_logs/masters/crio_service.log":  journal("crio", "a"),
			"m/host_service_logs/masters/other_service.log": noise,
			"m/nodes/elm/elm_logs_kubelet.gz":               gzipped(journal("kubenswrapper", klog("a.go", "b"))),
			"m/etcd_info/snapshot.db":                       "\x01\x02\x03\x04",
		}, "runtime:oak:a kubelet:oak:b web", "binary files (1), copies of other files (1), logs of applications (1), other files (2)"},
		"support bundle": {files{
			"s/cluster-resources/pods/a.json": podJSON, "s/cluster-resources/pods/logs/a/web/c.log": noise,
			"s/cluster-resources/custom-resource-definitions.json": noise,
			"s/host-collectors/journald/k3s.txt":                   journal("k3s", klog("kubelet.go", "a")),
		}, "kubelet:oak:a web", "logs of applications (1), other files (1)"},
		"a person's folder": {files{
			"elm/var/log/kubelet.log": klog("a.go", "a"), "oak/kubelet.log.1.gz": gzipped(klog("a.go", "b")),
			"notes.txt": "it failed", ".DS_Store": "x",
		}, "kubelet:elm:a ::failed kubelet:oak:b", "other files (1)"},
	}
)

func TestLayoutsHoweverPacked(t *testing.T) {
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			want := func(h *heard, how string) {
				t.Helper()
				if got := h.summary(); got != layout.want || len(h.Notes) != 1 || !strings.HasSuffix(h.Notes[0], " skipped "+layout.skipped) {
					t.Fatalf("%s: got %q, %q; want %q, %q", how, got, h.Notes, layout.want, layout.skipped)
				}
			}
			h := listener()
			must(0, h.ReadPath(folder(t, layout.files)))
			want(h, "folder")
			rapid.Check(t, func(r *rapid.T) {
				order := rapid.Permutation(slices.Sorted(maps.Keys(layout.files))).Draw(r, "order")
				plain := tarred(layout.files, order...)
				for how, archive := range (files{
					"tar": plain, "tar.gz": gzipped(plain), "zip": zipped(layout.files, order...),
					"nested": tarred(files{"a.zip": zipped(files{"b.tgz": gzipped(plain)}, "b.tgz")}),
				}) {
					want(hear(t, "standard input", archive), how)
				}
			})
		})
	}
}

func TestBundlesThatAreRefused(t *testing.T) {
	var huge bytes.Buffer
	must(0, tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "kubelet.log", Size: maxExpanded + 1}))
	deep := noise
	for range maxNesting + 1 {
		deep = tarred(files{"inner": deep})
	}
	one := tarred(files{".a": ""})
	for archive, want := range map[string]error{
		huge.String():                         errTooLarge,
		deep:                                  errTooDeep,
		strings.Repeat(one[:512], maxFiles+1): errTooMany,
		tarred(files{"run/trials/a-1/trial.json": "{}"}): errHoldsRun,
		zipped(files{"a.log": noise}, "a.log")[:60]:      ErrNotText,
	} {
		h := listener()
		if err := h.Read("it", strings.NewReader(archive)); !errors.Is(err, want) || len(h.messages) > 0 {
			t.Errorf("got %v and %d messages, want %v", err, len(h.messages), want)
		}
	}
}

func TestAnArchiveThatIsCutShort(t *testing.T) {
	whole := tarred(files{"a.log": klog("a.go", "a"), "b.log": strings.Repeat(noise, 100)})
	h := hear(t, "it", whole[:len(whole)/2])
	if len(h.says("] a")) != 1 || len(h.says("noise")) == 0 || !strings.Contains(h.Notes[0], "cut short") {
		t.Errorf("got %q, %q", h.summary(), h.Notes)
	}
}

func TestADamagedFileCostsOnlyItself(t *testing.T) {
	all := files{"a.log": klog("a.go", "a"), "b.log.gz": gzipped(noise)[:11], "c.log.gz": "\x1f\x8b", "d.log": ""}
	inFolder := listener()
	must(0, inFolder.ReadPath(folder(t, all)))
	for _, h := range []*heard{inFolder, hear(t, "it", tarred(all))} {
		if h.summary() != "::a" || len(h.Notes) != 3 || !strings.HasPrefix(h.Notes[0], `"b.log.gz" is cut short`) {
			t.Errorf("got %q, %q", h.summary(), h.Notes)
		}
	}
}

func TestAnArchiveLeavesNothingBehind(t *testing.T) {
	above := folder(t, files{"tmp/.keep": ""})
	t.Setenv("TMPDIR", filepath.Join(above, "tmp"))
	h := hear(t, "it", tarred(files{"../kubelet.log": noise}))
	left := slices.Concat(must(os.ReadDir(above)), must(os.ReadDir(os.TempDir())))
	if len(left) != 2 || len(h.messages) != 1 {
		t.Errorf("got %q, and the files %v", h.summary(), left)
	}
}
