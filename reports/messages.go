package reports

import (
	"fmt"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/internal/redact"
	"github.com/podstall/podstall/reports/render"
)

// mostMessages is how many new messages of one variant are shown.
const mostMessages = 5

// NewMessages lists the errors and warnings that only a candidate logs.
func NewMessages(messages []compare.NewMessage) render.Block {
	var groups blocks
	for _, name := range lists.Unique(lists.Map(messages, func(m compare.NewMessage) string { return m.Variant })) {
		lines := lists.Map(lists.Filter(messages, func(m compare.NewMessage) bool { return m.Variant == name }),
			func(m compare.NewMessage) string {
				trials := words.Count(m.Trials, "trial")
				return fmt.Sprintf("%s of %s, in %d of %s: %s", m.Component, name, m.Hits, trials, m.Line)
			})
		if more := len(lines) - mostMessages; more > 1 {
			lines = append(lines[:mostMessages], fmt.Sprintf("%s has %d more, which --format json lists.", name, more))
		}
		groups = append(groups, render.List(lines))
	}
	return render.Titled("Errors and warnings that the baseline does not log", groups...)
}

func (v *view) newMessages() []compare.NewMessage {
	// The redactor learns the private names from the evidence.
	v.diagnose()
	return redact.Copy(v.redactor, v.logged())
}

func (v *view) messages() blocks { return blocks{NewMessages(v.newMessages())} }

// briefMessages only counts them where releases differ, as each logs its own, unless they may explain a verdict.
func (v *view) briefMessages() blocks {
	releasesDiffer := len(lists.Unique(lists.Map(v.variants, (*variant).versions))) > 1
	if n := len(v.newMessages()); n > 0 && releasesDiffer && !v.gated() {
		return blocks{paragraphf("The HTML and JSON reports list %s that the baseline does not log.",
			words.Count(n, "message"))}
	}
	return v.messages()
}
