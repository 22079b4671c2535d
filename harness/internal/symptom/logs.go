package symptom

import (
	"bufio"
	"fmt"
	"math"
	"path"
	"strings"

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
