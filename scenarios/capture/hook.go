package capture

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A hook is a place in Helm's order of install. The zero value is the release's
// ordinary objects.
type hook struct {
	// phase is -1 before those objects, and 1 after.
	phase  int
	weight int
	name   string
}

// hookOf reports false for a hook that only a test, rollback or delete runs.
func hookOf(name string, annotations map[string]string) (h hook, installed bool) {
	events := strings.Fields(strings.ReplaceAll(strings.ToLower(annotations["helm.sh/hook"]), ",", " "))
	if len(events) == 0 {
		return hook{}, true
	}
	h.name = name
	// Helm too takes a weight that it cannot read as 0.
	if weight, err := strconv.Atoi(annotations["helm.sh/hook-weight"]); err == nil {
		h.weight = weight
	}
	for _, operation := range []string{"install", "upgrade"} {
		switch {
		case slices.Contains(events, "pre-"+operation):
			h.phase = -1
			return h, true
		case slices.Contains(events, "post-"+operation):
			h.phase = 1
			return h, true
		}
	}
	return h, false
}

func (h hook) compare(other hook) int {
	return cmp.Or(cmp.Compare(h.phase, other.phase), cmp.Compare(h.weight, other.weight),
		cmp.Compare(h.name, other.name))
}
