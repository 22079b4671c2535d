package reports

import (
	"fmt"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/words"
)

// podsWhere returns those that tables count and that keep accepts, and the number that tables count.
func podsWhere(trials []*trial, keep func(*results.Pod) bool) (pods []*results.Pod, all int) {
	for _, t := range trials {
		for _, p := range t.shownPods {
			if all++; keep(p) {
				pods = append(pods, p)
			}
		}
	}
	return pods, all
}

// readyPods counts the pods that became ready and did not end up unready, and all pods.
func readyPods(trials ...*trial) (ready, all int) {
	pods, all := podsWhere(trials, (*results.Pod).Healthy)
	return len(pods), all
}

// lostPods returns the pods that had been ready, and were unready when their trial ended.
func lostPods(trials ...*trial) []*results.Pod {
	lost, _ := podsWhere(trials, func(p *results.Pod) bool { return p.LostReady != nil })
	return lost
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
		_, all := readyPods(vr.valid...)
		p := lost[0]
		sentences = append(sentences, fmt.Sprintf(
			"In %s, %d of %s lost readiness and had not regained it when the trial ended. "+
				"For example, %s turned unready %s after the launch, and was watched for %s more.",
			vr.Name, len(lost), words.Count(all, "pod"),
			p.Name, seconds(p.Created+*p.LostReady), seconds(p.ObservedFor-*p.LostReady)))
	}
	return sentences
}
