package diagnose

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// span writes a duration with as many digits as a reader can use.
func span(s float64) string {
	switch {
	case s < 0.00095:
		return "under 1 ms"
	case s < 0.9995:
		return fmt.Sprintf("%.0f ms", s*1000)
	case s < 9.95:
		return fmt.Sprintf("%.1f s", s)
	case s < 600:
		return fmt.Sprintf("%.0f s", s)
	case s < 3*3600:
		return fmt.Sprintf("%.0f minutes", s/60)
	}
	return fmt.Sprintf("%.1f hours", s/3600)
}

// atLeast is span for a lower bound, which must not be rounded up.
func atLeast(s float64) string {
	if s >= 600 {
		s = math.Floor(s/60) * 60
	}
	return "at least " + span(s)
}

func exactly(s float64) string { return (time.Duration(s) * time.Second).String() }

// whole writes a count with thousands separators.
func whole[N int | float64](n N) string {
	s := strconv.FormatFloat(math.Round(float64(n)), 'f', 0, 64)
	for i := len(s) - 3; i > 0 && isDigit(s[i-1]); i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// some writes a count and its noun.
func some[N int | float64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return whole(n) + " " + noun
}

// namedAtMost is how many things a sentence names before it counts the rest.
const namedAtMost = 3

// series joins the first few of total things as "a, b and c".
func series(first []string, total int) string {
	first = first[:min(len(first), namedAtMost):min(len(first), namedAtMost)]
	if total > len(first) {
		first = append(first, whole(total-len(first))+" more")
	}
	if len(first) < 2 {
		return strings.Join(first, "")
	}
	return strings.Join(first[:len(first)-1], ", ") + " and " + first[len(first)-1]
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
