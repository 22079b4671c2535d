package scenarios

import "encoding/json"

// A Matrix lists values for paths, in the order written.
type Matrix []Axis

// An Axis is one path of a matrix with its values.
type Axis struct {
	Path   string
	Values []json.RawMessage
}

// A Variant is a named set of changes to a scenario.
type Variant struct {
	Name string `json:"name"`
	// Set maps paths such as batches.drivers.pods to their values.
	Set map[string]json.RawMessage `json:"set,omitempty"`
}

// A Plan is a scenario with its matrix and variants expanded.
type Plan struct {
	// Scenario has its overrides and defaults applied, and keeps its matrix.
	Scenario Scenario `json:"scenario"`
	// Cases are the variants to run. The first is the baseline.
	Cases []Case `json:"cases"`
}

// A Case is one variant, resolved: defaulted, valid, and with no matrix or
// variants of its own.
type Case struct {
	Name     string   `json:"name"`
	Scenario Scenario `json:"scenario"`
}
