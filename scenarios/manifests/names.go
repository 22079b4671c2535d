package manifests

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/scenarios"
)

// NamesOf returns a function that reports whether a name belongs to one of a batch's pods,
// secrets, ConfigMaps, claims, volumes or images.
func (b *Builder) NamesOf(batch *scenarios.Batch) func(name string) bool {
	// Controllers draw their suffixes and hashes from these characters.
	const number, random = `-\d+`, `-[bcdfghjklmnpqrstvwxz2456789]{5,10}`
	const job = `(--1)?` + random // Some patches of 1.22 add the index -1.
	unit := batch.Name
	if batch.Separate() {
		unit += number
	}
	pod := unit + map[scenarios.Kind]string{
		scenarios.KindStaticPod: "-node" + number, scenarios.KindStatefulSet: number,
		scenarios.KindJob: job, scenarios.KindCronJob: number + job, scenarios.KindDeployment: random + random,
	}[batch.Kind]
	// An image's registry has a port, and a batch's name has nothing that needs quoting.
	podOrImage := regexp.MustCompile(`^(` + pod + `|([^/]+:\d+/)?` + batch.Name + `/.+)$`)
	objects := sets.New[string]()
	for _, kind := range scenarios.ObjectKind("").Choices() {
		for _, object := range b.Referred(batch, scenarios.Step{Of: scenarios.ObjectKind(kind)}) {
			objects.Insert(object.Name)
		}
	}
	return func(name string) bool {
		// A volume's name is its claim's, after the namespace and a dot.
		return podOrImage.MatchString(name) || objects.Has(name[strings.Index(name, ".")+1:])
	}
}
