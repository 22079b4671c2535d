package redact

import (
	"regexp"
	"strings"
)

// A class says what becomes of a field's text.
type class func(*Redactor, string) string

// classes has a row for each field of a run, its evidence or a diagnosis that
// holds text. A field without one is treated as a log line, and fails a test.
// A map's row is for its keys too.
func classes() map[string]class {
	var (
		// fixed is for a word that podstall chooses from a list of its own, and facts about the machine.
		fixed class = func(_ *Redactor, text string) string { return text }
		gone  class = func(*Redactor, string) string { return "" }
		// quote is for text from a cluster, and prose for podstall's own, which may include some.
		quote, prose class = (*Redactor).Quote, (*Redactor).Text
		// names is for text that is made of names, and nothing else.
		names, version    class = (*Redactor).names, (*Redactor).version
		variant, sentence class = (*Redactor).variant, (*Redactor).sentence

		pod, uid, batch = named("pod"), named("uid"), named("batch")
		node, namespace = named("node"), named("namespace")
	)
	rows := map[string]class{}
	add := func(c class, fields string) {
		for field := range strings.FieldsSeq(fields) {
			rows[field] = c
		}
	}

	// The run.
	add(gone, "Run.Dirs Manifest.Command Binary.Source")
	add(fixed, "Manifest.Podstall Manifest.Provider Binary.Name Binary.SHA256")
	add(fixed, "Host.OS Host.Arch Host.Release Host.CPUModel Host.Cgroups")
	add(version, "Host.Kernel Binary.Version")
	add(variant, "Variant.Name Trial.Variant")
	add(prose, "Manifest.Notes")

	// A trial.
	add(version, "Versions.Kubernetes Versions.Kubelet Versions.Containerd Node.Kubelet Node.Runtime")
	add(node, "Node.Name Pod.Node Outage.Machine Match.Machine Crash.Machine")
	add(pod, "Pod.Name Delivery.Pod Hold.Pod Wait.Pod")
	add(uid, "Pod.UID Delivery.PodUID Hold.PodUID Wait.PodUID")
	add(batch, "Pod.Batch Delivery.Batch")
	add(namespace, "Pod.Namespace Object.Namespace")
	add(named("object"), "Object.Name")
	add(names, "Gate.Type Step.Target Match.Component Hold.Lock Wait.Lock Hold.Handler Wait.Handler")
	add(quote, "Pod.Reason Pod.Message Match.Line Crash.Message")
	add((*Redactor).frame, "Crash.Stack")
	add(prose, "Trial.InvalidReason Trial.Notes")
	add(fixed, "Pod.Outcome Pod.Ranges Object.Kind Step.Do Change.Do Delivery.Never")
	add(fixed, "Outage.Component Crash.Component Operator.InjectedFault Omission.Kind")

	// Its evidence.
	add(node, "Kubelet.Node Process.Machine WaitingPod.Node")
	add(pod, "WaitingPod.Name")
	add(namespace, "WaitingPod.Namespace")
	add(version, "Kubelet.Version")
	add(names, "Calls.Name WaitingPod.Gates WaitingPod.Finalizers WaitingPod.Progress")
	add(quote, "WaitingPod.Reason WaitingPod.Message KubeletConfig.Strategy")
	add(quote, "HandlerProgress.Started HandlerProgress.Delayed HandlerProgress.Message")
	add((*Redactor).frame, "HotSpot.Function")
	add(fixed, "Calls.To Calls.Operation Process.Component")

	// Its violations.
	add(pod, "Violation.Pod")
	add(batch, "Violation.Batch")
	add(fixed, "Violation.Invariant Violation.Clause Violation.Summary Violation.Known")
	add(prose, "Violation.Evidence")

	// The messages that only a candidate logs.
	add(variant, "NewMessage.Variant")
	add(names, "NewMessage.Component")
	add(quote, "NewMessage.Line")

	// A diagnosis.
	add(node, "Finding.Node")
	add(variant, "Finding.Variant")
	add(quote, "Finding.Lines Finding.Names")
	add(sentence, "Finding.Component Finding.Summary Finding.Evidence Finding.Check Finding.Next")
	add(sentence, "Exclusion.Why Remedy.Do Remedy.Limit")
	add(fixed, "Remedy.Name Remedy.Who Remedy.For Remedy.Set")
	add(prose, "Diagnosis.Notes")
	add(version, "Lead.Version Shape.Kubernetes Shape.Containerd")
	add(fixed, "Finding.Repeat Finding.Rule")
	add(fixed, "Finding.LastSeen Past.Cause Past.LastSeen")
	add(fixed, "Finding.Cause Exclusion.Cause Lead.Title Lead.Link Lead.Affects Lead.Scenario")
	return rows
}

func named(kind string) class {
	return func(r *Redactor, name string) string { return r.Name(kind, name) }
}

func (r *Redactor) names(text string) string { return r.hide(text, r.Key(text)) }

func (r *Redactor) unclassed(text string) string { return r.hide(text, r.Quote(text)) }

// hide keeps the words that were replaced in a text out of findings too.
func (r *Redactor) hide(text, redacted string) string {
	for _, w := range word.FindAllString(text, -1) {
		if r.has(w) && r.aliases[w] != w {
			r.private[w] = true
		}
	}
	return redacted
}

var versionPart = regexp.MustCompile(`v?\d+(?:\.\d+)+|[\pL\pN]+`)

// version keeps the numbers. What a vendor or a private build adds to them is a name.
func (r *Redactor) version(text string) string {
	return versionPart.ReplaceAllStringFunc(text, func(part string) string {
		if strings.Contains(part, ".") {
			return part
		}
		return r.Key(part)
	})
}

// variant redacts a name such as "fast,kubeAPIQPS=50". A matrix puts values in it.
func (r *Redactor) variant(name string) string {
	labels := strings.Split(name, ",")
	for i, label := range labels {
		key, value, isSetting := strings.Cut(label, "=")
		if labels[i] = r.Key(key); isSetting {
			alias, isValue := r.aliases[wholeValue+value]
			if !isValue {
				alias = r.Quote(value)
			}
			labels[i] += "=" + alias
		}
	}
	return strings.Join(labels, ",")
}
