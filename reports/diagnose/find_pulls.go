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
	object     read.Ref
	node       string
	began, end moment
	// tries counts the beginnings. Took and Queued are as the message of its end gives them.
	tries        int
	Took, Queued float64
	stated       bool
	Lines        []string
}

type pullKey struct{ name, Image string }

// pulls holds those that have begun, and those that were slow.
type pulls map[pullKey]*pull

func (ps pulls) add(m *read.Message, about read.Ref, progress read.Progress, at moment) {
	key := pullKey{about.Name, progress.Image}
	if key.Image == "" || ps[key] == nil && len(ps) >= maxEntries {
		return
	} else if ps[key] == nil {
		key.name, key.Image = strings.Clone(key.name), strings.Clone(key.Image)
		ps[key] = &pull{pullKey: key, object: about.Clone(), node: strings.Clone(m.Node)}
	}
	p := ps[key]
	if len(p.Lines) < namedAtMost {
		p.Lines = append(p.Lines, read.Quote(m.Line()))
	}
	if progress.Step == read.Pulling {
		p.began, p.tries = at, p.tries+m.Count
		return
	}
	if p.end = at; progress.Took > p.Took {
		p.Took, p.Queued, p.stated = progress.Took, progress.Queued, true
	}
	if m.Form == read.Log && p.length() < slowAfter {
		delete(ps, key)
	}
}

// length is how long the pull took, or for an age how long ago it began, if that can be told.
func (p pull) length() float64 {
	seconds, ok := cmp.Or(p.end, moment{0, 1}).since(p.began)
	switch {
	case p.stated:
		return p.Took
	// Of several tries it is not known which one an end belongs to.
	case !ok || p.tries > 1:
		return 0
	case p.Coarse():
		return seconds - agesStep
	}
	return seconds
}

// Coarse reports whether its length comes from ages in whole minutes.
func (p pull) Coarse() bool { return p.Done() && !p.stated && p.began.at <= -10*agesStep }

// Done reports whether its end was seen.
func (p pull) Done() bool { return p.end.order > 0 }

// findPulls goes by the pods' events, where their phases are not known.
func findPulls(f *facts) []*claim {
	var slow, old []pull
	for _, p := range f.pulls {
		found, owner := *p, cmp.Or(f.findPod(p.object), &pod{})
		if found.Took = p.length(); owner.Stuck && !p.Done() && p.tries == 1 && owner.Age > 0 {
			found.Took = min(f.end.since(p.began.at), owner.Age)
		}
		// A pull that has ended is not why its pod still waits, and one whose end was cut off is not going on.
		misleads := p.Done() && owner.Stuck ||
			!p.Done() && (owner.past(rule.Pull).after(p.began) || f.allPods && !owner.Stuck || f.deleted(owner))
		// Beside pulls that fail, one without an end more likely failed too.
		fails := func(t *problem) bool {
			return t.state == ongoing && t.rule.Stage == rule.Pull && (!t.object.IsPod() || !f.focused && !owner.Stuck)
		}
		switch {
		case found.Took < slowPullAfter || owner.failing || misleads || f.Trial != nil:
		case p.Done() && !f.focused:
			old = append(old, found)
		case p.Done() || !slices.ContainsFunc(f.problems, fails):
			slow = append(slow, found)
		}
	}
	c := f.claim(slowPull, byPhase, "")
	if c.past = slow == nil; c.past {
		slow = old
	}
	if slow == nil {
		return nil
	}
	slices.SortFunc(slow, func(a, b pull) int {
		return cmp.Or(cmp.Compare(b.Took, a.Took), a.began.order-b.began.order, a.end.order-b.end.order)
	})
	c.node, c.seconds, c.standalone, c.over = slow[0].node, slow[0].Took, true, true
	for _, p := range slow {
		c.see(cmp.Or(p.end, now))
		if owner := f.findPod(p.object); owner != nil {
			c.waits = append(c.waits, wait{pod: owner, stage: rule.Pull, seconds: p.Took, extent: whole})
		}
		c.over = c.over && p.Done()
	}
	return []*claim{c.words("pulls", few(slow))}
}
