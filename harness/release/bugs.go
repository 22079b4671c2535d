package release

import (
	_ "embed"
	"regexp"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"
)

// A Bug is a public bug of Kubernetes.
type Bug struct {
	Title string `yaml:"title"`
	// Link is the address of its issue or pull request, and identifies it.
	Link string `yaml:"link"`
	// Releases are those that have the bug.
	Releases Ranges `yaml:"releases"`
	// Scenario is the built-in scenario that repeats it, if there is one.
	Scenario string `yaml:"scenario"`
	// Violates lists the violations that it causes, each as INVARIANT/CLAUSE.
	Violates []string `yaml:"violates"`
	// With is what a scenario needs to provoke it: for each pattern, a trait that fits.
	With []*regexp.Regexp `yaml:"with"`
}

// Fits reports whether a scenario with these traits has what the bug needs.
func (b Bug) Fits(traits []string) bool {
	lacks := func(p *regexp.Regexp) bool { return !slices.ContainsFunc(traits, p.MatchString) }
	return !slices.ContainsFunc(b.With, lacks)
}

//go:embed bugs.yaml
var bugsFile []byte

var bugs = sync.OnceValue(func() (all []Bug) {
	if err := yaml.Unmarshal(bugsFile, &all); err != nil {
		panic("bugs.yaml: " + err.Error()) // The file is compiled in, and a test reads it.
	}
	return all
})

// Bugs returns the bugs that podstall knows.
func Bugs() []Bug { return slices.Clone(bugs()) }

// BugAt returns the known bug that has a link.
func BugAt(link string) (Bug, bool) {
	for _, b := range bugs() {
		if b.Link == link {
			return b, true
		}
	}
	return Bug{}, false
}
