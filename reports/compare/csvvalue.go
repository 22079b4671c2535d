package compare

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
)

// maxSeconds, about 116 days, tells a wait from a timestamp.
const maxSeconds = 1e7

var (
	// In these, it is certain which mark separates thousands.
	groupedWithPoint = regexp.MustCompile(`^\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,})$`)
	groupedWithComma = regexp.MustCompile(`^\d{1,3}((\.\d{3})+,\d+|(\.\d{3}){2,})$`)
	groupedWithSpace = regexp.MustCompile(`^\d{1,3}([ ']\d{3})+([.,]\d+)?$`)
	// 1,234 and 1.234 are about 1 in half the world, and over 1000 in the other.
	eitherWay = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	// A cell is a number and then, perhaps, a unit of its own.
	leadingNumber = regexp.MustCompile(`^[\d.,' ]*\d`)
)

// A valueColumn reads a quantity's values, and remembers enough to tell
// afterwards whether their decimal marks could have been misread.
type valueColumn struct {
	quantity quantity.Quantity
	// at is the column's index in the current header, or -1.
	at int
	// absent is set if any header lacks the column, and err by its first bad cell.
	// They matter only if the quantity is looked at.
	absent, err error
	// scale is the column's unit, in the quantity's.
	scale        float64
	point, comma mark
	// whole is set by a number with no mark, as one below 1000 has where marks separate thousands.
	whole bool
	// small is set by a doubtful number in a unit of which thousands are usual.
	small  bool
	blanks int
}

// A mark holds the first cell, with its line, in which it can only be the
// decimal mark, and the first in which it may separate thousands.
type mark struct{ decimal, doubtful string }

// read returns a cell's value, if it has one. An invalid trial's cells may hold
// anything: they are read only to see whether its pods were stalling.
func (c *valueColumn) read(cell string, line int, invalid bool) (stats.Range, bool) {
	if invalid {
		if isAny(cell, "inf", "+inf", "never", "timeout") {
			return stats.AtLeast(maxSeconds), true
		}
		c = new(*c)
	}
	value, ok, err := c.parse(norm.NFKC.String(cell), line)
	if err != nil && c.err == nil {
		c.err = fmt.Errorf("line %d: %w", line, err)
	}
	return value, ok && err == nil
}

// parse returns a cell's value; ok is false if the cell says that there is none.
func (c *valueColumn) parse(cell string, line int) (value stats.Range, ok bool, err error) {
	switch strings.ToLower(cell) {
	case "unmeasured":
		return value, false, nil
	case "", "-", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "+inf", "never", "timeout":
		if cell == "" && !c.quantity.HasBatch() {
			return value, false, nil // The trial has more rows than such values.
		}
		c.blanks++
		return unknown, true, nil
	}
	if from, to, isRange := strings.Cut(cell, ".."); isRange {
		low, lowErr := c.number(from, line)
		high, highErr := c.number(to, line)
		if lowErr != nil || highErr != nil || low > high || strings.HasPrefix(to, ".") {
			return value, false, fmt.Errorf("%.40q is not a range; write it like 1.5..3", cell)
		}
		return stats.Range{Low: low, High: high}, true, nil
	}
	number, err := c.number(strings.TrimLeft(cell, ">=≥"), line)
	if strings.HasPrefix(cell, ">") || strings.HasPrefix(cell, "≥") {
		return stats.AtLeast(number), true, err
	}
	return stats.Exactly(number), true, err
}

// number reads one amount, in the quantity's unit.
func (c *valueColumn) number(cell string, line int) (float64, error) {
	text := c.withPoint(strings.TrimSpace(cell), line)
	value, err := strconv.ParseFloat(text, 64)
	if value *= c.scale; err != nil || strings.ContainsAny(text, "xX_") {
		value, err = c.quantity.Unit.Parse(text)
	}
	switch unit := c.quantity.Unit; {
	case err != nil && unit == quantity.Seconds:
		return 0, fmt.Errorf("%.40q is not a time; write 12.5, 90s, or >600 for a pod that ran out of time", cell)
	case err != nil:
		return 0, fmt.Errorf("%.200w", err)
	case unit == quantity.Seconds && !(value >= 0 && value <= maxSeconds):
		return 0, fmt.Errorf("%.40q cannot be a pod's wait; "+
			"give the seconds from its creation, or >600 for a pod that ran out of time", cell)
	case !(value >= 0 && value < math.MaxInt64) || unit == quantity.Count && value != math.Trunc(value):
		return 0, fmt.Errorf("%.40q cannot be a value of %s; give a whole number from 0, with no thousands separator",
			cell, c.quantity.Name)
	}
	return value, nil
}

// withPoint rewrites a number with a decimal point and no marks between thousands.
func (c *valueColumn) withPoint(text string, line int) string {
	// Most cells are plain numbers, which need no pattern.
	whole, fraction, point := strings.Cut(text, ".")
	if isDigits(whole) && (!point || len(fraction) != 3 && isDigits(fraction)) {
		if c.whole = c.whole || !point; point && c.point.decimal == "" {
			c.point.decimal = fmt.Sprintf("%.40q on line %d", text, line)
		}
		return text
	}
	number := leadingNumber.FindString(text)
	unit := text[len(number):]
	without := func(marks string) string {
		return strings.Join(strings.FieldsFunc(number, func(r rune) bool { return strings.ContainsRune(marks, r) }), "")
	}
	grouped := true
	switch {
	case groupedWithPoint.MatchString(number):
		number = without(",")
	case groupedWithComma.MatchString(number):
		number = without(".")
	case groupedWithSpace.MatchString(number):
		number = without(" '")
	default:
		grouped = false
	}
	seen := &c.point
	switch {
	case strings.Contains(number, ","):
		seen = &c.comma
	case !strings.Contains(number, "."):
		c.whole = true
		return number + unit
	}
	first := &seen.decimal
	if !grouped && eitherWay.MatchString(number) {
		first = &seen.doubtful
		unit := strings.ToLower(strings.TrimSpace(unit))
		c.small = c.small || c.quantity.Unit != quantity.Seconds || unit == "ms" || unit == "" && c.scale < 1
	}
	if *first == "" {
		*first = fmt.Sprintf("%.40q on line %d", text, line)
	}
	return strings.ReplaceAll(number+unit, ",", ".")
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// check refuses a column in which a mark may separate thousands, unless some other
// cell shows it to be the decimal mark.
func (c *valueColumn) check(delimiter rune) error {
	point, comma := cmp.Or(c.point.decimal, c.point.doubtful), cmp.Or(c.comma.decimal, c.comma.doubtful)
	// Cells are separated by semicolons where the comma is the decimal mark.
	semicolons := delimiter == ';'
	switch {
	case point != "" && comma != "":
		return fmt.Errorf("it has both %s and %s; use one decimal mark, and no thousands separator", point, comma)
	case c.point.decimal != "" || c.comma.decimal != "":
		return nil
	case comma != "" && (!semicolons || c.small && c.whole):
		return fmt.Errorf("the comma of %s may separate thousands or decimals; "+
			"use a decimal point, and no thousands separator", comma)
	case point != "" && (c.small && c.whole || semicolons && (c.small || c.whole)):
		return fmt.Errorf("the point of %s may separate thousands or decimals; "+
			"save the numbers with no thousands separator, or with two or four decimals", point)
	}
	return nil
}
