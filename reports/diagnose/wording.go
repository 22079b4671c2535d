package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"text/template"
	"time"
	"unicode"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
	"github.com/podstall/podstall/reports/diagnose/starter"
)

// A writer turns claims into findings, in the words of the rule files.
type writer struct {
	*facts
	sentences *template.Template
	// claim is the one that is being written, and out its finding.
	claim *claim
	out   finding.Finding
}

func writeFindings(f *facts, claims []*claim) ([]finding.Finding, error) {
	w, findings := &writer{facts: f}, []finding.Finding{}
	if len(claims) == 0 {
		return findings, nil
	}
	w.sentences = template.New("").Funcs(w.functions())
	for name, text := range f.rules.Sentences {
		if _, err := w.sentences.New(name).Parse(text); err != nil {
			return nil, fmt.Errorf("a rule's sentences: %w", err)
		}
	}
	for _, c := range claims {
		if err := w.write(c); err != nil {
			return nil, fmt.Errorf("the sentences of %s: %w", c.rule.Name, err)
		}
		findings = append(findings, w.out)
	}
	return findings, nil
}

// variantOf returns the variant that a claim's messages fit and the line that does, or else what its rule says.
func (f *facts) variantOf(c *claim) (v rule.Variant, line string) {
	// The reason may stand in another message about the same pod, such as one that this cause hides.
	related := slices.Concat(c.problems, where(f.problems, func(t *problem) bool {
		akin := t.rule.Cause == c.rule.Cause && c.rule.IsCause() || c.rule.Beats(t.rule) && t.rule.Stage == c.rule.Stage
		return t.rule != c.rule && akin && t.state >= brief && c.concerns(t.pod, t.node)
	}))
	for _, v := range c.rule.Variants {
		for _, t := range related {
			if v.Wording = v.Or(c.rule.Wording); v.Match.In(t.text) {
				return v, t.line
			} else if v.Match.In(t.other) {
				return v, t.other
			}
		}
	}
	return rule.Variant{Wording: c.rule.Wording}, ""
}

func (w *writer) write(c *claim) error {
	v, line := w.variantOf(c)
	w.claim, w.out = c, finding.Finding{
		Cause: c.rule.Cause, Component: v.Component, Evidence: []string{}, RuledOut: slices.Clone(c.rule.RulesOut),
		LastSeen: c.lastSeen.String(), Estimate: c.estimate, Repeat: starter.Command(c.rule.Cause),
		Weight: c.seconds, Harm: c.harm, Rule: c.rule.Name, Shape: w.shape(c),
	}
	w.out.Node = w.name(c.node)
	w.quote(line)
	w.put("summary", v.Summary)
	w.put("evidence", v.Says)
	w.put("check", cmp.Or(v.Check, "kubectl describe pod {pod}"))
	n := w.NodeNamed(c.node)
	given := map[string]bool{
		rule.KubeletLog: n.WholeLog() || w.Trial != nil, rule.KubeletMetrics: n.Work != nil,
		rule.Events: w.HasEvents() || c.timed,
	}
	for _, request := range c.rule.Next {
		if !given[request.Lacking] {
			w.put("next", request.Ask)
		}
	}
	for _, r := range v.Remedies {
		if r.Releases.Allow(w.release(c.node)) {
			w.out.Remedies = append(w.out.Remedies, finding.Remedy{Do: r.Do, Limit: r.Limit})
		}
	}
	var text strings.Builder
	if err := w.sentences.ExecuteTemplate(&text, c.sentences, c.figures); err != nil {
		return err
	}
	for _, part := range strings.Split(text.String(), partBegins)[1:] {
		key, sentence, _ := strings.Cut(part, keyEnds)
		w.put(key, strings.Join(strings.Fields(sentence), " "))
	}
	for _, t := range c.symptoms {
		w.quote(t.line)
	}
	slices.Sort(w.out.Names)
	return nil
}

