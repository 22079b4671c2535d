package starter

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/scenarios"
)

// Scenario returns a scenario for the first finding or, if that has no starter, for the first
// known bug. Of the input it holds only releases and counts.
func Scenario(findings []finding.Finding, leads []finding.Lead) ([]byte, error) {
	var first finding.Finding
	if len(findings) > 0 {
		first = findings[0]
	}
	builtins := scenarios.Builtins()
	lead := slices.IndexFunc(leads, func(l finding.Lead) bool { return slices.Contains(builtins, l.Scenario) })
	switch {
	case Command(first.Cause) != "":
		return fit(Prefix+string(first.Cause), "the cause "+string(first.Cause), first.Shape)
	case lead >= 0:
		first.Shape.Kubernetes = leads[lead].Version
		return fit(leads[lead].Scenario, "the known bug that `source` links to", first.Shape)
	case len(findings) == 0:
		return nil, errors.New("there is no finding to repeat")
	}
	return nil, fmt.Errorf("no scenario repeats the first finding, %s; `podstall capture` makes one from your pods",
		first.Cause)
}

// A draft is a scenario's text, which is edited as text to keep its comments.
type draft struct {
	text        string
	assumptions []string
}

func (d *draft) assume(format string, args ...any) {
	d.assumptions = append(d.assumptions, "# - "+fmt.Sprintf(format, args...)+"\n")
}

// fit gives a scenario the releases and counts of an input, as far as it can take them.
func fit(name, subject string, shape finding.Shape) ([]byte, error) {
	text, readErr := Read(name)
	plan, err := Load(name)
	if err = cmp.Or(readErr, err); err != nil {
		return nil, err
	}
	d := draft{text: string(text)}
	d.assume("The diagnosis is right. A run shows what follows from the cause, not that your cluster has it.")
	if len(plan.Scenario.Faults) > 0 {
		d.assume("The `faults` below are injected.")
	} else if !strings.HasPrefix(name, Prefix) { // A starter says this itself.
		d.assume("No fault is injected.")
	}
	d.setReleases(plan, shape)
	if shape.Nodes > 1 {
		d.assume("The input's pods are on %d nodes. This has only as many nodes as the cause needs.", shape.Nodes)
	}
	d.setCount("pods", shape.Pods)
	d.setCount("secrets", shape.Secrets)
	d.setCount("claims", shape.Claims)
	const head = "# `podstall diagnose` wrote this scenario for %s.\n# Its assumptions:\n%s\n%s"
	return fmt.Appendf(nil, head, subject, strings.Join(d.assumptions, ""), d.text), nil
}

// setCount changes a number that has a comment such as "The input's pods, from 1 to 5."
func (d *draft) setCount(noun string, count int) {
	marked := regexp.MustCompile(`\d+( # The input's ` + noun + `, from (\d+) to (\d+)\.)`)
	if m := marked.FindStringSubmatch(d.text); count > 0 && m != nil {
		least, _ := strconv.Atoi(m[2]) // The pattern admits only digits.
		most, _ := strconv.Atoi(m[3])
		used := min(max(count, least), most)
		d.text = marked.ReplaceAllString(d.text, strconv.Itoa(used)+"${1}")
		if used != count {
			d.assume("The input's number of %s is %d. This has %d, to show the symptom on a small machine.", noun, count, used)
		}
	} else if count > 0 {
		d.assume("The input's number of %s, %d, is not used.", noun, count)
	}
}

// setReleases puts the input's release in place of the one that shows the symptom.
func (d *draft) setReleases(plan *scenarios.Plan, shape finding.Shape) {
	kubernetes, containerd := numbers(shape.Kubernetes), numbers(shape.Containerd)
	bug, isBug := release.BugAt(plan.Scenario.Source)
	affected := slices.IndexFunc(plan.Cases, func(c scenarios.Case) bool {
		return bug.Releases.Include(string(c.Scenario.Cluster.Kubernetes))
	})
	minor, pinned := release.TraitsOf(kubernetes).Minor, strings.Contains(d.text, "kubernetes: ")
	switch {
	case kubernetes == "":
		d.assume("The input names no release of Kubernetes, so the scenario chooses one.")
	case minor < release.OldestMinor || minor > release.NewestMinor:
		d.assume("Kubernetes %s is replaced, as podstall has been run only with 1.%d to 1.%d.",
			kubernetes, release.OldestMinor, release.NewestMinor)
	// A release without a patch number means the newest patch, which may have the fix.
	case isBug && (!bug.Releases.Include(kubernetes) || strings.Count(kubernetes, ".") < 2), pinned && affected < 0:
		d.assume("Kubernetes %s is replaced by a release that is known to show the symptom.", kubernetes)
	default:
		d.assume("Kubernetes %s may not be available. If the run says so, use the nearest release.", kubernetes)
		if pinned {
			old := regexp.QuoteMeta(string(plan.Cases[affected].Scenario.Cluster.Kubernetes))
			d.text = regexp.MustCompile(`(?m)^([^#\n]*)\b`+old+`\b`).ReplaceAllString(d.text, "${1}"+kubernetes)
			break
		}
		// Of older containerds, only three builds are available.
		if containerd != "" && minor >= 23 && version.MustParse(containerd).AtLeast(version.MajorMinor(1, 7)) {
			d.assume("containerd %s may not be available. If the run says so, delete its line.", containerd)
			d.setCluster("containerd", containerd)
			containerd = ""
		}
		d.setCluster("kubernetes", kubernetes)
	}
	if containerd != "" {
		d.assume("The input's containerd %s is replaced by podstall's default.", containerd)
	}
}

func (d *draft) setCluster(key, value string) {
	if !strings.Contains(d.text, "\ncluster:\n") {
		d.text = strings.Replace(d.text, "\nbatches:\n", "\ncluster:\nbatches:\n", 1)
	}
	d.text = strings.Replace(d.text, "\ncluster:\n", "\ncluster:\n  "+key+": "+value+"\n", 1)
}

// numbers returns the 1.21.2 of v1.21.2-vendor.7, whose suffix may be private. It is "" for no release.
func numbers(text string) string {
	return regexp.MustCompile(`^[12]\.(0|[1-9]\d?)(\.(0|[1-9]\d?))?\b`).FindString(strings.TrimPrefix(text, "v"))
}
