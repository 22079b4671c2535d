package release

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podstall/podstall/internal/words"
)

// Ranges are ranges of Kubernetes releases.
type Ranges []Range

// A Range is written 1.21.0-1.21.4, 1.22, -1.26 or 1.35-. It includes its ends,
// and an end without a patch number stands for all of its patches.
type Range struct{ from, to *version.Version }

// UnmarshalYAML reads a range.
func (r *Range) UnmarshalYAML(n *yaml.Node) error {
	from, to, isRange := strings.Cut(n.Value, "-")
	if !isRange {
		to = from
	}
	r.from, _ = version.ParseGeneric(from)
	r.to, _ = version.ParseGeneric(to)
	if from+to == "" || from != "" && r.from == nil || to != "" && r.to == nil {
		const examples = `"1.21.0-1.21.4", "1.22", "-1.26" or "1.35-"`
		return fmt.Errorf("line %d: %q is no range of releases; write %s", n.Line, n.Value, examples)
	}
	return nil
}

// Include reports whether a release, such as v1.21.2-eks-1, is in any range. One
// without a patch number is if any of its patches is.
func (rs Ranges) Include(release string) bool {
	v, err := version.ParseGeneric(release)
	if err != nil {
		return false
	}
	compare := func(end *version.Version) int {
		a, b := v.Components(), end.Components()
		n := min(len(a), len(b))
		return slices.Compare(a[:n], b[:n])
	}
	return slices.ContainsFunc(rs, func(r Range) bool {
		return (r.from == nil || compare(r.from) >= 0) && (r.to == nil || compare(r.to) <= 0)
	})
}

// Allow is Include for a condition, which no ranges or no release leave open.
func (rs Ranges) Allow(release string) bool {
	return len(rs) == 0 || release == "" || rs.Include(release)
}

func (rs Ranges) String() string {
	var parts []string
	for _, r := range rs {
		switch {
		case r.from == nil:
			parts = append(parts, "up to "+r.to.String())
		case r.to == nil:
			parts = append(parts, r.from.String()+" and later")
		case r.from.String() == r.to.String():
			parts = append(parts, r.from.String())
		default:
			parts = append(parts, r.from.String()+" to "+r.to.String())
		}
	}
	return words.And(parts)
}
