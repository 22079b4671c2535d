// Package redact takes what is private out of a run or a diagnosis, for posting
// in public. It works from lists of what may stay, so what it does not know goes.
package redact

import (
	"fmt"
	"regexp"
	"strings"
)

// A Redactor replaces names with aliases such as pod-1, for posting in public.
// One name always gets one alias. The zero value is ready to use, by one
// goroutine at a time; a nil Redactor changes nothing.
type Redactor struct {
	// keepNames makes each name its own alias, so that only values are replaced.
	keepNames bool
	aliases   map[string]string
	// taken holds the aliases that are in use, and counts the last number of each kind.
	taken  map[string]bool
	counts map[string]int
	// private holds the words that a finding's sentences may not have.
	private map[string]bool
	// mentioned holds those that the finding at hand lists as names.
	mentioned map[string]bool
	// stems holds the names of batches and pools, from which podstall makes others.
	stems map[string]bool
	lost  []string
}

func (r *Redactor) remember(name, alias string) string {
	if r.aliases == nil {
		r.aliases, r.taken = map[string]string{}, map[string]bool{}
		r.private, r.stems = map[string]bool{}, map[string]bool{}
	}
	r.aliases[name], r.taken[alias] = alias, true
	return alias
}

// alias returns the one that a text has, or else the next of a kind.
func (r *Redactor) alias(kind, text string) string {
	if alias, ok := r.aliases[text]; ok {
		return alias
	}
	if r.counts == nil {
		r.counts = map[string]int{}
	}
	for {
		r.counts[kind]++
		if alias := fmt.Sprintf("%s-%d", kind, r.counts[kind]); !r.taken[alias] {
			return r.remember(text, alias)
		}
	}
}

// Name returns the alias of a name of some kind, such as "pod" or "node", and
// has Text replace the name from now on.
func (r *Redactor) Name(kind, name string) string {
	if r == nil || name == "" {
		return name
	}
	// A scenario can pick a node only by the name that podstall gives it.
	if !r.has(name) && (r.keepNames || known(name) || ownNode.MatchString(name) && !r.taken[name]) {
		r.remember(name, name)
	}
	alias := r.alias(kind, name)
	r.private[name] = alias != name
	if kind == "batch" || kind == "pool" {
		r.stems[name] = true
	}
	return alias
}

// Key redacts a text that is made of names, such as a label's key or an image.
func (r *Redactor) Key(text string) string {
	if !r.keepNames {
		return r.Quote(text)
	}
	for _, w := range word.FindAllString(text, -1) {
		if !r.has(w) {
			r.remember(w, w)
		}
	}
	return text
}

// Value replaces the whole of a free-text value, whatever words it has.
func (r *Redactor) Value(text string) string {
	// A log line may repeat a number of the value, where it would pass for a figure.
	const shortestSecret = 4
	for _, w := range word.FindAllString(text, -1) {
		if !known(w) && (len(w) >= shortestSecret || !harmless(w)) {
			alias := r.alias("value", w)
			if r.private[w] = alias != w; w == text && alias != w {
				return alias
			}
		}
	}
	return r.alias("value", wholeValue+text)
}

// wholeValue keeps a value such as "true" apart from the word, which stays.
const wholeValue = "\x00"

var (
	// A word may have dots and hyphens inside, as names and addresses do.
	word = regexp.MustCompile(`[\pL\pN](?:[\pL\pN._-]*[\pL\pN])?`)
	// No figure has eight digits before its point, and an account number has
	// more. Nor has any version four numbers, as an address does.
	identifier = regexp.MustCompile(`(?:^|[^\d.])\d{8}|\d+(?:\.\d+){3}`)
	// Groups of hex digits between colons are a time of day or an address.
	hexGroups = regexp.MustCompile(`(?i)(?:\b[0-9a-f]{1,4})?(?::[0-9a-f]*){2,}(?:\.\d+){0,3}`)
	// Groups of digits are a time, with its date and klog's thread, or one long number.
	digitGroups = regexp.MustCompile(`\b(` +
		`(?:[IWEF]\d{4} |\d{4}[-/]\d\d[-/]\d\d[T ]|\d\d? (?:\d{4} )?)?` +
		`[0-2]\d:[0-5]\d:[0-6]\d(?:[.,]\d+ +\d+\b|[.,]\d+|\b)` +
		`)|\b\d[\d.]*(?:(?:[\pZ\t,/:()]{1,2}| - |–)\d[\d.]*)+\b`)
	quoted  = regexp.MustCompile(`"[^"]*"|'[^' ]*'|(?:[\w.-]*/)+[\w.-]+`)
	ownNode = regexp.MustCompile(`^node-\d{1,3}$`)
	// What podstall adds to the name of a batch or a pool, to name their pods and objects.
	ownSuffix = regexp.MustCompile(`(?:-\d{1,5}|-shared|-pool)?(?:-(?:secret|configmap|claim|pull)-\d{1,5})?$`)
)

