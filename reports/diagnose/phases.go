package diagnose

import "github.com/podstall/podstall/harness/results"

// A Phase is a part of a pod's wait.
type Phase string

// The phases, in order. Unattributed stands wherever the evidence ends.
const (
	PhaseScheduling   Phase = "scheduling"
	PhaseVolumes      Phase = "volumes"
	PhaseSandbox      Phase = "sandbox"
	PhaseContainers   Phase = "containers"
	PhaseStatusLag    Phase = "status lag"
	PhaseGates        Phase = "gates"
	PhaseUnattributed Phase = "unattributed"
)

// A Span is a phase, in seconds from the pod's creation.
type Span struct {
	Phase Phase   `json:"phase"`
	From  float64 `json:"from"`
	To    float64 `json:"to"`
}

// Phases splits the wait of each of t.Pods, in their order. A pod's spans run
// without a gap from 0 until it was ready, or was last seen.
func Phases(t *results.Trial) ([][]Span, error) {
	spans := make([][]Span, len(t.Pods))
	for i, p := range t.Pods {
		end := p.ObservedFor
		if p.Ready != nil {
			end = *p.Ready
		}
		spans[i] = []Span{{PhaseUnattributed, 0, end}}
	}
	return spans, nil
}
