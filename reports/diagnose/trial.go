package diagnose

import "github.com/podstall/podstall/harness/results"

// Trial diagnoses a stored trial, node by node.
func Trial(*results.Trial) (Diagnosis, error) {
	return Diagnosis{Findings: []Finding{}}, nil
}
