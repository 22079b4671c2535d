package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// span writes a duration with as many digits as a reader can use.
func span(s float64) string {
	switch {
	case s < 0.00095:
		return "under 1 ms"
	case s < 0.9995:
		return fmt.Sprintf("%.0f ms", s*1000)
	case s < 9.95:
		return fmt.Sprintf("%.1f s", s)
	case s < 600:
		return fmt.Sprintf("%.0f s", s)
	case s < 3*3600:
		return fmt.Sprintf("%.0f minutes", s/60)
	}
	return fmt.Sprintf("%.1f hours", s/3600)
}

// atLeast is span for a lower bound, which must not be rounded up.
func atLeast(s float64) string {
	if s >= 600 {
		s = math.Floor(s/60) * 60
	}
	return "at least " + span(s)
}

func mean(t results.Tally) string { return span(measure.Mean(t)) }

func exactly(s float64) string { return (time.Duration(s) * time.Second).String() }

// either chooses between two wordings.
func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// namedAtMost is how many things a sentence names before it counts the rest.
const namedAtMost = 3

// few returns as many things as a sentence names.
func few[T any](all []T) []T { return all[:min(len(all), namedAtMost)] }

// firstFew names the first few things, and counts the rest.
func firstFew[T any](all []T, name func(T) string) string {
	return words.Some(mapped(few(all), name), len(all))
}

// unnamedPod stands for a pod whose name was cut off, in commands.
const unnamedPod = "POD"

// plain leaves a name only the characters of real ones, so that a forged one
// cannot steer a command.
func plain(name string) string {
	const longest = 253
	return strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-/:@+", r)) {
			return r
		}
		return '_'
	}, strings.TrimLeft(name[:min(len(name), longest)], "-"))
}

// name must wrap all that a sentence takes from the input, for the redactor to know of it.
func (d *draft) name(name string) string {
	if name = plain(name); name != "" && !slices.Contains(d.Names, name) {
		d.Names = append(d.Names, name)
	}
	return name
}

// podNames gives a namespace only where two pods have one name.
func (d *draft) podNames(pods []*pod) string {
	pods = where(pods, func(p *pod) bool { return p.ref().IsPod() })
	return cmp.Or(firstFew(pods, func(p *pod) string {
		if slices.ContainsFunc(pods, func(other *pod) bool { return other != p && other.Name == p.Name }) {
			return d.name(p.Namespace) + "/" + d.name(p.Name)
		}
		return d.name(p.Name)
	}), "a pod")
}

// nodeArg and podArg are for commands, and leave a placeholder for what is not known.
func (d *draft) nodeArg() string { return cmp.Or(d.Node, "NODE") }

func (d *draft) podArg(namespace, name string) string {
	arg := unnamedPod
	if (read.Ref{Name: name}).IsPod() {
		arg = d.name(name)
	}
	if namespace != "" {
		arg += " -n " + d.name(namespace)
	}
	return arg
}

func (d *draft) proxy(path string) string {
	return "kubectl get --raw /api/v1/nodes/" + d.nodeArg() + "/proxy/" + path
}

func (d *draft) checkPod(namespace, name string) {
	d.Check = "kubectl describe pod " + d.podArg(namespace, name)
}

func (d *draft) sumUp(format string, args ...any) { d.Summary = fmt.Sprintf(format, args...) }

func (d *draft) ask(format string, args ...any) {
	d.Next = append(d.Next, fmt.Sprintf(format, args...))
}

func (d *draft) say(format string, args ...any) {
	d.Evidence = append(d.Evidence, fmt.Sprintf(format, args...))
}

func (d *draft) quote(lines ...string) {
	for _, line := range lines {
		if line = read.Quote(line); line != "" && len(d.Lines) < 2*namedAtMost && !slices.Contains(d.Lines, line) {
			d.Lines = append(d.Lines, line)
		}
	}
}

func (d *draft) ruleOut(cause finding.Cause, format string, args ...any) {
	d.RuledOut = append(d.RuledOut, finding.Exclusion{Cause: cause, Why: fmt.Sprintf(format, args...)})
}

// describeWaits says how long some pods waited in one half.
func (d *draft) describeWaits(h half, pods []*pod) {
	longest, endless := 0.0, false
	for _, p := range pods {
		longest, endless = max(longest, p.waitIn(h)), endless || p.stuckIn(h)
	}
	switch who := strings.Replace(d.podNames(pods), "a pod", "A pod", 1); {
	case len(pods) == 0:
	case longest == 0:
		d.say("%s %s waiting.", who, either(len(pods) == 1 || who == "A pod", "is", "are"))
	default:
		d.say("%s waited %s%s%s.", who, either(len(pods) == 1, "", "up to "), span(longest),
			either(endless, ", with no end seen", ""))
	}
}

func (d *draft) quotePods(pods []*pod) {
	for _, p := range few(pods) {
		if p.line == "" && p.Reason != "" {
			d.quote(read.Says(&p.WaitingPod, p.Reason, p.Message).Row)
		}
		d.quote(p.line)
	}
}
