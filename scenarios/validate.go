package scenarios

import (
	"fmt"
	"net/url"
	"slices"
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
	return slices.Concat(
		s.validateRun(), s.Cluster.validate(field.NewPath("cluster")), s.validateSymptom(),
		s.validateBatches(checked), s.validateOperator(),
		validateList(field.NewPath("steps"), s.Steps, maxSteps, s.validateStep),
		validateList(field.NewPath("faults"), s.Faults, maxFaults, s.validateFault),
		s.validateGateBatches(),
		validateFiles(s.Images, field.NewPath("images")), validateFiles(s.Manifests, field.NewPath("manifests")),
		validateWait(field.NewPath("launchJitter"), s.LaunchJitter, maxRunWait),
	)
}

// validateRun checks what setRunDefaults covers, and the scenario's heading.
func (s *Scenario) validateRun() field.ErrorList {
	at := field.NewPath
	errs := slices.Concat(
		validateName(s.Name, at("name")),
		refuseIf(s.APIVersion == "", at("apiVersion"), "is required: start the file with `apiVersion: "+APIVersion+"`"),
		invalidIf(s.APIVersion != "" && s.APIVersion != APIVersion, at("apiVersion"), s.APIVersion,
			"this release of podstall reads "+APIVersion),
		validateOneLine(at("description"), s.Description),
		invalidIf(s.Source != "" && !isWebAddress(s.Source), at("source"), s.Source,
			"must be an http or https address"),
		validateCount(at("trials"), s.Trials, 1, maxRounds),
		invalidIf(s.Timeout <= 0 || s.Timeout > maxRunWait, at("timeout"), s.Timeout,
			"must be more than 0 and at most "+maxRunWait.String()),
	)
	if s.MaxTrials != 0 {
		errs = append(errs, validateCount(at("maxTrials"), s.MaxTrials, min(s.Trials, maxRounds), maxRounds)...)
	}
	return append(errs, s.validateGates()...)
}

func isWebAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" &&
		document.IsOneLine(address) && !strings.ContainsAny(address, ` <>"`)
}

func validateName(name string, at *field.Path) field.ErrorList {
	if name == "" {
		return field.ErrorList{field.Required(at, "")}
	}
	return invalidIf(!namePattern.MatchString(name), at, name,
		"must start with a letter or digit, hold only those and ._+-, and have at most 63 characters")
}

func validateList[T any](at *field.Path, items []T, most int, validate func(*field.Path, T) field.ErrorList) field.ErrorList {
	if len(items) > most {
		return field.ErrorList{field.TooMany(at, len(items), most)}
	}
	var errs field.ErrorList
	for i, item := range items {
		errs = append(errs, validate(at.Index(i), item)...)
	}
	return errs
}

func validateFiles(files []string, at *field.Path) field.ErrorList {
	var errs field.ErrorList
	for i, file := range files {
		if file == "" || file[0] == '-' || !document.IsOneLine(file) {
			errs = append(errs, field.Invalid(at.Index(i), file, "must be the path of a file"))
		}
	}
	return errs
}

func validateCount(at *field.Path, n, least, most int) field.ErrorList {
	return invalidIf(n < least || n > most, at, n, fmt.Sprintf("must be from %d to %d", least, most))
}

func validateWait(at *field.Path, d, most Duration) field.ErrorList {
	return invalidIf(d < 0 || d > most, at, d, "must be from 0 to "+most.String())
}

func validateOneLine(at *field.Path, text string) field.ErrorList {
	return refuseIf(!document.IsOneLine(text), at, "must be one line, without control characters")
}

// validateChoice allows a value that was left out.
func validateChoice[T interface {
	~string
	enum
}](at *field.Path, value T) field.ErrorList {
	return validateAmong(at, string(value), value.Choices())
}

func validateAmong(at *field.Path, value string, choices []string) field.ErrorList {
	if value != "" && !slices.Contains(choices, value) {
		return field.ErrorList{field.Invalid(at, value, words.Suggest(value, choices))}
	}
	return nil
}

func refuseIf(wrong bool, at *field.Path, why string) field.ErrorList {
	if wrong {
		return field.ErrorList{field.Forbidden(at, why)}
	}
	return nil
}

// invalidIf is like refuseIf, and also quotes the value.
func invalidIf[T any](wrong bool, at *field.Path, value T, why string) field.ErrorList {
	if wrong {
		return field.ErrorList{field.Invalid(at, value, why)}
	}
	return nil
}

// referredBatch finds the batch that the field at a path names. It is nil for no name.
func (s *Scenario) referredBatch(at *field.Path, name string) (*Batch, field.ErrorList) {
	if name == "" {
		return nil, nil
	}
	names := make([]string, len(s.Batches))
	for i := range s.Batches {
		if names[i] = s.Batches[i].Name; names[i] == name {
			return &s.Batches[i], nil
		}
	}
	return nil, field.ErrorList{field.Invalid(at, name, "no batch has this name; "+words.Suggest(name, names))}
}
