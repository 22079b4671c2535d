package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Redactor replaces names with aliases such as pod-1, for posting in public.
// One name always gets one alias. The zero value is ready to use, by one
// goroutine at a time; a nil Redactor changes nothing.
type Redactor struct {
	aliases map[string]string
	counts  map[string]int
}

// Name returns the alias of a name of some kind, such as "pod" or "node", and
// has Text replace the name from now on.
func (r *Redactor) Name(kind, name string) string {
	if r == nil || name == "" {
		return name
	}
	if alias, ok := r.aliases[name]; ok {
		return alias
	}
	if r.aliases == nil {
		r.aliases, r.counts = map[string]string{}, map[string]int{}
	}
	r.counts[kind]++
	r.aliases[name] = fmt.Sprintf("%s-%d", kind, r.counts[kind])
	return r.aliases[name]
}

var (
	// A word may have dots and hyphens inside, as names and addresses do.
	word = regexp.MustCompile(`[\pL\pN](?:[\pL\pN._-]*[\pL\pN])?`)
	// Figures are numbers, durations, versions, dates and klog's headers.
	figure = regexp.MustCompile(`^(?:[xIWEF]?\d+(?:\.\d+)?(?:(?:ns|µs|ms|[smhd])[\d.]*)*Z?|v?\d\.\d+\.\d+|\d{4}-\d\d-\d\d(?:T\d\d)?|\w+\.(?:go|py))$`)
	quoted = regexp.MustCompile(`"[^"]*"|'[^' ]*'|(?:[\w.-]*/)+[\w.-]+`)
)

// Quote redacts text from a cluster, such as a log line or a pod's message. Any
// word of it may be a name, so only figures and Kubernetes' own words are kept.
func (r *Redactor) Quote(text string) string {
	return r.replace(text, func(w string) bool { return !harmless(w) })
}

// Text redacts prose, such as a note. It replaces the names that it was given,
// what is in quotes or in a path, and words that are shaped like names.
func (r *Redactor) Text(text string) string {
	if r == nil {
		return text
	}
	var out strings.Builder
	shaped := func(w string) bool { return strings.ContainsAny(w, "._-0123456789") && !harmless(w) }
	last := 0
	for _, at := range quoted.FindAllStringIndex(text, -1) {
		out.WriteString(r.replace(text[last:at[0]], shaped))
		out.WriteString(r.Quote(text[at[0]:at[1]]))
		last = at[1]
	}
	return out.String() + r.replace(text[last:], shaped)
}

// Diagnosis returns a redacted copy of d.
func (r *Redactor) Diagnosis(d Diagnosis) Diagnosis {
	if r == nil {
		return d
	}
	d.Findings = slices.Clone(d.Findings)
	for i := range d.Findings {
		d.Findings[i] = r.finding(d.Findings[i])
	}
	d.Notes = mapped(d.Notes, r.Text)
	return d
}

// finding relies on the rules to list every name that their sentences hold.
func (r *Redactor) finding(f Finding) Finding {
	named := map[string]bool{}
	node := r.Name("node", f.Node)
	f.Names = mapped(f.Names, func(name string) string {
		for _, w := range word.FindAllString(name, -1) {
			named[w] = !harmless(w)
		}
		return r.Quote(name)
	})
	own := func(text string) string { return r.replaceOnly(text, func(w string) bool { return named[w] }) }
	named[f.Node] = true
	f.Node, f.Variant = node, r.Text(f.Variant)
	f.Summary, f.Check = own(f.Summary), own(f.Check)
	f.Evidence, f.Next, f.Lines = mapped(f.Evidence, own), mapped(f.Next, own), mapped(f.Lines, r.Quote)
	f.RuledOut = mapped(f.RuledOut, func(e Exclusion) Exclusion { return Exclusion{e.Cause, own(e.Why)} })
	f.Remedies = mapped(f.Remedies, func(m Remedy) Remedy { return Remedy{own(m.Do), own(m.Limit)} })
	return f
}

// replace gives an alias to each word that has one already, or is suspect.
func (r *Redactor) replace(text string, suspect func(string) bool) string {
	if r == nil {
		return text
	}
	return r.replaceOnly(text, func(w string) bool {
		_, known := r.aliases[w]
		return known || suspect(w)
	})
}

func (r *Redactor) replaceOnly(text string, chosen func(string) bool) string {
	return word.ReplaceAllStringFunc(text, func(w string) string {
		if chosen(w) {
			return r.Name("name", w)
		}
		return w
	})
}

func harmless(w string) bool {
	return figure.MatchString(w) || vocabulary()[strings.ToLower(w)]
}

func mapped[A, B any](in []A, f func(A) B) []B {
	if in == nil {
		return nil
	}
	out := make([]B, len(in))
	for i, v := range in {
		out[i] = f(v)
	}
	return out
}
