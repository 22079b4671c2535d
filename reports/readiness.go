package reports

import (
	"fmt"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/words"
)

// podsOf returns those that tables count.
func podsOf(trials ...*trial) (pods []*results.Pod) {
	for _, t := range trials {
		for _, p := range t.shownPods {
			pods = append(pods, p)
		}
	}
	return pods
}

// readyPods counts the pods that became ready and did not end up unready, and all pods.
func readyPods(trials ...*trial) (ready, all int) {
	pods := podsOf(trials...)
	return lists.Count(pods, (*results.Pod).Healthy), len(pods)
}

// lostPods returns the pods that had been ready, and were unready when their trial ended.
func lostPods(trials ...*trial) []*results.Pod {
	return lists.Filter(podsOf(trials...), func(p *results.Pod) bool { return p.LostReady != nil })
}

// lostReadiness is a remark on a trial's lost pods, and empty if it has none.
func lostReadiness(t *trial) string {
	if lost := lostPods(t); len(lost) > 0 {
		return words.Count(len(lost), "pod") + " lost readiness"
	}
	return ""
}

// losses has a sentence for each variant in which pods lost readiness.
func (v *view) losses() (sentences []string) {
	for _, vr := range v.variants {
		lost := lostPods(vr.valid...)
		if len(lost) == 0 {
			continue
		}
		p := lost[0]
		sentences = append(sentences, fmt.Sprintf(
			"In %s, %d of %s lost readiness and had not regained it when the trial ended. "+
				"For example, %s turned unready %s after the launch, and was watched for %s more.",
			vr.Name, len(lost), words.Count(len(podsOf(vr.valid...)), "pod"),
			p.Name, seconds(p.Created+*p.LostReady), seconds(p.ObservedFor-*p.LostReady)))
	}
	return sentences
}
