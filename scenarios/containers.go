package scenarios

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const defaultImageSize Size = 1 << 20

// An Image is generated for a batch, and served by the trial's own registry.
type Image struct {
	// Size is what a node has to pull.
	Size   Size `json:"size,omitempty" class:"plain,positive"`
	Layers int  `json:"layers,omitempty" class:"plain,positive"`
	// Sharing is pod for a different image in each pod, or batch.
	Sharing Sharing `json:"sharing,omitempty" class:"plain"`
}

// A Program says what a container does, in place of sleeping.
type Program struct {
	// Probe is the probe that the container gets, and answers.
	Probe Probe `json:"probe,omitempty" class:"plain"`
	// PassAfter is how long after its start the probe first passes, or never.
	PassAfter DurationOrNever `json:"passAfter,omitempty" class:"plain"`
	// FailAfter is how long after its start the probe begins to fail; 0 is never.
	FailAfter Duration `json:"failAfter,omitempty" class:"plain"`
	// AnswerIn is how long each answer to the probe takes.
	AnswerIn Duration `json:"answerIn,omitempty" class:"plain"`
	// ExitAfter ends the container this long after its start.
	ExitAfter *Duration `json:"exitAfter,omitempty" class:"plain"`
	// ExitCode is the code that it exits with after exitAfter.
	ExitCode int `json:"exitCode,omitempty" class:"plain"`
	// Crashes is how many times the container fails immediately before it runs normally.
	Crashes int `json:"crashes,omitempty" class:"plain"`
	// StopAfter is the time from SIGTERM to its exit, or never. Its probe fails meanwhile.
	StopAfter DurationOrNever `json:"stopAfter,omitempty" class:"plain"`
	// PostStart adds an exec hook that takes this long, or never ends.
	PostStart DurationOrNever `json:"postStart,omitempty" class:"plain"`
	// PreStop adds an exec hook that takes this long, or never ends.
	PreStop DurationOrNever `json:"preStop,omitempty" class:"plain"`
}

// A Probe is a kind of probe.
type Probe string

// The probes.
const (
	ProbeReadiness Probe = "readiness"
	ProbeStartup   Probe = "startup"
	ProbeLiveness  Probe = "liveness"
)

func (i *Image) validate(at place) {
	if i != nil {
		at.child("size").refuseIf(i.Size < 0 || i.Size > MaxImageSize, "must be from 0 to %s", MaxImageSize)
		at.child("layers").count(i.Layers, 1, maxImageLayers)
		at.child("sharing").choice(i.Sharing)
	}
}

func validatePrograms(at place, programs map[string]Program, inits []corev1.Container) {
	if at.tooMany(len(programs), MaxPrograms) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		p, at := programs[name], at.key(name)
		validateObjectName(at, name)
		at.child("probe").choice(p.Probe)
		at.child("answerIn").wait(p.AnswerIn, maxRunWait)
		at.child("exitCode").count(p.ExitCode, 0, maxExitCode)
		at.child("crashes").count(p.Crashes, 0, maxCrashes)
		at.refuseIf(p.Probe == "" && (p.PassAfter != 0 || p.AnswerIn != 0),
			"passAfter and answerIn need a probe: readiness, startup or liveness")
		at.child("exitCode").refuseIf(p.ExitAfter == nil && p.ExitCode != 0,
			"needs exitAfter as well, such as `exitAfter: 5s`")
		at.child("passAfter").waitOrNever(p.PassAfter)
		at.child("stopAfter").waitOrNever(p.StopAfter)
		at.child("postStart").waitOrNever(p.PostStart)
		at.child("preStop").waitOrNever(p.PreStop)
		at.child("failAfter").wait(p.FailAfter, maxRunWait)
		at.child("failAfter").refuseIf(p.FailAfter > 0 && (p.Probe == "" || p.FailAfter <= Duration(p.PassAfter)),
			"needs a probe, and must be later than passAfter")
		plainInit := func(c corev1.Container) bool { return c.Name == name && c.RestartPolicy == nil }
		at.refuseIf((p.PostStart != 0 || p.PreStop != 0) && slices.ContainsFunc(inits, plainInit),
			"an init container takes no postStart or preStop, unless it has restartPolicy: Always")
		if p.ExitAfter != nil {
			at.child("exitAfter").wait(*p.ExitAfter, maxRunWait)
		}
	}
}
