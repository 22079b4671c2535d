package compare

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// A NewMessage is an error or a warning that a candidate's component logs, and the baseline's does not.
type NewMessage struct {
	Variant   string `json:"variant"`
	Component string `json:"component"`
	// Line is the first of them.
	Line string `json:"line"`
	// Hits counts those of the Trials with this component's log that have the message.
	Hits   int `json:"hits"`
	Trials int `json:"trials"`
}

// NewMessages compares the logs of each candidate with those of its baseline. A table has none.
func NewMessages(sources ...*Source) (all []NewMessage) {
	l, err := lineUp(nil, sources)
	if err != nil {
		return nil // There is nothing to compare.
	}
	logs := map[*results.Variant]Logs{}
	for _, p := range l.pairs {
		if p.baseline == nil || p.baseline.stored == nil || p.candidate.stored == nil {
			continue
		}
		if logs[p.baseline.stored] == nil {
			logs[p.baseline.stored] = p.baseline.logs()
		}
		all = append(all, p.candidate.logs().NotIn(logs[p.baseline.stored], p.candidate.Name)...)
	}
	return all
}

func (v *variant) logs() Logs {
	return ReadLogs(lists.Map(v.records, func(r *record) results.Trial { return *r.trial.Trial }))
}

// Logs hold, for each component and each trial that has its log, the first line of each kind of message.
type Logs map[string][]map[string]string

// ReadLogs collects the errors and warnings of some trials. Invalid trials count, as a log often says why they are.
func ReadLogs(trials []results.Trial) Logs {
	logs := Logs{}
	for _, trial := range lists.MapInParallel(trials, complaints) {
		for component, kinds := range trial {
			logs[component] = append(logs[component], kinds)
		}
	}
	return logs
}

// NotIn returns the messages that are in no trial of the baseline. A race logs some messages
// now and then, so each must be in all of these trials, or in too many for chance.
func (l Logs) NotIn(baseline Logs, variant string) (found []NewMessage) {
	for component, trials := range l {
		before := len(baseline[component])
		if before == 0 {
			continue // Without the baseline's log, nothing is known to be new.
		}
		seen := map[string]NewMessage{}
		for _, kinds := range trials {
			for kind, line := range kinds {
				m := seen[kind]
				seen[kind] = NewMessage{variant, component, cmp.Or(m.Line, line), m.Hits + 1, len(trials)}
			}
		}
		for _, kinds := range baseline[component] {
			maps.DeleteFunc(seen, func(kind string, _ NewMessage) bool { return kinds[kind] != "" })
		}
		for _, m := range seen {
			if m.Hits == m.Trials || stats.Fisher(0, before, m.Hits, m.Trials) <= stats.ErrorRate/2 {
				found = append(found, m)
			}
		}
	}
	// The kubelet's come first, as it is under test. A long message is mostly about one pod, so it comes late.
	rank := func(m NewMessage) float64 { return oneIf(m.Component != results.ComponentKubelet) }
	slices.SortFunc(found, func(a, b NewMessage) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), b.Hits-a.Hits, len(a.Line)-len(b.Line),
			cmp.Compare(a.Component+a.Line, b.Component+b.Line))
	})
	return found
}

var (
	componentLog = regexp.MustCompile(`^(kubelet|containerd|kube-[a-z-]*[a-z]).*\.log$`)
	// structured fits the message and the error of a line of klog or of containerd.
	structured = regexp.MustCompile(`(?:^| msg=| err=| error=)"((?:[^"\\]|\\.)*)"`)
)

const (
	// mostKinds bounds the memory for a log in which no two lines are alike.
	mostKinds = 1000
	// kindWords is how many words tell a message from others. A long one ends in a list.
	kindWords = 24
)

// complaints returns the first line of each kind of message, by component. A log that cannot be read is left out.
func complaints(t results.Trial) map[string]map[string]string {
	all := map[string]map[string]string{}
	names, _ := t.Files() // The report's notes mention evidence that is damaged.
	for _, name := range names {
		component := componentLog.FindStringSubmatch(path.Base(name))
		if component == nil {
			continue
		}
		kinds := map[string]string{}
		if read.TrialLines(&t, name, func(line string) {
			if text, ok := complaint(line); ok && len(kinds) < mostKinds {
				if kind := kindOf(text); kinds[kind] == "" {
					kinds[kind] = read.Quote(text)
				}
			}
		}) == nil {
			maps.Copy(kinds, all[component[1]])
			all[component[1]] = kinds
		}
	}
	return all
}

// complaint returns the text of an error or a warning, without its time and its place in the source.
func complaint(line string) (text string, ok bool) {
	if strings.HasPrefix(line, "I") || strings.Contains(line, " level=info ") {
		return "", false
	}
	if _, text, ok := strings.Cut(line, `" level=`); ok && strings.HasPrefix(line, "time=") {
		return "level=" + text, !strings.HasPrefix(text, "debug") && !strings.HasPrefix(text, "trace")
	}
	m := read.LogLine("", line)
	return strings.TrimPrefix(m.Body(), m.Reason+"] "), m.Warning
}

// kindOf keeps a message's plain words. Names, IDs, paths and numbers differ from trial to trial.
func kindOf(text string) string {
	if parts := structured.FindAllStringSubmatch(text, -1); parts != nil {
		text = ""
		for _, part := range parts {
			text += " " + part[1]
		}
	}
	var kept []string
	for word := range strings.FieldsSeq(text) {
		word = strings.TrimRight(word, ":,.;")
		plain := !strings.ContainsFunc(word, func(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'z' })
		if plain && word != "" && len(kept) < kindWords {
			kept = append(kept, strings.ToLower(word))
		}
	}
	return strings.Join(kept, " ")
}