// A template's output is parts of a finding, each begun by a function such as {{summary}}.
const partBegins, keyEnds = "\x00", "\x01"

// put sets or adds to one part of the finding. Any other key is a cause that is ruled out.
func (w *writer) put(key, text string) {
	switch text = w.fill(text); {
	case key == "component":
		w.out.Component = text
	case text == "":
	case key == "summary":
		w.out.Summary = text
	case key == "check":
		w.out.Check = text
	case key == "evidence":
		w.out.Evidence = append(w.out.Evidence, text)
	case key == "next":
		w.out.Next = append(w.out.Next, text)
	default:
		w.out.RuledOut = append(w.out.RuledOut, finding.Exclusion{Cause: finding.Cause(key), Why: text})
	}
}

// functions are those that sentences may call.
func (w *writer) functions() template.FuncMap {
	begin := func(key string) string { return partBegins + key + keyEnds }
	number := func(n reflect.Value) float64 { return n.Convert(reflect.TypeFor[float64]()).Float() }
	functions := template.FuncMap{
		"rulesOut": begin, "quote": w.quote, "name": w.name, "podArg": w.podArg, "lower": strings.ToLower,
		"names":    func(all []string) string { return firstFew(all, w.name) },
		"facts":    func() *facts { return w.facts },
		"kubelet":  func() *node { return w.NodeNamed(w.claim.node) },
		"finding":  func() *finding.Finding { return &w.out },
		"pods":     func() []*pod { return w.claim.pods },
		"pod":      func() *pod { return cmp.Or(cmp.Or(w.claim.pods...), &pod{}) },
		"waited":   func() waitFigures { return w.claim.waited() },
		"messages": func() *messageFigures { return w.messageFigures(w.claim) },
		"others":   func() otherCauses { return w.otherCauses(w.claim) },

		"span": span, "mean": measure.Mean,
		"atLeast": func(s float64) string {
			// A lower bound must not be rounded up.
			if s >= 600 {
				s = math.Floor(s/60) * 60
			}
			return "at least " + span(s)
		},
		"exactly": func(s float64) time.Duration { return time.Duration(s) * time.Second },
		"percent": func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
		"number":  func(n reflect.Value) string { return words.Number(number(n)) },
		"count":   func(n reflect.Value, noun string) string { return words.Count(number(n), noun) },
	}
	for _, key := range []string{"summary", "component", "evidence", "check", "next"} {
		functions[key] = func() string { return begin(key) }
	}
	return functions
}

// waitFigures is how long a claim's pods waited.
type waitFigures struct {
	// Pods are a few of the Count that did.
	Pods    []*pod
	Count   int
	Longest float64
	Endless bool
}

func (c *claim) waited() (all waitFigures) {
	for _, w := range c.waits {
		if h := halfOf(w.stage); w.waited() {
			all.Longest, all.Endless = max(all.Longest, w.waitIn(h)), all.Endless || w.stuckIn(h)
		}
	}
	pods := where(c.pods, (*pod).waited)
	all.Pods, all.Count = few(pods), len(pods)
	return all
}

// fill puts names in place of a rule's placeholders.
func (w *writer) fill(text string) string {
	if !strings.Contains(text, "{") {
		return text
	}
	named := where(w.claim.pods, (*pod).named)
	first := orZero(cmp.Or(named...)).WaitingPod
	var subjects []string
	seen := map[string]bool{"": true}
	for _, t := range w.claim.problems {
		if !seen[t.subject] {
			seen[t.subject], subjects = true, append(subjects, asWritten(t.subject, t.text))
		}
		first.Namespace = cmp.Or(first.Namespace, t.object.Namespace)
	}
	subject := func(s string) string { return strings.Join(mapped(strings.Fields(s), w.name), " ") }
	for placeholder, value := range map[string]func() string{
		"{pods}":      func() string { return w.podNames(named) },
		"{waiting}":   func() string { return w.podNames(where(named, (*pod).waited)) },
		"{pod}":       func() string { return w.podArg(first.Namespace, first.Name) },
		"{node}":      func() string { return cmp.Or(w.out.Node, "NODE") },
		"{namespace}": func() string { return cmp.Or(w.name(first.Namespace), "NAMESPACE") },
		"{subject}":   func() string { return cmp.Or(subject(cmp.Or(subjects...)), "NAME") },
		"{subjects}":  func() string { return cmp.Or(firstFew(subjects, subject), "one that is not named") },
	} {
		if strings.Contains(text, placeholder) {
			text = strings.ReplaceAll(text, placeholder, value())
		}
	}
	if rest, ok := strings.CutPrefix(text, "a pod"); ok {
		return "A pod" + rest
	}
	return text
}

