package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// describeTroubles words a finding that rests on a rule's messages.
func (q *analysis) describeTroubles(d *draft) {
	q.useWording(d)
	first, count, seen, took := d.troubles[0], 0, 0.0, 0.0
	// A log and events tell of the same failures.
	byForm := map[read.Form]int{}
	for _, t := range d.troubles {
		if !t.standing() {
			byForm[t.form] += t.count
			count = max(count, byForm[t.form])
		}
		seen, took = max(seen, t.seen()), max(took, t.took)
	}
	switch {
	case count > 1 && seen >= 1:
		d.say("It was reported at least %s times, and went on for %s.", words.Number(count), atLeast(seen))
	case count > 1:
		d.say("It was reported at least %s times.", words.Number(count))
	}
	switch {
	case took > 0:
		d.say("The message itself gives %s.", span(took))
	case first.timeout > seen:
		d.say("The %s says this after a timeout of its own, %s; the input does not show how long the wait was.",
			cmp.Or(d.Component, "kubelet"), exactly(first.timeout))
	case first.backOff > max(seen, slowAfter):
		d.say("The kubelet's back-off had grown to %s, so it had failed for about as long.", span(first.backOff))
	}
	switch {
	case slices.ContainsFunc(d.troubles, (*trouble).standing):
		d.say("It is what the pod's status says now.")
	case first.late():
		d.say("The pod had already started. This keeps its volume from being refreshed, and would stop its next start.")
	case d.over:
		d.say("That wait has ended: the pod got further in the end.")
	case !q.timed && took == 0 || len(d.Evidence) == 0:
		d.say("Nothing that follows shows that the pod got past it.")
	}
	d.describeWaits(halfOf(d.rule.Stage), where(d.pods, func(p *pod) bool { return p.stuck || p.wait() > 0 }))
	for _, t := range few(d.troubles) {
		d.quote(t.line)
	}
	switch d.rule.Name {
	case staleNotFound:
		if o := q.exists(first); o != nil {
			d.say("The evidence shows that %s %s exists.", o.Kind, d.name(o.Name))
			d.quote(o.Row)
		}
	case nodeDenial:
		if identity := read.Identity(first.text); q.timed && d.Node != "" && identity != "" && identity != d.Node {
			d.say("The kubelet of %s authenticates as the node %s.", d.Node, d.name(identity))
		}
	case slowServer:
		q.describeServer(d)
	}
}

// useWording fills in what the finding's rule says, or the variant that its messages fit.
func (q *analysis) useWording(d *draft) {
	w := d.rule.Wording
	// The reason may stand in another message about the same pod, such as one that this cause hides.
	related := slices.Concat(d.troubles, where(q.all, func(t *trouble) bool {
		outranked := d.rule.Beats(t.rule) && t.rule.Stage == d.rule.Stage
		return t.rule != d.rule && (t.rule.Cause == d.Cause && d.rule.IsCause() || outranked) && d.concerns(t.pod, t.node)
	}))
	for _, v := range d.rule.Variants {
		if i := slices.IndexFunc(related, func(t *trouble) bool { return v.Match.In(t.text) || v.Match.In(t.other) }); i >= 0 {
			w = v.Or(w)
			if v.Says != "" {
				d.say("%s", d.fill(v.Says))
			}
			d.quote(either(v.Match.In(related[i].text), related[i].line, related[i].other))
			break
		}
	}
	d.Summary, d.Component, d.advice = d.fill(w.Summary), w.Component, w.Remedies
	d.Check = d.fill(cmp.Or(w.Check, "kubectl describe pod {pod}"))
	for _, e := range d.rule.RulesOut {
		if !slices.ContainsFunc(d.RuledOut, func(known finding.Exclusion) bool { return known.Cause == e.Cause }) {
			d.RuledOut = append(d.RuledOut, e)
		}
	}
	n := orZero(q.nodes[d.Node])
	given := map[string]bool{
		rule.KubeletLog: n.lines > excerpt || q.trial != nil, rule.KubeletMetrics: n.work != nil,
		rule.Events: q.hasEvents || q.timed,
	}
	for _, request := range d.rule.Next {
		if !given[request.Lacking] {
			d.Next = append(d.Next, d.fill(request.Ask))
		}
	}
}

// fill puts names in place of a rule's placeholders.
func (d *draft) fill(text string) string {
	named := where(d.pods, func(p *pod) bool { return p.ref().IsPod() })
	first := orZero(cmp.Or(named...)).WaitingPod
	var subjects []string
	seen := map[string]bool{"": true}
	for _, t := range d.troubles {
		if !seen[t.subject] {
			seen[t.subject], subjects = true, append(subjects, asWritten(t.subject, t.text))
		}
		first.Namespace = cmp.Or(first.Namespace, t.object.Namespace)
	}
	subject := func(s string) string { return strings.Join(mapped(strings.Fields(s), d.name), " ") }
	for placeholder, value := range map[string]func() string{
		"{pods}":      func() string { return d.podNames(named) },
		"{pod}":       func() string { return d.podArg(first.Namespace, first.Name) },
		"{node}":      d.nodeArg,
		"{namespace}": func() string { return cmp.Or(d.name(first.Namespace), "NAMESPACE") },
		"{subject}":   func() string { return cmp.Or(subject(cmp.Or(subjects...)), "NAME") },
		"{subjects}":  func() string { return cmp.Or(firstFew(subjects, subject), "one that is not named") },
	} {
		if strings.Contains(text, placeholder) {
			text = strings.ReplaceAll(text, placeholder, value())
		}
	}
	slices.Sort(d.Names)
	if rest, ok := strings.CutPrefix(text, "a pod"); ok {
		return "A pod" + rest
	}
	return text
}

// asWritten gives the name in a subject back the case that matching took from it.
func asWritten(subject, text string) string {
	name := subject[strings.LastIndexByte(subject, ' ')+1:]
	if at := strings.LastIndex(strings.ToLower(text), name); at >= 0 && !strings.Contains(text, name) && at+len(name) <= len(text) {
		return strings.TrimSuffix(subject, name) + text[at:at+len(name)]
	}
	return subject
}

// remedies returns those that apply to a node's release, or all if that is not known.
func (q *analysis) remedies(all []rule.Remedy, node string) (fitting []finding.Remedy) {
	for _, r := range all {
		if len(r.Releases) == 0 || r.Releases.Allow(q.release(node)) {
			fitting = append(fitting, finding.Remedy{Do: r.Do, Limit: r.Limit})
		}
	}
	return fitting
}

func (q *analysis) noteBrief(r *rule.Rule) {
	if !q.timed {
		q.note(fmt.Sprintf("%s of the kind %s: too few or too brief to be a cause; if they recur, give more of the evidence",
			words.Count(q.troubles.total[r], "message"), strings.ReplaceAll(r.Name, "-", " ")))
	}
}

func (q *analysis) noteEnded(t *trouble) {
	q.note(fmt.Sprintf("an earlier wait (%s) has ended, and is not the cause of the one that goes on", strings.ReplaceAll(t.rule.Name, "-", " ")))
}
