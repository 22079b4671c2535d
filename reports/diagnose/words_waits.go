package diagnose

import (
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

func (q *analysis) describePulls(d *draft, slow []*pull) {
	q.useWording(d)
	for _, p := range few(slow) {
		switch {
		case !p.done():
			d.say("The pull of %s began %s ago, and nothing shows its end.", d.name(p.image), span(p.took))
		case p.image == read.AllImages:
			d.say("By the kubelet's own tracker, the pod's pulls took %s from the first to the last.", span(p.took))
		case p.queued >= 1:
			d.say("The pull of %s took %s, of which it waited %s for other pulls.",
				d.name(p.image), span(p.took), span(p.queued))
		default:
			d.say("The pull of %s took %s.", d.name(p.image), either(p.coarse(), atLeast(p.took), span(p.took)))
		}
		d.quote(p.lines...)
	}
}

func (q *analysis) describeGates(d *draft) {
	q.useWording(d)
	if gates := d.pods[0].Gates; len(gates) > 0 {
		d.say("Still shut: %s.", firstFew(gates, d.name))
	}
	d.say("It takes a controller to open a readiness gate, not the kubelet.")
	d.quotePods(d.pods)
	d.Next = append(d.Next, controllerLogAdvice)
}

func (q *analysis) describeDeletion(d *draft) {
	q.useWording(d)
	d.quotePods(d.pods)
	p := d.pods[0]
	for _, t := range q.all {
		if t.pod == p && t.rule.Stage == rule.Volumes && t.rule.IsCause() {
			d.say("A mount of its volumes fails too (%s). Some releases do not delete a pod until it works.", t.rule.Cause)
			d.quote(t.line)
			break
		}
	}
	if !p.stuck {
		d.sumUp("The deletion of %s took up to %s.", d.podNames(d.pods), span(p.Age))
		d.say("A container that ignores SIGTERM takes its pod's whole grace period, which is no fault of the node.")
	}
	if len(p.Finalizers) == 0 {
		return
	}
	d.Component, d.Next = "operator", nil
	d.sumUp("%s did not finish terminating: a controller has not removed its finalizer.", words.Count(len(d.pods), "pod"))
	d.say("%s still has the finalizers %s.", d.podNames(d.pods[:1]), firstFew(p.Finalizers, d.name))
	if q.operated(p) {
		q.describeHandlers(d, p)
	}
}
