// Package results is the stored format: the only code that reads or writes a
// run folder. It holds what was observed; verdicts and findings are derived
// from it on reading.
package results

import (
	"strconv"
	"time"

	"github.com/podstall/podstall/scenarios"
)

// FormatVersion is the version of the run folders that this package writes.
const FormatVersion = 1

// A Run is a run folder, or several shards of one, read into memory.
type Run struct {
	Manifest
	// Dirs are the folders that were read.
	Dirs []string
	// Trials are in order of round, then of variant.
	Trials []Trial
}

// A Manifest holds all that is known before the first trial.
type Manifest struct {
	FormatVersion int `json:"formatVersion"`
	// Podstall is the version of the program that made the run.
	Podstall  string    `json:"podstall"`
	StartedAt time.Time `json:"startedAt"`
	// Command holds the arguments that started the run, after the program's name.
	Command  []string `json:"command,omitempty"`
	Seed     uint64   `json:"seed"`
	Provider string   `json:"provider"`
	Shard    Shard    `json:"shard,omitzero"`
	// Parallel is how many trials were allowed to run side by side.
	Parallel int `json:"parallel,omitempty"`
	// Pooled says that fewer ran when the machine had no room, or when they were CPU-bound.
	Pooled   bool               `json:"pooled,omitempty"`
	Host     Host               `json:"host"`
	Scenario scenarios.Scenario `json:"scenario"`
	// Variants are in the scenario's order. The first is the baseline.
	Variants []Variant `json:"variants"`
	// Notes qualify the whole run.
	Notes []string `json:"notes,omitempty"`
}

// Parallelism returns the value of --parallel that repeats the run.
func (m Manifest) Parallelism() string {
	if m.Pooled {
		return "auto"
	}
	return strconv.Itoa(max(1, m.Parallel))
}

// A Shard is part Index, from 1, of Count. The zero value is a whole run.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Has reports whether a round, counted from 1, belongs to the shard.
func (s Shard) Has(round int) bool {
	return s.Count == 0 || (round-1)%s.Count == s.Index-1
}

// Host holds the facts of the machine. What could not be read is left out.
type Host struct {
	OS          string `json:"os"`
	Arch        string `json:"arch"`
	Release     string `json:"release,omitempty"`
	Kernel      string `json:"kernel,omitempty"`
	CPUModel    string `json:"cpuModel,omitempty"`
	CPUs        int    `json:"cpus"`
	MemoryBytes int64  `json:"memoryBytes,omitempty"`
	// Cgroups is v1 or v2.
	Cgroups string `json:"cgroups,omitempty"`
}

// A Variant is one resolved case of the scenario and the programs that ran it.
type Variant struct {
	Name     string             `json:"name"`
	Scenario scenarios.Scenario `json:"scenario"`
	Binaries []Binary           `json:"binaries,omitempty"`
}

// A Binary identifies a program or a node image.
type Binary struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Source  string `json:"source"`
	SHA256  string `json:"sha256"`
}

// TrialsOf returns a variant's trials, invalid ones too, in order of round.
func (r *Run) TrialsOf(variant string) []Trial {
	var trials []Trial
	for _, t := range r.Trials {
		if t.Variant == variant {
			trials = append(trials, t)
		}
	}
	return trials
}