// Quote redacts text from a cluster, such as a log line or a pod's message. Any
// word of it may be private, so only figures and Kubernetes' own words are kept.
func (r *Redactor) Quote(text string) string {
	if r == nil {
		return text
	}
	return r.replace(r.numbers(r.addresses(text)), r.suspect)
}

func (r *Redactor) suspect(w string) bool { return r.has(w) || !harmless(w) }

// Text redacts podstall's prose, such as a note, which may hold any error's
// message. It is Quote, but podstall's own words stay outside quotes and paths.
func (r *Redactor) Text(text string) string {
	if r == nil {
		return text
	}
	text = r.numbers(r.addresses(text))
	var out strings.Builder
	foreign := func(w string) bool { return r.private[w] || !ownWord(w) && r.suspect(w) }
	last := 0
	for _, at := range quoted.FindAllStringIndex(text, -1) {
		out.WriteString(r.replace(text[last:at[0]], foreign))
		out.WriteString(r.replace(text[at[0]:at[1]], r.suspect))
		last = at[1]
	}
	return out.String() + r.replace(text[last:], foreign)
}

// sentence redacts one of a finding, whose wording may come from any rule file.
// It replaces the names that the finding lists, and those of the run and its evidence.
func (r *Redactor) sentence(text string) string {
	return r.replace(r.addresses(text), func(w string) bool { return r.mentioned[w] || r.private[w] && !ownWord(w) })
}

func (r *Redactor) has(w string) bool {
	_, ok := r.aliases[w]
	return ok
}

// replace gives an alias to each chosen word, and to each long number.
func (r *Redactor) replace(text string, chosen func(string) bool) string {
	return word.ReplaceAllStringFunc(text, func(w string) string {
		if !chosen(w) && !identifier.MatchString(w) {
			return w
		}
		suffix := ownSuffix.FindString(w)
		if stem := strings.TrimSuffix(w, suffix); !r.has(w) && r.stems[stem] {
			return r.remember(w, r.aliases[stem]+suffix)
		}
		return r.alias("name", w)
	})
}

// addresses replaces IPv6 and hardware addresses, whose groups would pass for
// figures. It goes by their shape, so that a port after one does not hide it.
func (r *Redactor) addresses(text string) string {
	const colonsOfHardwareAddress = 5
	return hexGroups.ReplaceAllStringFunc(text, func(run string) string {
		shortened := strings.Contains(run, "::") && strings.Trim(run, ":") != ""
		if !shortened && strings.Count(run, ":") < colonsOfHardwareAddress {
			return run
		}
		// Brackets keep the alias from joining a word beside it.
		return "(" + r.alias("address", run) + ")"
	})
}

// numbers replaces a long number that is written in groups, as a card's or a telephone's is.
func (r *Redactor) numbers(text string) string {
	const digitsOfIdentifier = 8
	return digitGroups.ReplaceAllStringFunc(text, func(run string) string {
		digits := 0
		for group := range strings.FieldsFuncSeq(run, func(c rune) bool { return (c < '0' || c > '9') && c != '.' }) {
			// A decimal or a version is a figure by itself, and an address is replaced as a word.
			if !strings.Contains(group, ".") {
				digits += len(group)
			}
		}
		if digits < digitsOfIdentifier || digitGroups.FindStringSubmatch(run)[1] != "" {
			return run
		}
		return r.alias("number", run)
	})
}
