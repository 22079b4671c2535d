package scenarios

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	defaultImageSize Size = 1 << 20
	// Each node that pulls an image holds it twice: as layers, and unpacked.
	maxImageSize       Size = 1 << 30
	maxTrialImageBytes      = 4 << 30
	// maxImageLayers stays below what one overlay mount can take.
	maxImageLayers = 64
	// maxTrialLayers bounds the registry's memory, and the time to generate them.
	maxTrialLayers = 10_000
	maxPrograms    = 20
	maxCrashes     = 20
	maxExitCode    = 255
)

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
	// AnswerIn is how long each answer to the probe takes.
	AnswerIn Duration `json:"answerIn,omitempty" class:"plain"`
	// ExitAfter ends the container this long after its start.
	ExitAfter *Duration `json:"exitAfter,omitempty" class:"plain"`
	// ExitCode is what it then exits with.
	ExitCode int `json:"exitCode,omitempty" class:"plain"`
	// Crashes is how many of its first runs fail at once.
	Crashes int `json:"crashes,omitempty" class:"plain"`
}

// A Probe is a kind of probe.
type Probe string

// The probes.
const (
	ProbeReadiness Probe = "readiness"
	ProbeStartup   Probe = "startup"
	ProbeLiveness  Probe = "liveness"
)

func (i *Image) setDefaults() {
	i.Size = cmp.Or(i.Size, defaultImageSize)
	i.Layers = cmp.Or(i.Layers, 1)
	i.Sharing = cmp.Or(i.Sharing, SharingBatch)
}

func (i *Image) validate(at *field.Path) field.ErrorList {
	if i == nil {
		return nil
	}
	return slices.Concat(
		refuseIf(i.Size < 0 || i.Size > maxImageSize, at.Child("size"), "must be at most "+maxImageSize.String()),
		validateCount(at.Child("layers"), i.Layers, 1, maxImageLayers),
		validateChoice(at.Child("sharing"), i.Sharing),
	)
}

// imageTotals sums over the batch's distinct images.
func (b *Batch) imageTotals() (bytes, layers int64) {
	if b.Image == nil {
		return 0, 0
	}
	images := int64(1)
	if b.Image.Sharing == SharingPod {
		images = int64(b.Pods)
	}
	return images * int64(b.Image.Size), images * int64(b.Image.Layers)
}

func validatePrograms(at *field.Path, programs map[string]Program) field.ErrorList {
	if len(programs) > maxPrograms {
		return field.ErrorList{field.TooMany(at, len(programs), maxPrograms)}
	}
	var errs field.ErrorList
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		errs = slices.Concat(errs, validateObjectName(at.Key(name), name), programs[name].validate(at.Key(name)))
	}
	return errs
}

func (p Program) validate(at *field.Path) field.ErrorList {
	errs := slices.Concat(
		validateChoice(at.Child("probe"), p.Probe),
		validateWait(at.Child("answerIn"), p.AnswerIn, maxRunWait),
		validateCount(at.Child("exitCode"), p.ExitCode, 0, maxExitCode),
		validateCount(at.Child("crashes"), p.Crashes, 0, maxCrashes),
		refuseIf(p.Probe == "" && (p.PassAfter != 0 || p.AnswerIn != 0), at,
			"passAfter and answerIn need a probe: readiness, startup or liveness"),
		refuseIf(p.ExitAfter == nil && p.ExitCode != 0, at.Child("exitCode"), "needs exitAfter"),
	)
	if p.PassAfter != Never {
		errs = append(errs, validateWait(at.Child("passAfter"), Duration(p.PassAfter), maxRunWait)...)
	}
	if p.ExitAfter != nil {
		errs = append(errs, validateWait(at.Child("exitAfter"), *p.ExitAfter, maxRunWait)...)
	}
	return errs
}
