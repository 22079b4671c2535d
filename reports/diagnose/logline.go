package diagnose

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// The functions here run on every line of logs that may be gigabytes long, so
// they do without regular expressions.

// A header is what precedes a log line's message.
type header struct {
	// at is in seconds, or NaN. klog leaves out the year, so only differences
	// mean anything.
	at float64
	// host and unit come from the journal.
	host, unit string
	// logged is set when the line is in one of klog's formats.
	logged bool
}

// headerRoom is how far into a line its header may reach.
const headerRoom = 160

func parseHeader(line string) header {
	h := header{at: math.NaN()}
	head := line[:min(len(line), headerRoom)]
	if strings.HasPrefix(line, "{") {
		h.host, head = field(line, "_HOSTNAME"), line
	} else if end := strings.Index(head, "]: "); end > 0 {
		before, _, _ := strings.Cut(head[:end], "[")
		if rest, unit, ok := cutLast(before, " "); ok && unit != "Trace" && !strings.Contains(rest, "]") {
			_, h.host, _ = cutLast(rest, " ")
			h.unit = unit
		}
	}
	if at, ok := klogTime(head); ok {
		h.at, h.logged = at, true
	} else if _, rest, ok := strings.Cut(head, `"ts":`); ok {
		h.at, h.logged = jsonTime(rest), true
	} else if at, ok := isoTime(head); ok {
		h.at = at
	} else if t, err := time.Parse(time.Stamp, head[:min(len(head), len(time.Stamp))]); err == nil {
		h.at = seconds(t.AddDate(leapYear, 0, 0))
	}
	return h
}

// leapYear is lent to times that have no year, so that 29 February has a place.
const leapYear = 2000

// klogTime finds a header such as "E0102 15:04:05.000000".
func klogTime(s string) (float64, bool) {
	at := find(s, "dddd dd:dd:dd")
	if at < 1 || !strings.ContainsRune("IWEF", rune(s[at-1])) {
		return 0, false
	}
	s = s[at:]
	return clock(leapYear, number(s[0:2]), number(s[2:4]), s[5:]), true
}

// isoTime finds a time such as 2006-01-02T15:04:05.000, and takes it as UTC
// unless an offset follows.
func isoTime(s string) (float64, bool) {
	at := find(s, "dddd-dd-dd?dd:dd:dd")
	if at < 0 {
		return 0, false
	}
	s = s[at:]
	t := clock(number(s[0:4]), number(s[5:7]), number(s[8:10]), s[11:])
	if zone := strings.TrimLeft(s[19:], ".,0123456789"); matches(zone, "?dd:dd") && (zone[0] == '+' || zone[0] == '-') {
		offset := float64(number(zone[1:3])*3600 + number(zone[4:6])*60)
		if zone[0] == '-' {
			offset = -offset
		}
		t -= offset
	}
	return t, true
}

// jsonTime reads the value of "ts", which releases give in different units.
func jsonTime(s string) float64 {
	s = strings.TrimLeft(s, " ")
	if at, ok := isoTime(s[:min(len(s), 40)]); ok {
		return at
	}
	at, err := strconv.ParseFloat(s[:len(s)-len(strings.TrimLeft(s, "0123456789.e+"))], 64)
	switch {
	case err != nil:
		return math.NaN()
	case at > 1e11:
		return at / 1000
	}
	return at
}

// clock adds a time of day, and any fraction after it, to a date.
func clock(year, month, day int, s string) float64 {
	t := seconds(time.Date(year, time.Month(month), day, number(s[0:2]), number(s[3:5]), number(s[6:8]), 0, time.UTC))
	if len(s) > 8 && (s[8] == '.' || s[8] == ',') {
		for i, scale := 9, 0.1; i < len(s) && isDigit(s[i]); i, scale = i+1, scale/10 {
			t += float64(s[i]-'0') * scale
		}
	}
	return t
}

func seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }

// find returns where s first has a shape that ends in a time of day, or -1.
func find(s, shape string) int {
	colon := strings.IndexByte(shape, ':')
	for from := colon; from < len(s); from++ {
		next := strings.IndexByte(s[from:], ':')
		if next < 0 {
			break
		}
		if from += next; matches(s[from-colon:], shape) {
			return from - colon
		}
	}
	return -1
}

// matches reports whether s begins in a shape, where d is a digit and ? anything.
func matches(s, shape string) bool {
	if len(s) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if want := shape[i]; want == 'd' && !isDigit(s[i]) || want != 'd' && want != '?' && want != s[i] {
			return false
		}
	}
	return true
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// number reads the digits that s begins with.
func number(s string) (n int) {
	for i := 0; i < min(len(s), 9) && isDigit(s[i]); i++ {
		n = n*10 + int(s[i]-'0')
	}
	return n
}

// field returns the first word of a key's value, in klog's text or in JSON.
func field(line, key string) string {
	for rest, ok := line, true; ok; {
		if _, rest, ok = strings.Cut(rest, key); !ok {
			break
		}
		if value := strings.TrimLeft(rest, `\"'`); value != "" && (value[0] == '=' || value[0] == ':') {
			return firstWord(value[1:])
		}
	}
	return ""
}

func wordAfter(line, marker string) string {
	_, rest, _ := strings.Cut(line, marker)
	return firstWord(rest)
}

func firstWord(s string) string {
	s = strings.TrimLeft(s, ` \"'`)
	if end := strings.IndexAny(s, " \\\"',()}\t"); end >= 0 {
		s = s[:end]
	}
	return s
}

// podOf returns the pod that a kubelet's line is about.
func podOf(line string) (namespace, name string) {
	if _, ref, ok := strings.Cut(line, `"pod":{`); ok {
		return field(ref, `"namespace`), field(ref, `"name`)
	}
	if namespace, name, ok := strings.Cut(field(line, " pod"), "/"); ok {
		return namespace, name
	}
	// Older lines have `pod "name_namespace(uid)"`, or only the name.
	for _, marker := range []string{` pod "`, ` pod \"`} {
		if name, namespace, _ = strings.Cut(wordAfter(line, marker), "_"); name != "" {
			return namespace, name
		}
	}
	return "", ""
}

func cutLast(s, sep string) (before, after string, found bool) {
	i := strings.LastIndex(s, sep)
	if i < 0 {
		return "", s, false
	}
	return s[:i], s[i+len(sep):], true
}

// duration reads a Go duration, or one of kubectl's ages such as 2d3h.
func duration(s string) (float64, bool) {
	var total float64
	for _, unit := range []struct {
		suffix  string
		seconds float64
	}{{"y", 365 * 86400}, {"d", 86400}} {
		if n, rest, ok := strings.Cut(s, unit.suffix); ok {
			count, err := strconv.ParseUint(n, 10, 16)
			if err != nil {
				return 0, false
			}
			if total, s = total+float64(count)*unit.seconds, rest; s == "" {
				return total, true
			}
		}
	}
	d, err := time.ParseDuration(s)
	return total + d.Seconds(), err == nil && d >= 0
}

// clip shortens a line for quoting. It keeps both ends, as the reason comes last.
func clip(line string) string {
	line = strings.TrimSpace(line)
	if len(line) > maxQuote {
		line = line[:maxQuote/2] + " … " + line[len(line)-maxQuote/2:]
	}
	return strings.Clone(strings.ToValidUTF8(line, ""))
}
