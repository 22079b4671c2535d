package scenarios

import (
	"net/url"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios/internal/document"
)

// The limits on a run.
const (
	maxRounds     = 1000
	maxNodes      = 250
	maxAPIServers = 5
	maxRunWait    = Duration(24 * time.Hour)
)

// validate checks a scenario that has been defaulted and expanded.
func (s *Scenario) validate(checked checkedBatches) field.ErrorList {
	return mistakes(func(at place) {
		s.validateRun(at)
		s.Cluster.validate(at.child("cluster"))
		s.validateSymptom(at)
		s.validateBatches(at.child("batches"), checked)
		s.validateOperator(at.child("operator"))
		validateList(at.child("steps"), s.Steps, maxSteps, s.validateStep)
		validateList(at.child("faults"), s.Faults, maxFaults, s.validateFault)
		// This is no part of validateRun, as variants can change the batches.
		s.validateGates(at, func(at place, g Gate) { s.referredBatch(at.child("batch"), g.Batch) })
		validateFiles(at.child("images"), s.Images...)
		validateFiles(at.child("manifests"), s.Manifests...)
		at.child("launchJitter").wait(s.LaunchJitter, maxRunWait)
	})
}

// validateRun checks what setRunDefaults covers, and the scenario's heading.
func (s *Scenario) validateRun(at place) {
	validateName(at.child("name"), s.Name)
	version := at.child("apiVersion")
	if !version.refuseIf(s.APIVersion == "", "is required: start the file with `apiVersion: %s`", APIVersion) {
		version.invalidIf(s.APIVersion != APIVersion, s.APIVersion, "this release of podstall reads %s", APIVersion)
	}
	at.child("description").oneLine(s.Description)
	at.child("source").invalidIf(s.Source != "" && !isURL(s.Source), s.Source, "must be an http or https address")
	at.child("trials").count(s.Trials, 1, maxRounds)
	at.child("timeout").invalidIf(s.Timeout <= 0 || s.Timeout > maxRunWait, s.Timeout,
		"must be more than 0 and at most %s", maxRunWait)
	if s.MaxTrials != 0 {
		at.child("maxTrials").count(s.MaxTrials, min(s.Trials, maxRounds), maxRounds)
	}
	s.validateGates(at, validateGate)
}

func isURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" &&
		document.IsOneLine(address) && !strings.ContainsAny(address, ` <>"`)
}

func validateName(at place, name string) {
	if !at.requiredIf(name == "", "") {
		at.invalidIf(!namePattern.MatchString(name), name,
			"must start with a letter or digit, hold only those and ._+-, and have at most 63 characters")
	}
}

func validateFiles(at place, files ...string) {
	for i, f := range files {
		at.index(i).invalidIf(f == "" || f[0] == '-' || !document.IsOneLine(f), f, "must be the path of a file")
	}
}

// referredBatch finds the batch that a field names. It is nil for no name, or a wrong one.
func (s *Scenario) referredBatch(at place, name string) *Batch {
	if name == "" {
		return nil
	}
	names := make([]string, len(s.Batches))
	for i := range s.Batches {
		if names[i] = s.Batches[i].Name; names[i] == name {
			return &s.Batches[i]
		}
	}
	at.add(field.Invalid(at.path, name, "no batch has this name; "+words.Suggest(name, names)))
	return nil
}
