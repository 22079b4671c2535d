package compare

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/podstall/podstall/scenarios"
)

// maxSeconds, about 116 days, tells a wait from a timestamp.
const maxSeconds = 1e7

var (
	// In these, the mark that parts thousands is certain.
	groupedWithPoint = regexp.MustCompile(`^\d{1,3}(,\d{3})+\.\d+$`)
	groupedWithComma = regexp.MustCompile(`^\d{1,3}(\.\d{3})+,\d+$`)
	groupedWithSpace = regexp.MustCompile(`^\d{1,3}([ '\x{a0}\x{202f}]\d{3})+([.,]\d+)?$`)
	// 1,234 is about one second in half the world, and 20 minutes in the other.
	eitherWay = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
)

// A timeColumn reads times, and remembers enough to tell afterwards whether
// their decimal marks could have been misread.
type timeColumn struct {
	unit float64
	// These hold the first cell of each kind, with its line.
	point, comma, doubtful string
	blanks                 int
}

func (c *timeColumn) parse(cell string, line int) (Range, error) {
	switch strings.ToLower(cell) {
	case "", "-", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "+inf", "never", "timeout":
		c.blanks++
		return atLeast(0), nil
	}
	text := strings.TrimSpace(strings.TrimLeft(cell, ">=≥"))
	unfinished := strings.HasPrefix(cell, ">") || strings.HasPrefix(cell, "≥")
	text = c.withPoint(text, line)

	value, err := strconv.ParseFloat(text, 64)
	value *= c.unit
	if err != nil || strings.ContainsAny(text, "xX_") {
		var d scenarios.Duration
		if err := d.UnmarshalText([]byte(text)); err != nil {
			return Range{}, fmt.Errorf("%.40q is not a time; write 12.5, 90s, or >600 for a pod that ran out of time", cell)
		}
		value = d.Seconds()
	}
	if !(value >= 0 && value <= maxSeconds) {
		return Range{}, fmt.Errorf("%.40q cannot be a pod's wait; give the seconds from its creation, or >600 for a pod that ran out of time", cell)
	}
	if unfinished {
		return atLeast(value), nil
	}
	return exactly(value), nil
}

// withPoint rewrites a number with a decimal point and no marks between thousands.
func (c *timeColumn) withPoint(text string, line int) string {
	note := func(first *string) {
		if *first == "" {
			*first = fmt.Sprintf("%.40q on line %d", text, line)
		}
	}
	without := func(marks string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(marks, r) }), "")
	}
	switch {
	case !strings.ContainsAny(text, ", '\u00a0\u202f"):
	case groupedWithPoint.MatchString(text):
		text = without(",")
	case groupedWithComma.MatchString(text):
		text = without(".")
	case groupedWithSpace.MatchString(text):
		text = without(" '\u00a0\u202f")
	}
	switch {
	case strings.Contains(text, "."):
		note(&c.point)
	case !strings.Contains(text, ","):
	case eitherWay.MatchString(text):
		note(&c.doubtful)
	default:
		note(&c.comma)
	}
	return strings.ReplaceAll(text, ",", ".")
}

func (c *timeColumn) check(delimiter rune) error {
	switch comma := cmp.Or(c.comma, c.doubtful); {
	case c.point != "" && comma != "":
		return fmt.Errorf("it has both %s and %s; use one decimal mark, and none between thousands", c.point, comma)
	// Files are parted by semicolons where the comma is the decimal mark.
	case c.doubtful != "" && c.comma == "" && delimiter != ';':
		return fmt.Errorf("the comma of %s may part thousands or decimals; use a decimal point, and no mark between thousands", c.doubtful)
	}
	return nil
}
