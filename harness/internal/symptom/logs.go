package symptom

import (
	"bufio"
	"bytes"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/podstall/podstall/harness/results"
)

// A componentLog is one component's log.
type componentLog struct {
	Machine, Component string
	trial              *results.Trial
}

// logsOf lists a trial's logs.
func logsOf(t *results.Trial) ([]componentLog, error) {
	names, err := t.Files()
	var logs []componentLog
	for _, name := range names {
		if isLog, _ := path.Match(results.LogName("*", "*"), name); isLog {
			logs = append(logs, componentLog{path.Base(path.Dir(name)), strings.TrimSuffix(path.Base(name), ".log"), t})
		}
	}
	return logs, err
}

// scan visits the lines for as long as more returns true.
func (l componentLog) scan(more func(line []byte) bool) error {
	r, err := l.trial.Open(results.LogName(l.Machine, l.Component))
	if err != nil {
		return err
	}
	defer r.Close()
	lines := bufio.NewScanner(r)
	// A line that lists a pod's volumes has no limit of its own.
	lines.Buffer(nil, math.MaxInt)
	for lines.Scan() {
		if !more(lines.Bytes()) {
			break
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("reading the log of %s on %s: %w", l.Component, l.Machine, err)
	}
	return nil
}

// margin is how much of a line is kept on each side of what matters in it.
const margin = 300

// excerpt cuts a long line down to the part around text.
func excerpt(line, text string) string {
	at := max(0, strings.Index(line, text))
	if end := at + len(text) + margin; end < len(line) {
		line = line[:end] + "…"
	}
	if at > margin {
		line = "…" + line[at-margin:]
	}
	return strings.ToValidUTF8(line, "")
}

// find returns the first line with the text since the launch, or nil. A line that
// bears no time lies between those around it that do. inDoubt is set if that leaves
// open on which side of the launch the text was written.
func (l componentLog) find(text string) (match *results.Match, inDoubt bool, err error) {
	// Structured logs quote a message, which escapes the quotes in it.
	forms := [][]byte{[]byte(text), []byte(strings.TrimSuffix(strconv.Quote(text)[1:], `"`))}
	var beganEarly, launched bool
	err = l.scan(func(line []byte) bool {
		form := slices.IndexFunc(forms, func(form []byte) bool { return bytes.Contains(line, form) })
		if launched && form < 0 {
			return true
		}
		at := since(l.trial.LaunchedAt, line)
		if at != nil && *at < 0 {
			beganEarly, match, inDoubt = true, nil, false
			return true
		}
		launched = launched || at != nil
		switch {
		case form < 0:
		case beganEarly && !launched:
			inDoubt = true
		case match == nil:
			part := excerpt(string(line), string(forms[form]))
			match = &results.Match{Machine: l.Machine, Component: l.Component, Line: part, At: at}
		}
		return match == nil || !launched
	})
	return match, inDoubt, err
}

// Components run in UTC. Kubernetes' own write klog's header, or JSON with
// milliseconds; containerd, etcd and kopf write a date within the first field or two.
var (
	klogTime = regexp.MustCompile(`^[IWEF](\d{4} \d\d:\d\d:\d\d\.\d+)`)
	jsonTime = regexp.MustCompile(`^\{"ts":(\d{13}(?:\.\d+)?)`)
	dateTime = regexp.MustCompile(`^.{0,32}?(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d(?:[.,]\d+)?)`)
)

// since returns a line's time in seconds from the launch, or nil.
func since(launch time.Time, line []byte) *float64 {
	var stamp string
	layout := time.DateTime
	if m := jsonTime.FindSubmatch(line); m != nil && !launch.IsZero() {
		milliseconds, _ := strconv.ParseFloat(string(m[1]), 64) // The pattern is that of a number.
		return new(time.UnixMilli(int64(milliseconds)).Sub(launch).Seconds())
	} else if m := klogTime.FindSubmatch(line); m != nil {
		stamp, layout = launch.UTC().Format("2006 ")+string(m[1]), "2006 0102 15:04:05"
	} else if m := dateTime.FindSubmatch(line); m != nil {
		stamp = string(m[1]) + " " + string(m[2])
	}
	at, err := time.Parse(layout, stamp)
	if err != nil || launch.IsZero() {
		return nil
	}
	// klog leaves the year out, and a trial may span New Year.
	const year = 365 * 24 * time.Hour
	return new(at.AddDate(int(launch.Sub(at).Round(year)/year), 0, 0).Sub(launch).Seconds())
}
