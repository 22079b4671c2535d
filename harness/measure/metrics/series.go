package metrics

import (
	"math"
	"strconv"
	"strings"
)

// A series is one line of Prometheus' text format.
type series struct {
	name, labels string
	value        float64
}

func parseSeries(line string) (s series, ok bool) {
	var rest string
	if open := strings.IndexAny(line, "{ \t"); open < 0 {
		return s, false
	} else if s.name, rest = line[:open], line[open:]; rest[0] == '{' {
		end := strings.LastIndexByte(rest, '}')
		if end < 0 {
			return s, false
		}
		s.labels, rest = ","+rest[1:end], rest[end+1:]
	}
	// A timestamp may follow the value.
	fields := strings.Fields(rest)
	if len(fields) == 0 || len(fields) > 2 {
		return s, false
	}
	value, err := strconv.ParseFloat(fields[0], 64)
	s.value = value
	return s, err == nil && value >= 0 && value <= math.MaxUint64
}

// label returns a label's value. Those that matter here hold no escapes.
func (s series) label(name string) string {
	_, rest, _ := strings.Cut(s.labels, ","+name+`="`)
	value, _, _ := strings.Cut(rest, `"`)
	return value
}
