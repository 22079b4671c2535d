package generate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/scenarios"
)

// Alone returns one case of a pack as a scenario of its own, which begins at once.
func Alone(pack scenarios.Scenario, name string) scenarios.Scenario {
	s := pack.Only(name)
	rename(&s, "app")
	settings := fields.Members(s.Cluster.KubeletConfig)
	maps.DeleteFunc(settings, func(key string, value json.RawMessage) bool { return bytes.Equal(roomy()[key], value) })
	if !s.Traits().HasAny("secrets", "configMaps", "pullSecrets") || string(settings[strategy]) == `"Watch"` {
		delete(settings, strategy)
	}
	s.Cluster.KubeletConfig, s.Timeout = patchOf(settings), 2*patience
	s.Cluster.CSIRepublish = s.Cluster.CSIRepublish && s.Batches[0].UsesCSI()
	if !s.Traits().Has("pod.nodeSelector") {
		s.Steps = slices.DeleteFunc(s.Steps, func(step scenarios.Step) bool { return step.Do == scenarios.LabelNode })
	}
	times := launchTimes(&s)
	first := *slices.MinFunc(times, func(a, b *scenarios.Duration) int { return cmp.Compare(*a, *b) })
	for _, t := range times {
		*t -= first
	}
	return s
}

// Common returns what all cases of a pack share: its cluster, and what happens to its node.
func Common(pack scenarios.Scenario) scenarios.Scenario {
	return pack.Only("-") // No batch has this name.
}

// Together is the reverse of Alone, for cases that have everything but their pod in common.
func Together(cases []scenarios.Scenario) scenarios.Scenario {
	pack := Common(cases[0])
	pack.Cluster.KubeletConfig = merged(roomy(), pack.Cluster.KubeletConfig)
	pack.Symptom = &scenarios.Symptom{Violates: pack.Symptom.Violates, Pods: len(cases)}
	// Pods that start together are slow, and miss their steps. They can take turns if nothing happens to the node.
	inTurn := len(pack.Steps)+len(pack.Faults) == 0
	for i, s := range cases {
		s = fields.Copy(s)
		if inTurn {
			for _, t := range launchTimes(&s) {
				*t += scenarios.Duration(i) * second
			}
		}
		rename(&s, caseName(i))
		pack.Batches = append(pack.Batches, s.Batches[0])
		pack.Steps = append(pack.Steps,
			slices.DeleteFunc(s.Steps, func(s scenarios.Step) bool { return s.Batch == "" })...)
		pack.Faults = append(pack.Faults,
			slices.DeleteFunc(s.Faults, func(f scenarios.Injection) bool { return f.Match.Batch == "" })...)
	}
	return pack
}

func caseName(i int) string { return fmt.Sprintf("case%d", i+1) }

// rename gives the only batch of a scenario another name.
func rename(s *scenarios.Scenario, name string) {
	names := []*string{&s.Batches[0].Name}
	for i := range s.Steps {
		step := &s.Steps[i]
		names = append(names, &step.Batch, &step.AfterReady, &cmp.Or(step.When, new(scenarios.Event)).Batch)
	}
	for i := range s.Faults {
		f := &s.Faults[i]
		names = append(names, &f.Match.Batch, &cmp.Or(f.When, new(scenarios.Event)).Batch)
	}
	for _, old := range names {
		if *old != "" {
			*old = name
		}
	}
}

// launchTimes returns the times in a scenario that count from its launch.
func launchTimes(s *scenarios.Scenario) (times []*scenarios.Duration) {
	for i := range s.Batches {
		times = append(times, &s.Batches[i].After)
	}
	for i := range s.Steps {
		if step := &s.Steps[i]; step.AfterReady == "" && step.When == nil {
			times = append(times, &step.At)
		}
	}
	for i := range s.Faults {
		if f := &s.Faults[i]; f.When == nil {
			times = append(times, &f.At)
		}
	}
	return times
}

// standalone makes a user's scenario into a parent of cases: batches that wait
// for no other, with time before them in which to spread their copies' launches.
func standalone(user scenarios.Scenario) scenarios.Scenario {
	// ready stands for the time that the pods which were awaited take to start.
	const ready, lead, longest = 8 * second, 20 * second, 60 * second
	user = fields.Copy(user)
	s := scenarios.Scenario{OwnFolders: user.OwnFolders}
	for _, b := range user.Batches {
		if b.AfterReady = ""; b.Selector == "" {
			s.Batches = append(s.Batches, b)
		}
	}
	for _, step := range user.Steps {
		if awaited := cmp.Or(step.AfterReady, cmp.Or(step.When, new(scenarios.Event)).Batch); awaited != "" &&
			awaited != step.Batch {
			step.AfterReady, step.When, step.At = "", nil, step.At+ready
		}
		if step.Pods, step.Objects = nil, nil; step.Do != scenarios.RestartOperator {
			s.Steps = append(s.Steps, step)
		}
	}
	for _, f := range user.Faults {
		if f.When != nil && f.When.Batch != f.Match.Batch {
			f.When, f.At = nil, f.At+ready
		}
		if f.Match.Client != "operator" {
			s.Faults = append(s.Faults, f)
		}
	}
	for _, t := range launchTimes(&s) {
		*t = lead + min(*t, longest)
	}
	return s
}
