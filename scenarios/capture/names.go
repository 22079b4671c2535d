package capture

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/podstall/podstall/internal/words"
)

// An Origin says which of the user's workloads a batch stands for.
type Origin struct {
	Batch string
	// Workloads reads like "Deployment shop/web".
	Workloads string
}

// maxKeptName leaves room for a number within the limit on a batch's name.
const maxKeptName = 35

var notInName = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]+`)

// name names the batches after their kinds, or with KeepNames after their owners.
func (in *Input) name(batches []*batch) []Origin {
	origins := make([]Origin, len(batches))
	taken, numbers := map[string]bool{}, map[string]int{}
	for i, b := range batches {
		stem := ""
		if in.KeepNames {
			stem = strings.TrimLeft(notInName.ReplaceAllString(strings.ToLower(b.members[0].owner.name), "-"), "-")
			stem = strings.TrimRight(stem[:min(len(stem), maxKeptName)], "-")
		}
		b.Name, stem = stem, cmp.Or(stem, strings.ToLower(string(b.Kind)))
		for b.Name == "" || taken[b.Name] {
			numbers[stem]++
			b.Name = fmt.Sprint(stem, numbers[stem])
		}
		taken[b.Name] = true

		var owners []string
		for _, pods := range partition(b.members, func(p *pod) objectKey { return p.owner }) {
			owners = append(owners, pods[0].owner.String())
		}
		origins[i] = Origin{b.Name, words.Some(owners, len(owners))}
	}
	return origins
}

func (k objectKey) String() string {
	if strings.HasPrefix(k.name, unnamed) {
		return fmt.Sprintf("an unnamed %s in %s", k.kind, k.namespace)
	}
	return fmt.Sprintf("%s %s/%s", k.kind, k.namespace, k.name)
}
