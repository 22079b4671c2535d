package scenarios

import (
	"net/url"
	"strings"

	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios/internal/document"
)

// validate checks a scenario that has its defaults, and no matrix or variants.
func (s *Scenario) validate(at place, checked checkedBatches) {
	s.validateRun(at)
	s.Cluster.validate(at.child("cluster"))
	s.validateSymptom(at)
	s.validateBatches(at.child("batches"), checked)
	s.validateOperator(at.child("operator"))
	validateList(at.child("steps"), s.Steps, maxSteps, s.validateStep)
	validateList(at.child("faults"), s.Faults, maxFaults, s.validateFault)
	// This is not part of validateRun, because variants can change the batches.
	s.validateGates(at, func(at place, g Gate) { s.referredBatch(at.child("batch"), g.Batch) })
	validateFiles(at.child("images"), s.Images...)
	validateFiles(at.child("manifests"), s.Manifests...)
	at.child("launchJitter").wait(s.LaunchJitter, maxRunWait)
}

// validateRun checks the fields that are the same for the whole run.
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
	if !at.requiredIf(name == "", "give a short name, such as slow-start") {
		at.invalidIf(!namePattern.MatchString(name), name,
			"must start with a letter or digit, and have at most 63 letters, digits and ._+- characters")
	}
}

func validateFiles(at place, files ...string) {
	for i, f := range files {
		at.index(i).invalidIf(f == "" || f[0] == '-' || !document.IsOneLine(f), f, "must be the path of a file")
	}
}

// referredBatch returns the batch that a field names, or nil if the name is empty or wrong.
func (s *Scenario) referredBatch(at place, name string) *Batch {
	if name == "" {
		return nil
	}
	b := s.Batch(name)
	if b == nil {
		var names []string
		for _, other := range s.Batches {
			names = append(names, other.Name)
		}
		at.invalidIf(true, name, "no batch has this name; %s", words.Suggest(name, names))
	}
	return b
}
