package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/reports/diagnose/phase"
	"github.com/podstall/podstall/reports/render/escape"
)

// A waterfall is what the page's script draws. Its times are whole milliseconds
// from the launch, and its pods' keys are short, as there may be 100,000.
type waterfall struct {
	Phases []phase.Phase    `json:"phases"`
	Trials []waterfallTrial `json:"trials"`
	// First is the trial to open with: the one with the longest wait.
	First int `json:"first"`
}

type waterfallTrial struct {
	Variant string          `json:"variant"`
	Round   int             `json:"round"`
	End     int             `json:"end"`
	Pods    []waterfallPod  `json:"pods"`
	Locks   []waterfallLock `json:"locks"`
	Steps   []waterfallNote `json:"steps"`
}

type waterfallPod struct {
	Name      string          `json:"n"`
	Namespace string          `json:"ns"`
	Node      string          `json:"h,omitempty"`
	Outcome   results.Outcome `json:"o"`
	Created   int             `json:"c"`
	// Due is when the pod was asked for: the start of its first span, at or before its creation.
	Due int `json:"b,omitempty"`
	// Spans holds pairs: an index into Phases, and the time since creation at which that ended.
	Spans    []int           `json:"s"`
	Gates    []waterfallNote `json:"g,omitempty"`
	Message  string          `json:"m,omitempty"`
	Deletion string          `json:"d,omitempty"`
}

// A waterfallLock is a hold of a lock, or a wait for one.
type waterfallLock struct {
	Lock    string `json:"lock"`
	Held    bool   `json:"held"`
	Pod     string `json:"pod"`
	Handler string `json:"handler"`
	// Row is the pod's index, or -1 if it is not shown.
	Row     int  `json:"row"`
	From    int  `json:"from"`
	To      *int `json:"to"`
	Retries int  `json:"retries"`
}

// A waterfallNote is a moment, or something that never came.
type waterfallNote struct {
	Text string `json:"text"`
	At   *int   `json:"at"`
}

func (v *view) waterfall() blocks {
	if len(v.valid) == 0 {
		return nil
	}
	v.splitWaits()
	w := waterfall{Phases: phase.All(), Trials: lists.Map(v.valid, newWaterfallTrial)}
	longest := 0.0
	for i, t := range v.valid {
		for _, p := range t.shownPods {
			if wait := elapsed(0, p.Ready, p.ObservedFor).Low; wait > longest {
				longest, w.First = wait, i
			}
		}
	}
	return widget("waterfall", "pods", w)
}

func newWaterfallTrial(t *trial) waterfallTrial {
	w := waterfallTrial{
		Variant: escape.Terminal(t.Variant), Round: t.Round, End: millis(t.Seconds),
		Pods: make([]waterfallPod, 0, len(t.Pods)), Locks: waterfallLocks(t),
		Steps: lists.Map(t.Steps, func(s results.Step) waterfallNote {
			return waterfallNote{escape.Terminal(s.Do + " " + s.Target), new(millis(s.At))}
		}),
	}
	order := phase.All()
	for i, p := range t.shownPods {
		row := waterfallPod{
			Name: escape.Terminal(p.Name), Namespace: escape.Terminal(p.Namespace), Node: escape.Terminal(p.Node),
			Outcome: p.Outcome, Created: millis(p.Created), Spans: make([]int, 0, 2*len(t.spans[i])),
			Message: escape.Terminal(strings.Trim(p.Reason+": "+p.Message, ": ")),
		}
		if p.Terminating != nil {
			row.Deletion = fmt.Sprintf("deletion began after %s and took %s",
				seconds(*p.Terminating), elapsed(*p.Terminating, p.Deleted, p.ObservedFor).Seconds())
		}
		for _, s := range t.spans[i] {
			row.Due = min(row.Due, millis(s.From))
			row.Spans = append(row.Spans, slices.Index(order, s.Phase), millis(s.To))
		}
		for _, g := range p.Gates {
			row.Gates = append(row.Gates, waterfallNote{escape.Terminal(g.Type), optionalMillis(g.Opened)})
		}
		w.Pods = append(w.Pods, row)
	}
	return w
}

func waterfallLocks(t *trial) []waterfallLock {
	locks := []waterfallLock{}
	if t.Operator == nil {
		return locks
	}
	// A recreated pod has its old name, so only the UID finds the row.
	rows := map[string]int{}
	for i, p := range podsOf(t) {
		rows[p.UID] = i + 1
	}
	add := func(w results.Wait, held bool) {
		locks = append(locks, waterfallLock{
			escape.Terminal(w.Lock), held, escape.Terminal(w.Pod), escape.Terminal(w.Handler),
			rows[w.PodUID] - 1, millis(w.From), optionalMillis(w.To), w.Retries,
		})
	}
	for _, w := range t.Operator.Waits {
		add(w, false)
	}
	for _, h := range t.Operator.Holds {
		add(results.Wait{Lock: h.Lock, Pod: h.Pod, PodUID: h.PodUID, Handler: h.Handler, From: h.From, To: h.To}, true)
	}
	return locks
}

func millis(s float64) int { return int(math.Round(s * 1000)) }

func optionalMillis(s *float64) *int {
	if s == nil {
		return nil
	}
	return new(millis(*s))
}
