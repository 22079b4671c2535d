package diagnose

import (
	"fmt"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
)

func (d *draft) object(o results.Object) string {
	return strings.Replace(d.name(o.Kind), "Secret", "secret", 1) + " " + d.name(o.Name)
}

func (q *analysis) describeStaleReads(d *draft, readers []*results.Pod) {
	first, stale := readers[0], readers[0].Reads.Stale[0]
	d.sumUp("The kubelet's cache is stale: %s started with content that the API server no longer held.",
		firstFew(readers, func(p *results.Pod) string { return d.name(p.Name) }))
	fate := either(stale.Held == results.Deleted, "deleted", fmt.Sprint("replaced by revision ", stale.Held))
	d.say("The volume of %s had revision %d of %s, which had been %s %s before the pod was created.",
		d.name(first.Name), stale.Read, d.object(stale.Object), fate, span(max(first.Created-stale.Replaced, 0)))
	switch n := q.node(first.Node); {
	case stale.Immutable && n.watches():
		d.say("The object is immutable, so the kubelet keeps this copy, unwatched, while any of its pods uses it.")
	case !n.watches():
		d.say("The kubelet's strategy is %s.", d.name(n.Config.Strategy))
	}
	d.ruleOut(missingObject, "the pod's volume was mounted, with the old content")
	d.Check = fmt.Sprintf("kubectl get %s %s -o yaml  # and compare it with the pod's files", strings.ToLower(d.name(stale.Kind)), d.podArg(stale.Namespace, stale.Name))
}

func (q *analysis) describeUpdates(d *draft, late []update) {
	u := late[0]
	d.say("A change to %s %s %s.", d.object(u.change.Object), either(u.delivery.After == nil, "had not reached ", "reached ")+d.name(u.delivery.Pod), "after "+span(u.wait()))
	if len(late) > 1 {
		d.say("%s took %s or more.", words.Count(len(late), "delivery"), span(late[len(late)-1].wait()))
	}
	d.Check = "kubectl annotate pod " + d.podArg(u.change.Namespace, u.delivery.Pod) +
		" --overwrite touched=$(date +%s)  # a sync follows at once"
}

func (q *analysis) describeMissedSync(d *draft, late []update) {
	d.sumUp("The kubelet's cache is stale: a pod's volume kept old content for %s, which is past the pod's next sync.", atLeast(late[0].wait()))
	q.describeUpdates(d, late)
	d.say("A pod is synced every 60 to 90 s, unless the kubelet's syncFrequency is longer than its default.")
}

func (q *analysis) describeSyncDelay(d *draft, late []update) {
	d.sumUp("A change waits for its pod's next sync to reach the volume, which took up to %s.", span(late[0].wait()))
	q.describeUpdates(d, late)
	d.say("With any cache strategy, a volume is written only when its pod is synced: every 60 to 90 s by default.")
}

func (q *analysis) describeRefusedLists(d *draft, t *trouble) {
	d.sumUp("The kubelet cannot refresh its cache: it asks for a resource version that its API server has not reached.")
	d.say("Its LIST was refused at least %s times, over %s.", words.Number(t.count), span(t.seen()))
	d.quote(t.line)
	d.advice = []rule.Remedy{{Remedy: finding.Remedy{
		Do:    "See why that API server lags behind etcd, and restart it or the kubelet.",
		Limit: "Older kubelets keep asking for that version, where newer ones list afresh.",
	}}}
	d.Check = "journalctl -u kubelet | grep 'Too large resource version'"
}

func (q *analysis) describeUnseen(d *draft, late []update) {
	u := late[0]
	d.Summary = "A change was slow to reach a pod's volume, and the evidence does not say why."
	q.describeUpdates(d, late)
	d.Next = []string{"Give the trial a longer timeout: a pod is synced every 60 to 90 s by default."}
	if q.beingDeleted(u) {
		d.sumUp("A change did not reach a pod's volume, because the kubelet does not sync a pod that is being deleted.")
		d.Next = []string{"Let the program read what it needs before its pod is deleted, or fetch it from the API."}
	} else if errors := q.errorsOf(u); len(errors) > 0 {
		d.Next = []string{"Read the quoted error: a pod's volumes are not refreshed while its sync fails."}
		d.quote(errors[0].line)
	}
	d.checkPod(u.change.Namespace, u.delivery.Pod)
}

func (q *analysis) describeReset(d *draft) {
	q.useWording(d)
	d.say("The kubelet restarted during the trial. No container of these pods restarted, and no probe kept failing.")
}

func (q *analysis) describeRefetches(d *draft, gets float64, objects int) {
	d.sumUp("The kubelet fetches its pods' secrets and ConfigMaps again as it syncs them: %s for %s.",
		words.Count(gets, "GET"), words.Count(objects, "object"))
	d.say("Its strategy keeps no watch. Get fetches at every sync, and Cache fetches when a copy has expired.")
	d.Check = "kubectl get nodes -o jsonpath='{..annotations.node\\.alpha\\.kubernetes\\.io/ttl}'"
}

func (q *analysis) noteOutage(o results.Outage, seconds float64) {
	q.note(fmt.Sprintf("up to %s of the pods' starts fell in the declared outage of the %s, and is put down to no cause", span(seconds), plain(o.Component)))
}