// asWritten gives the name in a subject back the case that matching took from it.
func asWritten(subject, text string) string {
	name := subject[strings.LastIndexByte(subject, ' ')+1:]
	at := strings.LastIndex(strings.ToLower(text), name)
	if at >= 0 && !strings.Contains(text, name) && at+len(name) <= len(text) {
		return strings.TrimSuffix(subject, name) + text[at:at+len(name)]
	}
	return subject
}

// name must wrap all that a sentence takes from the input, for the redactor to know of it.
func (w *writer) name(name string) string {
	if name = plain(name); name != "" && !slices.Contains(w.out.Names, name) {
		w.out.Names = append(w.out.Names, name)
	}
	return name
}

// plain leaves a name only the characters of real ones, so that a forged one cannot steer a command.
func plain(name string) string {
	const longest = 253
	return strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-/:@+", r)) {
			return r
		}
		return '_'
	}, strings.TrimLeft(name[:min(len(name), longest)], "-"))
}

// podNames gives a namespace only where two pods have one name.
func (w *writer) podNames(pods []*pod) string {
	return cmp.Or(firstFew(pods, func(p *pod) string {
		if slices.ContainsFunc(pods, func(other *pod) bool { return other != p && other.Name == p.Name }) {
			return w.name(p.Namespace) + "/" + w.name(p.Name)
		}
		return w.name(p.Name)
	}), "a pod")
}

// podArg is for commands, and leaves a placeholder for a name that is not known.
func (w *writer) podArg(namespace, name string) string {
	if !(read.Ref{Name: name}).IsPod() {
		name = ""
	}
	return strings.TrimSuffix(cmp.Or(w.name(name), "POD")+" -n "+w.name(namespace), " -n ")
}

// quote adds a line to the finding's, and nothing to the sentence.
func (w *writer) quote(line string) string {
	if line = read.Quote(line); line != "" && len(w.out.Lines) < 2*namedAtMost && !slices.Contains(w.out.Lines, line) {
		w.out.Lines = append(w.out.Lines, line)
	}
	return ""
}

// namedAtMost is how many things a sentence names before it counts the rest.
const namedAtMost = 3

func few[T any](all []T) []T { return first(all, namedAtMost) }

func first[S ~[]T, T any](all S, most int) S { return all[:min(len(all), most)] }

// firstFew names the first few things, and counts the rest.
func firstFew[T any](all []T, name func(T) string) string {
	return words.Some(mapped(few(all), name), len(all))
}

// span writes a duration with as many digits as a reader can use.
func span(s float64) string {
	switch {
	case s < 0.00095:
		return "under 1 ms"
	case s < 0.9995:
		return fmt.Sprintf("%.0f ms", s*1000)
	case s < 9.95:
		return fmt.Sprintf("%.1f s", s)
	case s < 600:
		return fmt.Sprintf("%.0f s", s)
	case s < 3*3600:
		return fmt.Sprintf("%.0f minutes", s/60)
	case s < 3*day:
		return fmt.Sprintf("%.1f hours", s/3600)
	}
	return fmt.Sprintf("%.0f days", math.Floor(s/day))
}
