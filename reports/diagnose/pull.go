package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// slowPullAfter is the pull that is a finding where the pod's whole wait is not
// known. Images of ordinary size take some tens of seconds.
const slowPullAfter = 60

// A pull is one pod's of one image.
type pull struct {
	pullKey
	node       string
	began, end moment
	// tries counts the beginnings. took and queued are as the message of its end gives them.
	tries        int
	took, queued float64
	stated       bool
	lines        []string
}

type pullKey struct {
	object read.Ref
	image  string
}

// pulls holds those that have begun, and those that were slow.
type pulls map[pullKey]*pull

func (ps pulls) add(m *read.Message, about read.Ref, progress read.Progress, at moment) {
	if progress.Step == read.Attached || progress.Of == "" {
		return
	}
	key := pullKey{read.Ref{Name: about.Name}, progress.Of}
	p := ps[key]
	if p == nil {
		if len(ps) >= maxEntries {
			return
		}
		key = pullKey{read.Ref{Name: strings.Clone(about.Name)}, strings.Clone(key.image)}
		p = &pull{pullKey: key, node: strings.Clone(m.Node)}
		p.object.Namespace, ps[key] = strings.Clone(about.Namespace), p
	}
	if len(p.lines) < namedAtMost {
		p.lines = append(p.lines, read.Quote(m.Line()))
	}
	if progress.Step == read.Pulling {
		p.began, p.tries = at, p.tries+m.Count
		return
	}
	if p.end = at; progress.Took > p.took {
		p.took, p.queued, p.stated = progress.Took, progress.Queued, true
	}
	if m.Form == read.Log && p.length() < slowAfter {
		delete(ps, key)
	}
}

// length is how long the pull took, or for an age how long ago it began, if that can be told.
func (p *pull) length() float64 {
	end := p.end
	if !p.done() {
		end = moment{0, 1}
	}
	seconds, ok := end.since(p.began)
	switch {
	case p.stated:
		return p.took
	// Of several tries it is not known which one an end belongs to.
	case !ok || p.tries > 1:
		return 0
	case p.coarse():
		return seconds - agesStep
	}
	return seconds
}

// coarse reports whether its length comes from ages in whole minutes.
func (p *pull) coarse() bool { return p.done() && !p.stated && p.began.at <= -10*agesStep }

func (p *pull) done() bool { return p.end.order > 0 }

// slowPulls goes by the pods' events, where their phases are not known.
func (q *analysis) slowPulls() {
	if q.trial != nil {
		return
	}
	var slow []*pull
	var pods []*pod
	for _, p := range q.pulls {
		owner, length := q.findPod(p.object), p.length()
		if q.timed && owner != nil && !p.done() && p.tries == 1 {
			length = min(q.operator.now-p.began.at, owner.Age)
		}
		troubled := q.has(func(d *draft) bool {
			return !d.over && owner != nil && slices.Contains(d.pods, owner) || !p.done() && d.rule.Stage == rule.Pull && d.concerns(owner, p.node)
		})
		// A pull that has ended is not why its pod still waits, and one whose end was cut off is not going on.
		misleads := owner != nil && (p.done() && owner.stuck || !p.done() && owner.past(rule.Pull).after(p.began))
		if length < slowPullAfter || troubled || misleads {
			continue
		}
		p.took, slow = length, append(slow, p)
		if owner != nil && !slices.Contains(pods, owner) {
			pods = append(pods, owner)
		}
	}
	if len(slow) == 0 || q.found(slowPull) {
		return
	}
	slices.SortFunc(slow, func(a, b *pull) int {
		return cmp.Or(cmp.Compare(b.took, a.took), cmp.Compare(a.began.order, b.began.order))
	})
	slices.SortFunc(pods, func(a, b *pod) int { return cmp.Compare(a.Name, b.Name) })
	d := q.find(slowPull, slow[0].node, slow[0].took)
	d.over = !slices.ContainsFunc(slow, func(p *pull) bool { return !p.done() })
	d.pods = pods
	for _, p := range pods {
		p.explained[toStart] = true
	}
	q.describePulls(d, slow)
}
