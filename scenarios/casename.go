package scenarios

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/podstall/podstall/internal/fields"
)

const (
	maxLabelLength    = 40
	maxCaseNameLength = 190
)

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._+-]+`)

// label names the i-th value of an axis: 1.21.2 if it is the only axis of
// versions, and otherwise like kubeAPIQPS=50.
func (m Matrix) label(p valuePath, value json.RawMessage, i int) string {
	text := string(value)
	var unquoted string
	switch {
	case fields.IsNull(value):
		text = "default"
	case json.Unmarshal(value, &unquoted) == nil:
		text = unquoted
	}
	if fields.Is[Version](p.leaf) {
		text = Version(text).label()
		if m.versionAxes() == 1 {
			return text
		}
	} else if text == "" || len(text) > maxLabelLength || unsafeInName.MatchString(text) {
		text = "value" + strconv.Itoa(i+1)
	}
	return unsafeInName.ReplaceAllString(m.shortPath(p), "") + "=" + text
}

func (m Matrix) versionAxes() int {
	count := 0
	for _, axis := range m {
		if p, err := parsePath(axis.Path); err == nil && fields.Is[Version](p.leaf) && len(axis.Values) > 1 {
			count++
		}
	}
	return count
}

// shortPath returns the shortest end of p that is clear, and differs from the other axes.
func (m Matrix) shortPath(p valuePath) string {
	full := p.String()
	for i := len(p.segments) - 1; i > 0; i-- {
		short := valuePath{segments: p.segments[i:]}.String()
		vague := slices.Contains([]string{"count", "kind", "size", "mount", "sharing", "shared", "after", "at"}, short)
		endsAlike := func(a Axis) bool { return a.Path != full && strings.HasSuffix(a.Path, "."+short) }
		if !vague && !slices.ContainsFunc(m, endsAlike) {
			return short
		}
	}
	return full
}

// caseName joins the labels. A repeated name gets a number, so that a version can be compared with itself.
func caseName(labels []string, s *Scenario, earlier []Case) string {
	base := strings.TrimLeft(strings.Join(labels, ","), "._+,=-")
	if base == "" {
		base = s.Cluster.KubeletVersion().label()
	}
	base = base[:min(len(base), maxCaseNameLength)]
	name := base
	for n := 2; slices.ContainsFunc(earlier, func(c Case) bool { return c.Name == name }); n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	return name
}
