package symptom

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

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

// find returns the first line with the text since the launch, or nil. A line without a time
// was written between the timed lines around it. inDoubt is set if that does not tell whether
// the text was written before or after the launch.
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

// Components run in UTC. Those of Kubernetes write klog's header, or JSON with
// milliseconds. containerd, etcd and kopf write a date within the first field or two.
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
		milliseconds, _ := strconv.ParseFloat(string(m[1]), 64) // The pattern matches only numbers.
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

// InEvent returns a test for a pod's event that holds the text.
func InEvent(text string) func(corev1.Event) bool {
	return func(e corev1.Event) bool {
		return e.InvolvedObject.Kind == "Pod" && (strings.Contains(e.Message, text) || strings.Contains(e.Reason, text))
	}
}

// findText searches the pods' events, and then the components' logs. Kubernetes drops some
// events by design, so only a kubelet's log can show that the text is absent.
func findText(text string, t *results.Trial) (Presence, *results.Match, error) {
	events, err := t.Events()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Unknown, nil, err
	}
	if i := slices.IndexFunc(events, InEvent(text)); i >= 0 {
		return Present, eventMatch(events[i], text, t), nil
	}
	all, err := logsOf(t)
	if err != nil {
		return Unknown, nil, err
	}
	var kubeletLogged, inDoubt bool
	var matches []*results.Match
	for _, log := range all {
		match, undated, err := log.find(text)
		if err != nil {
			return Unknown, nil, err
		} else if match != nil {
			matches = append(matches, match)
		}
		kubeletLogged, inDoubt = kubeletLogged || log.Component == results.ComponentKubelet, inDoubt || undated
	}
	if len(matches) == 0 && kubeletLogged && !inDoubt {
		return Absent, nil, nil
	} else if len(matches) == 0 {
		return Unknown, nil, nil
	}
	at := func(m *results.Match) float64 { return *cmp.Or(m.At, new(math.Inf(1))) }
	return Present, slices.MinFunc(matches, func(a, b *results.Match) int { return cmp.Compare(at(a), at(b)) }), nil
}

func eventMatch(e corev1.Event, text string, t *results.Trial) *results.Match {
	line := "event of pod " + e.InvolvedObject.Name + ": " + e.Reason + ": " + e.Message
	match := &results.Match{Component: cmp.Or(e.Source.Component, e.ReportingController), Line: excerpt(line, text)}
	if !e.CreationTimestamp.IsZero() {
		// The stamp is cut to a second, and no pod of the trial is older than the launch.
		match.At = new(max(0, e.CreationTimestamp.Sub(t.LaunchedAt).Seconds()))
	}
	return match
}
