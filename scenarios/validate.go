package scenarios

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The limits on a run.
const (
	maxRounds  = 1000
	maxNodes   = 250
	maxRunWait = Duration(24 * time.Hour)
)

// validate checks a scenario that has been defaulted and expanded.
func (s *Scenario) validate() field.ErrorList {
	return slices.Concat(
		s.validateRun(), s.Cluster.validate(field.NewPath("cluster")), s.validateSymptom(),
		s.validateBatches(), s.validateOperator(), s.validateSteps(),
		validateFiles(s.Images, field.NewPath("images")), validateFiles(s.Manifests, field.NewPath("manifests")),
		validateWait(s.LaunchJitter, field.NewPath("launchJitter")),
	)
}

// validateRun checks what setRunDefaults covers, and the scenario's heading.
func (s *Scenario) validateRun() field.ErrorList {
	errs := validateName(s.Name, field.NewPath("name"))
	switch at := field.NewPath("apiVersion"); s.APIVersion {
	case APIVersion:
	case "":
		errs = append(errs, field.Required(at, "start the file with `apiVersion: "+APIVersion+"`"))
	default:
		errs = append(errs, field.Invalid(at, s.APIVersion, "this release of podstall reads "+APIVersion))
	}
	if !isOneLine(s.Description) {
		errs = append(errs, field.Forbidden(field.NewPath("description"), "must be one line, without control characters"))
	}
	if s.Source != "" && !isWebAddress(s.Source) {
		errs = append(errs, field.Invalid(field.NewPath("source"), s.Source, "must be an http or https address"))
	}
	errs = append(errs, validateBetween(s.Trials, 1, maxRounds, field.NewPath("trials"))...)
	if s.MaxTrials != 0 {
		errs = append(errs, validateBetween(s.MaxTrials, min(s.Trials, maxRounds), maxRounds, field.NewPath("maxTrials"))...)
	}
	if s.Timeout <= 0 || s.Timeout > maxRunWait {
		errs = append(errs, field.Invalid(field.NewPath("timeout"), s.Timeout, "must be more than 0 and at most "+maxRunWait.String()))
	}
	if s.Gate != nil {
		errs = append(errs, s.Gate.validate(field.NewPath("gate"))...)
	}
	return errs
}

func (g *Gate) validate(at *field.Path) field.ErrorList {
	errs := slices.Concat(
		validateEnum(g.Metric, at.Child("metric")), validateEnum(g.Stat, at.Child("stat")),
		validateWait(g.MinDelta, at.Child("minDelta")), validateWait(g.Max, at.Child("max")),
	)
	if g.MaxRatio <= 0 {
		errs = append(errs, field.Invalid(at.Child("maxRatio"), g.MaxRatio, "must be more than 0; 1.2 allows a slowdown of 20%"))
	}
	return errs
}

func (s *Scenario) validateSymptom() field.ErrorList {
	var errs field.ErrorList
	if s.Expect != "" {
		errs = validateEnum(s.Expect, field.NewPath("expect"))
	}
	y, at := s.Symptom, field.NewPath("symptom")
	if y == nil {
		if s.Expect != "" {
			errs = append(errs, field.Forbidden(field.NewPath("expect"), "needs a symptom, such as `symptom: {notReadyAfter: 2m}`"))
		}
		return errs
	}
	errs = slices.Concat(errs,
		validateWait(y.NotReadyAfter, at.Child("notReadyAfter")), validateWait(y.NotDeletedAfter, at.Child("notDeletedAfter")))
	switch timed := y.NotReadyAfter != 0 || y.NotDeletedAfter != 0; {
	case !timed && y.Log == "":
		errs = append(errs, field.Forbidden(at, "needs notReadyAfter, notDeletedAfter or log"))
	case timed && y.Pods < 1:
		errs = append(errs, field.Invalid(at.Child("pods"), y.Pods, "must be at least 1"))
	}
	var names []string
	pods, replaced := 0, len(s.Steps) > 0
	for _, b := range s.Batches {
		names = append(names, b.Name)
		if y.Batch == "" || y.Batch == b.Name {
			pods += b.Pods
			replaced = replaced || b.Churn != nil || b.Selector != ""
		}
	}
	switch {
	case y.Batch != "" && !slices.Contains(names, y.Batch):
		errs = append(errs, field.Invalid(at.Child("batch"), y.Batch, "no batch has this name; "+didYouMean(y.Batch, names)))
	case pods > 0 && y.Pods > pods && !replaced:
		errs = append(errs, field.Invalid(at.Child("pods"), y.Pods, fmt.Sprintf("could never match, as there are only %d", pods)))
	}
	if !isOneLine(y.Log) {
		errs = append(errs, field.Forbidden(at.Child("log"), "must be one line, without control characters"))
	}
	return errs
}

func isWebAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" &&
		isOneLine(address) && !strings.ContainsAny(address, ` <>"`)
}

func validateName(name string, at *field.Path) field.ErrorList {
	switch {
	case name == "":
		return field.ErrorList{field.Required(at, "")}
	case !namePattern.MatchString(name):
		return field.ErrorList{field.Invalid(at, name, "must start with a letter or digit, hold only those and ._+-, and have at most 63 characters")}
	}
	return nil
}

func validateFiles(files []string, at *field.Path) field.ErrorList {
	var errs field.ErrorList
	for i, file := range files {
		if file == "" || file[0] == '-' || !isOneLine(file) {
			errs = append(errs, field.Invalid(at.Index(i), file, "must be the path of a file"))
		}
	}
	return errs
}

func validateBetween(value, low, high int, at *field.Path) field.ErrorList {
	if value < low || value > high {
		return field.ErrorList{field.Invalid(at, value, fmt.Sprintf("must be from %d to %d", low, high))}
	}
	return nil
}

func validateWait(d Duration, at *field.Path) field.ErrorList {
	if d < 0 || d > maxRunWait {
		return field.ErrorList{field.Invalid(at, d, "must be from 0 to "+maxRunWait.String())}
	}
	return nil
}

func validateEnum[T interface {
	~string
	enum
}](value T, at *field.Path) field.ErrorList {
	if !slices.Contains(value.choices(), string(value)) {
		return field.ErrorList{field.Invalid(at, value, didYouMean(string(value), value.choices()))}
	}
	return nil
}
