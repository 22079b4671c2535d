package read

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// The reasons for which a file of a bundle is skipped.
const (
	applications = "logs of applications"
	binaries     = "binary files"
	copies       = "copies of other files"
	notFiles     = "links and special files"
	otherFiles   = "other files"
)

var errHoldsRun = errors.New("it holds a run folder; name that folder by itself, after unpacking it if need be")

var (
	ofRun = regexp.MustCompile(`(?:^|/)trials/[^/]+/trial\.json`)
	// irrelevant fits the files that are of no use in any folder.
	irrelevant = regexp.MustCompile(`(?i)\.(?:go|py|sh|js|css|html?|xml|svg|pem|crt|key|toml|conf|tf|tpl)$|` +
		`custom-?resource-?definitions|audit[^/]*\.log|(?:^|/)(?:\.[^/]*|audit_logs/.*|readme[^/]*)$`)
	// collected fits a path that only a collecting tool writes, with that tool's top folder as the group. They are
	// those of kubectl cluster-info dump, kind, troubleshoot.sh and must-gather.
	collected = regexp.MustCompile(`^(.*?/|)(?:[^/]+/replication-controllers\.\w+$|kind-version\.txt$|` +
		`[^/]+/kubernetes-version\.txt$|cluster-resources/|` +
		`cluster-scoped-resources/|host_service_logs/|namespaces/[^/]+/core/)`)
	// wanted fits the files of those tools that show how pods and nodes fare, apart from the components' logs.
	wanted = regexp.MustCompile(`(?:^|/)(?:(?:pods|events|nodes|pvcs|persistentvolumeclaims|configmaps|secrets|` +
		`replicasets)(?:/[^/]+)?\.(?:json|yaml)|pods/[^/]+/[^/]+\.yaml|kubernetes-version\.txt|` +
		`(?:journal|syslog|messages|k3s|rke2|k0s)[^/]*|` +
		`[^/]*(?:kubelet|containerd|crio|describe|metrics)[^/]*\.(?:txt|log|gz))$`)
	// generic fits the end of a path that says nothing of the node to which it belongs.
	generic = regexp.MustCompile(`(?:/(?:var|logs?|journald?|system|agent))*/[^/]+$`)
)

// identify tells from a file's path and its start who speaks in it, or why it is skipped.
func (m *member) identify(head []byte) (skip string) {
	if _, err := asText(bytes.NewReader(head)); err != nil {
		return binaries
	}
	m.source = sourceOf(m.path)
	if bytes.HasPrefix(head, []byte("==== START logs")) && path.Base(m.path) == "logs.txt" {
		m.source.speaker = podSpeaker(path.Base(path.Dir(m.path)))
	}
	m.operator = bytes.Contains(head, []byte("] kopf.")) || bytes.Contains(head, []byte("Handler '"))
	if m.source.speaker == Other && !m.operator {
		return applications
	}
	return ""
}

func (in *Input) readBundle(name string, list func(*bundle) error) error {
	b := &bundle{skipped: map[string]int{}}
	defer b.close()
	if err := list(b); isDamage(err) && len(b.files) > 0 {
		in.noteDamage(name)
	} else if isDamage(err) {
		return fmt.Errorf("%s: %w", name, ErrNotText)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	slices.SortStableFunc(b.files, func(a, b member) int { return cmp.Compare(a.path, b.path) })
	for _, damaged := range slices.Sorted(slices.Values(b.damaged)) {
		in.noteDamage(damaged)
	}
	layout, used := b.layout(), 0
	for _, m := range b.files {
		if reason := layout.place(&m); reason != "" {
			b.skipped[reason]++
			continue
		}
		f := &file{Input: in, source: m.source}
		if err := m.readInto(f); err != nil {
			return fmt.Errorf("%s: %s: %w", name, m.path, err)
		} else if f.evidence || f.background {
			used++
		} else {
			b.skipped[otherFiles]++
		}
	}
	var skipped []string
	for _, reason := range slices.Sorted(maps.Keys(b.skipped)) {
		skipped = append(skipped, fmt.Sprintf("%s (%d)", reason, b.skipped[reason]))
	}
	if skipped != nil {
		in.Note(fmt.Sprintf("used %d of the files in %q, and skipped %s", used, name, strings.Join(skipped, ", ")))
	}
	return nil
}

func (m *member) readInto(f *file) error {
	if m.spooled != nil {
		return f.read(m.path, m.spooled)
	}
	onDisk, err := os.Open(m.onDisk)
	if err != nil {
		return err
	}
	defer onDisk.Close() //nolint:errcheck // It is only read.
	s, err := gunzip(onDisk)
	if err != nil {
		return err
	}
	return f.read(m.path, s)
}

// A layout is what the paths of a bundle say about each other.
type layout struct {
	// tools holds the top folders of collecting tools, and has every path and every folder.
	tools, has map[string]bool
	// kubelets holds the folders that have a kubelet's log.
	kubelets map[string]bool
}

func (b *bundle) layout() layout {
	l := layout{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, m := range b.files {
		if top := collected.FindStringSubmatch(m.path); top != nil {
			l.tools[path.Clean(top[1])] = true
		}
		for p := m.path; !l.has[p]; p = path.Dir(p) {
			l.has[p] = true
		}
		if m.source.speaker == Kubelet {
			l.kubelets[nodeFolder(m.path)] = true
		}
	}
	return l
}

func nodeFolder(file string) string { return generic.ReplaceAllString("/"+file, "") }

// place adds what the other paths say about a file, or returns why it is skipped.
func (l layout) place(m *member) (skip string) {
	folder, s := path.Dir(m.path), &m.source
	for p := m.path; p != "." && !s.collected; {
		p = path.Dir(p)
		s.collected = l.tools[p]
	}
	switch {
	case path.Base(m.path) == "journal.log" && l.has[path.Join(folder, "kubelet.log")],
		path.Base(folder) == "containers" && podLog.MatchString(m.path) && l.has[path.Join(folder, "../pods")],
		path.Base(m.path) == path.Base(folder)+".yaml" && l.has[path.Join(folder, "../../core/pods.yaml")]:
		return copies
	case s.collected && s.speaker == UnknownSpeaker && !m.operator && !wanted.MatchString(m.path):
		return otherFiles
	}
	// Folders are nodes' if several have a kubelet's log. One alone may be named for anything, except by kind.
	node := nodeFolder(m.path)
	if node != "" && l.kubelets[node] && (len(l.kubelets) > 1 || l.has[path.Join(folder, "kubernetes-version.txt")]) {
		s.node = cmp.Or(s.node, path.Base(node))
	}
	return ""
}
