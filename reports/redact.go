package reports

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose"
	"github.com/podstall/podstall/scenarios"
)

// redact returns a copy of the run with the user's names replaced. Its trials
// and pods keep their order.
func redact(r *diagnose.Redactor, stored *results.Run) *results.Run {
	run := *stored
	run.Dirs, run.Command = make([]string, len(stored.Dirs)), nil
	run.Scenario = redactScenario(r, run.Scenario)
	variants := map[string]string{}
	run.Variants = mapped(run.Variants, func(v results.Variant) results.Variant {
		variants[v.Name] = r.Quote(v.Name)
		return results.Variant{
			Name: variants[v.Name], Scenario: redactScenario(r, v.Scenario),
			Binaries: mapped(v.Binaries, func(b results.Binary) results.Binary {
				b.Source, b.Version = "", r.Quote(b.Version)
				return b
			}),
		}
	})
	run.Scenario = scenarioOf(run.Variants, run.Scenario)
	run.Trials = mapped(run.Trials, func(t results.Trial) results.Trial {
		t.Variant = variants[t.Variant]
		return redactTrial(r, t)
	})
	run.Notes = mapped(run.Notes, r.Text)
	return &run
}

// scenarioOf writes a scenario afresh from its variants, as a matrix's paths and
// values may hold anything. Each variant sets the whole of a field that differs.
func scenarioOf(variants []results.Variant, s scenarios.Scenario) scenarios.Scenario {
	if len(variants) == 0 {
		return s
	}
	expect := s.Expect
	s = variants[0].Scenario
	s.Expect = expect
	base := fieldsOf(s)
	s.Variants = mapped(variants, func(v results.Variant) scenarios.Variant {
		set := fieldsOf(v.Scenario)
		for name := range base {
			if set[name] == nil {
				set[name] = json.RawMessage("null")
			}
		}
		maps.DeleteFunc(set, func(name string, value json.RawMessage) bool { return bytes.Equal(value, base[name]) })
		return scenarios.Variant{Name: v.Name, Set: set}
	})
	return s
}

func redactTrial(r *diagnose.Redactor, t results.Trial) results.Trial {
	t.Nodes = mapped(t.Nodes, func(n results.Node) results.Node {
		n.Name = r.Name("node", n.Name)
		return n
	})
	t.Pods = mapped(t.Pods, func(p results.Pod) results.Pod {
		p.Name, p.Namespace, p.UID = r.Name("pod", p.Name), r.Name("namespace", p.Namespace), r.Name("uid", p.UID)
		p.Batch, p.Node, p.Message = r.Name("batch", p.Batch), r.Name("node", p.Node), r.Quote(p.Message)
		p.Gates = mapped(p.Gates, func(g results.Gate) results.Gate { return results.Gate{Type: r.Quote(g.Type), Opened: g.Opened} })
		return p
	})
	t.Steps = mapped(t.Steps, func(s results.Step) results.Step {
		s.Target = r.Quote(s.Target)
		return s
	})
	if t.Operator != nil {
		t.Operator = new(*t.Operator)
		t.Operator.Holds = mapped(t.Operator.Holds, func(h results.Hold) results.Hold {
			h.Lock, h.Pod, h.PodUID = r.Quote(h.Lock), r.Name("pod", h.Pod), r.Name("uid", h.PodUID)
			return h
		})
		t.Operator.Waits = mapped(t.Operator.Waits, func(w results.Wait) results.Wait {
			w.Lock, w.Pod, w.PodUID = r.Quote(w.Lock), r.Name("pod", w.Pod), r.Name("uid", w.PodUID)
			return w
		})
	}
	t.InvalidReason, t.Notes = r.Text(t.InvalidReason), mapped(t.Notes, r.Text)
	return t
}

// redactScenario keeps the workload's shape, and drops the parts that are free
// text, as any of it may be private.
func redactScenario(r *diagnose.Redactor, s scenarios.Scenario) scenarios.Scenario {
	batch := func(name string) string { return r.Name("batch", name) }
	s.Name, s.Description, s.Source = "redacted", "", ""
	s.Images, s.Manifests, s.Matrix, s.Variants = nil, nil, nil, nil

	version := func(v scenarios.Version) scenarios.Version {
		if name, _, ok := v.Folder(); ok {
			return scenarios.Version(r.Quote(name) + "=./binaries")
		}
		return v
	}
	c := s.Cluster
	s.Cluster = scenarios.Cluster{
		Kubernetes: version(c.Kubernetes), Kubelet: version(c.Kubelet), Containerd: version(c.Containerd),
		Nodes: c.Nodes, FeatureGates: c.FeatureGates, KubeletConfig: tuning(c.KubeletConfig),
	}

	var objects func(scenarios.Objects) scenarios.Objects
	objects = func(o scenarios.Objects) scenarios.Objects {
		if o.Pool = r.Name("pool", o.Pool); o.Also != nil {
			o.Also = mapped(o.Also, objects)
		}
		return o
	}
	s.Batches = mapped(s.Batches, func(b scenarios.Batch) scenarios.Batch {
		b.Name, b.AfterReady, b.Selector, b.PodTemplate = batch(b.Name), batch(b.AfterReady), r.Quote(b.Selector), nil
		b.Secrets, b.ConfigMaps = objects(b.Secrets), objects(b.ConfigMaps)
		b.PullSecrets.Pool, b.PVCs.Pool = r.Name("pool", b.PullSecrets.Pool), r.Name("pool", b.PVCs.Pool)
		return b
	})
	s.Steps = mapped(s.Steps, func(step scenarios.Step) scenarios.Step {
		step.Batch, step.AfterReady, step.Node = batch(step.Batch), batch(step.AfterReady), r.Name("node", step.Node)
		return step
	})
	if s.Operator != nil {
		s.Operator = new(*s.Operator)
		s.Operator.Manages, s.Operator.Command = mapped(s.Operator.Manages, batch), nil
	}
	if s.Symptom != nil {
		s.Symptom = new(*s.Symptom)
		s.Symptom.Batch, s.Symptom.Log = batch(s.Symptom.Batch), r.Quote(s.Symptom.Log)
	}
	return s
}

// tuning keeps the kubelet settings that cannot hold a name: numbers, switches,
// durations and the strategy for secrets.
func tuning(config scenarios.Patch) scenarios.Patch {
	fields := fieldsOf(config)
	for name, value := range fields {
		var text string
		if json.Unmarshal(value, &text) == nil {
			if new(scenarios.Duration).UnmarshalText([]byte(text)) != nil && !slices.Contains([]string{"Get", "Cache", "Watch"}, text) {
				delete(fields, name)
			}
		} else if value[0] == '{' || value[0] == '[' {
			delete(fields, name)
		}
	}
	if len(fields) == 0 {
		return nil
	}
	kept, _ := json.Marshal(fields)
	return kept
}
