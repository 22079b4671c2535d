package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The providers, as --provider names them.
const (
	Local    = "local"
	Kind     = "kind"
	Existing = "existing"
)

// A Need is a part of a scenario that only some providers can carry out. The
// tables of steps, faults and addons each list theirs.
type Need struct {
	// Field is the part's path, such as steps[2].
	Field string
	// To completes "the provider cannot ...".
	To        string
	Providers []string
}

// CheckNeeds refuses what the provider cannot do, and names those that can.
// Of many parts that need the same, it names the first.
func CheckNeeds(provider string, needs []Need) error {
	var errs []error
	said := map[string]bool{}
	for _, n := range needs {
		if !slices.Contains(n.Providers, provider) && !said[n.To] {
			said[n.To] = true
			errs = append(errs, fmt.Errorf("%s: the %s provider cannot %s; use --provider %s",
				n.Field, provider, n.To, strings.Join(n.Providers, " or ")))
		}
	}
	if len(errs) == 0 {
		return nil
	}
	return Refusal{errors.Join(errs...)}
}
