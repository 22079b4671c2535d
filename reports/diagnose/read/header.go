package read

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// The functions here run on every line of logs that may be gigabytes long, so
// they do without regular expressions.

// A header is what a log puts beside a message, wherever an export has moved it.
type header struct {
	// at is in seconds, or NaN. klog leaves out the year, so only differences
	// mean anything.
	at float64
	// host, unit and pid come from the journal.
	host, unit, pid string
	// logged is set when the line is in a component's own format. origin is then
	// the place in its source, and warning its level.
	logged, warning bool
	origin          string
	// size is how much of the line comes before the origin.
	size int
}

// headerRoom is how far into a line the journal's prefix may reach.
const headerRoom = 160

// jsonLog is how a component begins each line of its JSON format.
const jsonLog = `{"ts":`

func parseHeader(line string) (h header) {
	if rest, ok := strings.CutPrefix(line, jsonLog); ok {
		h = jsonHeader(rest)
		h.size = len(jsonLog) + max(strings.IndexByte(rest, ','), 0)
		return h
	}
	head := line[:min(len(line), headerRoom)]
	if at := klogStamp(line); at > 0 {
		// klog writes "E0102 15:04:05.000000 PID file.go:12] ".
		s := line[at:]
		h.at, h.logged, h.warning = clock(leapYear, number(s[0:2]), number(s[2:4]), s[5:]), true, line[at-1] != 'I'
		if end := strings.IndexByte(s[:min(len(s), headerRoom)], ']'); end > 0 {
			h.size = at + strings.LastIndexByte(s[:end], ' ') + 1
			h.origin = line[h.size : at+end]
		}
		if head = head[:min(at, len(head))]; at > headerRoom {
			// It may only be quoted, in a message that begins before it.
			h.size = 0
		}
	} else if _, rest, ok := strings.Cut(line, jsonLog[1:]); ok {
		h = jsonHeader(rest)
	} else {
		h.at = anyTime(line)
		if level := field(head, "level"); level != "" && strings.Contains(line, " msg=") {
			h.logged, h.warning, h.origin = true, level == "error" || level == "fatal", wordAfter(line, " msg=")
		}
	}
	if strings.HasPrefix(line, "{") {
		h.host = field(line, "_HOSTNAME")
	} else if len(head) > 1 {
		h.host, h.unit, h.pid = journalPrefix(head)
	}
	return h
}

// klogStamp returns where the date of klog's "E0102 15:04:05" begins, or 0.
func klogStamp(line string) int {
	const colon = len("E0102 15")
	for at := colon; at < len(line); at += len(":04") {
		next := strings.IndexByte(line[at:], ':')
		if next < 0 {
			break
		}
		at += next
		s := line[at-colon:]
		if s[5] == ' ' && strings.IndexByte("IWEF", s[0]) >= 0 && matches(s[1:], "dddd dd:dd:dd") {
			return at - colon + 1
		}
	}
	return 0
}

// jsonHeader reads a line of the JSON format, from the value of "ts" on.
func jsonHeader(rest string) header {
	_, caller, _ := strings.Cut(rest, `caller":`)
	_, origin := cutLast(firstWord(caller), "/")
	// A search is quickest for text that begins with a rare byte, which a quote is not.
	warning := strings.Contains(rest, `rr":`) && strings.Contains(rest, `"err":`)
	return header{at: jsonTime(rest), logged: true, origin: origin, warning: warning}
}

// withoutCRIPrefix drops the time, stream and tag that a runtime puts before each line of a container.
func withoutCRIPrefix(line string) string {
	if matches(line, "dddd-dd-ddT") {
		if _, rest, _ := strings.Cut(line, " "); matches(rest, "stdout ? ") || matches(rest, "stderr ? ") {
			return rest[len("stdout F "):]
		}
	}
	return line
}

// journalPrefix reads "TIME HOST UNIT[PID]: ", in which syslog may leave out the PID.
func journalPrefix(head string) (host, unit, pid string) {
	before, _, ok := strings.Cut(head, ": ")
	rest, unit := cutLast(before, " ")
	stamp, host := cutLast(rest, " ")
	if !ok || host == "" || find(stamp, "dd:dd:dd") < 0 || isDigit(host[0]) && strings.Contains(host, ":") {
		return "", "", ""
	}
	unit, pid, ok = strings.Cut(unit, "[")
	if !ok && unit != "kubelet" && unit != "containerd" || containsAny(rest, "]", `"`, "=") {
		return "", "", ""
	}
	return host, unit, pid
}

// header reads a line's header. A machine is "localhost" until it gets a name, and a process that started
// before then still belongs to the same node afterwards.
func (f *file) header(line string) header {
	h := parseHeader(line)
	if strings.HasPrefix(h.host, "localhost") {
		if h.host = ""; h.logged && h.pid != f.unnamedPID {
			f.unnamedPID = strings.Clone(h.pid)
		}
	} else if h.pid != "" && h.pid == f.unnamedPID {
		h.host = ""
	}
	return h
}

// anyTime finds the time of a line that no component formatted. One that is far
// into prose belongs to the message, but an export may put its column anywhere.
func anyTime(line string) float64 {
	const room = 48
	if !strings.HasPrefix(line, "{") {
		line = line[:min(len(line), room)]
	}
	if at := find(line, "??? ?d dd:dd:dd"); at >= 0 {
		if t, err := time.Parse(time.Stamp, line[at:at+len(time.Stamp)]); err == nil {
			return Seconds(t.AddDate(leapYear, 0, 0))
		}
	}
	return isoTime(line)
}

// Undated stands for the time of a message that has none.
func Undated() float64 { return math.NaN() }

// leapYear is lent to times that have no year, so that 29 February has a place.
const leapYear = 2000

// isoTime finds a time such as 2006-01-02T15:04:05.000, and takes it as UTC
// unless an offset follows. It returns NaN if there is none.
func isoTime(s string) float64 {
	at := find(s, "dddd-dd-dd?dd:dd:dd")
	if at < 0 {
		return Undated()
	}
	s = s[at:]
	t := clock(number(s[0:4]), number(s[5:7]), number(s[8:10]), s[11:])
	if zone := strings.TrimLeft(s[19:], ".,0123456789"); matches(zone, "+dd:dd") || matches(zone, "-dd:dd") {
		offset, _ := time.ParseDuration(zone[:3] + "h" + zone[4:6] + "m") // It has that shape.
		t -= offset.Seconds()
	}
	return t
}

// jsonTime reads the value of "ts", which releases give as text, in milliseconds or in seconds.
func jsonTime(s string) float64 {
	value, _, _ := strings.Cut(s, ",")
	at, err := strconv.ParseFloat(strings.Trim(value, " }"), 64)
	if err != nil {
		return isoTime(value)
	} else if at > 1e11 {
		return at / 1000
	}
	return at
}

// clock adds a time of day, and any fraction after it, to a date.
func clock(year, month, day int, s string) float64 {
	seconds := number(s[0:2])*3600 + number(s[3:5])*60 + number(s[6:8])
	t := float64(time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Unix() + int64(seconds))
	if len(s) > 8 && (s[8] == '.' || s[8] == ',') {
		fraction, scale := 0, 1
		for i := 9; i < min(len(s), 18) && isDigit(s[i]); i++ {
			fraction, scale = fraction*10+int(s[i]-'0'), scale*10
		}
		t += float64(fraction) / float64(scale)
	}
	return t
}

// Seconds returns a time as Unix seconds.
func Seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }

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
