// Package starter turns a finding into a scenario that repeats its cause.
package starter

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/rules/starters"
	"github.com/podstall/podstall/scenarios"
)

// Prefix begins the name of a starter on the command line: cause:image-pull.
const Prefix = "cause:"

// builtinLine stands for the whole text of a built-in scenario.
var builtinLine = regexp.MustCompile(`(?m)^builtin: (\S+)\n`)

// Read is scenarios.Read for a name that may also be a starter's.
func Read(name string) ([]byte, error) {
	cause, isStarter := strings.CutPrefix(name, Prefix)
	if !isStarter {
		return scenarios.Read(name)
	}
	text, err := starters.Files.ReadFile(cause + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("no scenario repeats the cause %q; `podstall diagnose` prints a command if one does", cause)
	}
	if line := builtinLine.FindSubmatch(text); line != nil {
		builtin, err := scenarios.Read(string(line[1]))
		return builtinLine.ReplaceAllLiteral(text, builtin), err
	}
	return text, nil
}

// Load is scenarios.Load for a name that may also be a starter's.
func Load(name string, overrides ...scenarios.Override) (*scenarios.Plan, error) {
	text, err := Read(name)
	if err != nil {
		return nil, err
	}
	return scenarios.Parse(name, text, overrides...)
}

// Command returns the command that repeats a cause, or "" if it has no starter.
func Command(cause finding.Cause) string {
	text, err := starters.Files.ReadFile(string(cause) + ".yaml")
	if err != nil {
		return ""
	}
	if line := builtinLine.FindSubmatch(text); line != nil {
		return "podstall run " + string(line[1])
	}
	name := Prefix + string(cause)
	if plan, err := Load(name); err == nil && len(plan.HostAccess()) > 0 {
		name += " --allow-host-access"
	}
	return "podstall run " + name
}
