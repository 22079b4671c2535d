package quantity

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A Unit says what a quantity's numbers are.
type Unit string

// The units.
const (
	Seconds Unit = "seconds"
	Bytes   Unit = "bytes"
	Count   Unit = "count"
)

// Format writes a value for people, as in "1.25 s", "48 MiB" or "1,200".
func (u Unit) Format(value float64) string {
	switch {
	case value < 0:
		return "-" + u.Format(-value)
	case math.IsInf(value, 1):
		return "∞"
	case u == Bytes:
		scale := min(int(math.Log2(max(value, 1))/10), len(byteUnits)-1)
		if scale == 0 {
			return Count.Format(value) + " B"
		}
		return threeFigures(math.Ldexp(value, -10*scale)) + " " + byteUnits[scale]
	case u == Count:
		// A median of counts may lie between two of them.
		return humanize.CommafWithDigits(math.Round(value*10)/10, 1)
	}
	return threeFigures(value) + " s"
}

var byteUnits = [...]string{"B", "KiB", "MiB", "GiB", "TiB"}

// threeFigures writes a value with about three significant digits.
func threeFigures(value float64) string {
	switch {
	case value >= 99.95:
		return strconv.FormatFloat(value, 'f', 0, 64)
	case value >= 9.995:
		return strconv.FormatFloat(value, 'f', 1, 64)
	}
	return strconv.FormatFloat(value, 'f', 2, 64)
}

var (
	decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)$`)
	// Spaces may go only beside a unit, so that "1 30s" is not read as 130s.
	spaceByUnit = regexp.MustCompile(`(?: +([a-z]+) *|([a-z]+) +)`)
	// The suffix m is refused: it means minutes in podstall and thousandths in Kubernetes.
	size = regexp.MustCompile(`^(\d+\.?\d*|\.\d+) ?(B|[kKMGT]i?B?)?$`)
)

// ParseDuration reads 90s or 1m30s, or a number of seconds.
func ParseDuration(text string) (time.Duration, error) {
	written := strings.ToLower(strings.TrimSpace(text))
	if decimal.MatchString(written) {
		written += "s"
	}
	d, err := time.ParseDuration(spaceByUnit.ReplaceAllString(written, "$1$2"))
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration; write it like 90, 90s, 500ms or 1m30s", text)
	}
	return d, nil
}

// Parse reads a value as people write it: 30s, 20Mi or 80. A bare number is in
// the unit itself.
func (u Unit) Parse(text string) (float64, error) {
	written := strings.TrimSpace(text)
	switch u {
	case Seconds:
		d, err := ParseDuration(text)
		return d.Seconds(), err
	case Bytes:
		n, err := humanize.ParseBytes(written)
		if err != nil || !size.MatchString(written) {
			return 0, fmt.Errorf("%q is not a size; write it like 4096, 512Ki, 20Mi or 1Gi", text)
		}
		return float64(n), nil
	}
	n, err := strconv.ParseFloat(written, 64)
	if err != nil || !decimal.MatchString(written) {
		return 0, fmt.Errorf("%q is not a count; write a plain number such as 80, without commas or a unit", text)
	}
	return n, nil
}
