package rule

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/internal/textfile"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/diagnose/finding"
)

// A Set is rules that have been checked against each other. It does not change.
type Set struct {
	// Sentences holds those of all files. One that is replaced keeps its own, which an analyzer needs.
	Sentences map[string]string
	byName    map[string]*Rule
	remedies  map[string]Remedy
	anchors   *anchors
}

// Named returns a rule, or nil.
func (s *Set) Named(name string) *Rule { return s.byName[name] }

// All returns the rules in the order of their names.
func (s *Set) All() []*Rule {
	return slices.SortedFunc(maps.Values(s.byName), func(a, b *Rule) int { return cmp.Compare(a.Name, b.Name) })
}

// A Folder holds rule files. Its name is for messages.
type Folder struct {
	Name  string
	Files fs.FS
}

// maxFile is far more than a rule needs, and refuses a log that lies among them.
const maxFile = 1 << 20

// Load reads the rules of some folders. A later file replaces one of the same name.
func Load(folders ...Folder) (*Set, error) {
	s := &Set{byName: map[string]*Rule{}, Sentences: map[string]string{}, remedies: map[string]Remedy{}}
	for _, folder := range folders {
		entries, err := fs.ReadDir(folder.Files, ".")
		if err != nil {
			return nil, fmt.Errorf("the rules in %s: %w", folder.Name, cmp.Or(errors.Unwrap(err), err))
		}
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
			ext := strings.ToLower(path.Ext(e.Name()))
			return ext != ".yaml" && ext != ".yml" || strings.HasPrefix(e.Name(), ".")
		})
		if len(entries) == 0 {
			return nil, fmt.Errorf("%s has no rules; each is a file NAME.yaml", folder.Name)
		}
		for _, e := range entries {
			file := e.Name()
			r := &Rule{Name: strings.TrimSuffix(file, path.Ext(file)), file: filepath.Join(folder.Name, file)}
			if err := r.read(folder.Files, file); err != nil {
				return nil, fmt.Errorf("%s: %w", r.file, err)
			}
			s.byName[r.Name] = r
			maps.Copy(s.Sentences, r.Sentences)
			for _, remedy := range slices.Concat(r.remedies()...) {
				if remedy.Name != "" && remedy.Do != "" {
					s.remedies[remedy.Name] = remedy
				}
			}
		}
	}
	for _, step := range []func(*Rule) error{s.rank, s.resolve, s.inherit} {
		for _, r := range s.All() {
			if err := step(r); err != nil {
				return nil, fmt.Errorf("%s: %w", r.file, err)
			}
		}
	}
	s.index()
	return s, nil
}

// The decoder's complaints name Go types, which the author of a rule never sees.
var (
	unknownField = regexp.MustCompile(`field (\S+) not found in type \S+`)
	wrongType    = regexp.MustCompile("cannot unmarshal !!\\w+ (`.*` )?into (\\S+)")
)

func (r *Rule) read(files fs.FS, name string) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	data, err := textfile.Read(file, maxFile)
	if err == nil {
		data, err = textfile.Decode(data)
	}
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err = decoder.Decode(r)
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		text := unknownField.ReplaceAllString(wrong.Errors[0],
			`unknown key "$1"; docs/reference/rules.md lists the keys`)
		const wrongForm = "the value ${1}has the wrong form; docs/reference/rules.md shows that of each key"
		return errors.New(wrongType.ReplaceAllString(text, wrongForm))
	} else if errors.Is(err, io.EOF) {
		return errors.New("line 1: the file is empty")
	} else if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "yaml: ") + textfile.ExplainYAML(data))
	}
	var more yaml.Node
	if decoder.Decode(&more) == nil && len(more.Content) > 0 && more.Content[0].Kind == yaml.MappingNode {
		return fmt.Errorf("line %d: a second rule begins; give each a file of its own", more.Line)
	}
	r.source, r.Cause = data, cmp.Or(r.Cause, finding.Cause(r.Name))
	return r.check()
}

// errorAt begins a message with the line of a key at the top of the rule's file.
func (r *Rule) errorAt(key, format string, args ...any) error {
	before, _, found := bytes.Cut(append([]byte("\n"), r.source...), []byte("\n"+key+":"))
	line := 1
	if found {
		line += bytes.Count(before, []byte("\n"))
	}
	return fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
}

var causeName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)

func (r *Rule) check() error {
	switch {
	case !causeName.MatchString(string(r.Cause)):
		return r.errorAt("cause", "the cause %q must be lower-case letters, digits and hyphens; "+
			"set `cause`, or rename the file", r.Cause)
	case len(r.Messages)+len(r.Phases)+len(r.Sentences) == 0 && r.When == "":
		return r.errorAt("messages", "the rule has no `messages` to look for")
	}
	for _, m := range r.Messages {
		if len(m.Match) == 0 || slices.Contains(slices.Concat(m.Match, m.Unless), nil) {
			return r.errorAt("messages", "a message needs patterns in `match`, and none may be empty")
		}
		if i := slices.IndexFunc(m.Match, func(p *Pattern) bool { return len(p.anchor) < shortestAnchor }); i >= 0 {
			const tooShort = "line %d: a pattern needs %d or more characters of literal text in a row"
			return fmt.Errorf(tooShort, m.Match[i].line, shortestAnchor)
		}
		needed := m.Subject
		if m.AtLeast > 0 {
			needed += "{took}"
		}
		for _, name := range placeholder.FindAllStringSubmatch(needed, -1) {
			if !slices.ContainsFunc(m.Match, func(p *Pattern) bool { return p.captures(name[1]) }) {
				return fmt.Errorf("line %d: no pattern of this message captures %s", m.Match[0].line, name[0])
			}
		}
	}
	for _, v := range r.Variants {
		if len(v.Match) == 0 || slices.Contains(v.Match, nil) {
			return r.errorAt("variants", "a variant needs patterns in `match`, and none may be empty")
		}
	}
	for i := range r.Bugs {
		b := &r.Bugs[i]
		if known, ok := release.BugAt(b.Link); ok && b.Title == "" && len(b.Releases) == 0 {
			b.Bug = known
		}
		if b.Title == "" || b.Link == "" || len(b.Releases) == 0 || slices.Contains(b.Match, nil) {
			return r.errorAt("bugs", "a bug needs a `title`, a `link` and `releases`, and no pattern may be empty")
		}
	}
	kinds := []string{KubeletLog, KubeletMetrics, Events}
	for _, n := range r.Next {
		if n.Lacking != "" && !slices.Contains(kinds, n.Lacking) {
			return r.errorAt("next", "unknown evidence %q; %s", n.Lacking, words.Suggest(n.Lacking, kinds))
		}
	}
	return nil
}

// rank works out all that a rule outranks.
func (s *Set) rank(r *Rule) error {
	r.below = map[*Rule]bool{}
	for _, name := range r.Outranks {
		if s.byName[name] == nil {
			names := slices.Sorted(maps.Keys(s.byName))
			return r.errorAt("outranks", "no rule is named %q; %s", name, words.Suggest(name, names))
		}
	}
	for queue := slices.Clone(r.Outranks); len(queue) > 0; queue = queue[1:] {
		if other := s.byName[queue[0]]; other == r {
			return r.errorAt("outranks", "%s outranks itself, by way of %s", r.Name, words.Or(r.Outranks))
		} else if other != nil && !r.below[other] {
			r.below[other], queue = true, append(queue, other.Outranks...)
		}
	}
	return nil
}

// remedies returns the lists of a rule and of its variants.
func (r *Rule) remedies() [][]Remedy {
	lists := [][]Remedy{r.Remedies}
	for _, v := range r.Variants {
		lists = append(lists, v.Remedies)
	}
	return lists
}

// resolve fills in the remedies that a rule only names.
func (s *Set) resolve(r *Rule) error {
	for _, list := range r.remedies() {
		for i, remedy := range list {
			if written, ok := s.remedies[remedy.Name]; remedy.Do == "" && ok {
				list[i] = written
			} else if remedy.Do == "" {
				return r.errorAt("remedies", "a remedy needs `do`, or the name of one that has it; none is named %q",
					remedy.Name)
			}
		}
	}
	return nil
}

// inherit gives a rule the wording that it lacks, from the one named as its cause.
func (s *Set) inherit(r *Rule) error {
	if main := s.byName[string(r.Cause)]; main != nil && main != r && r.IsCause() {
		r.Wording, r.Variants = r.Or(main.Wording), slices.Concat(r.Variants, main.Variants)
	}
	if len(r.Messages) > 0 && r.Summary == "" && r.Cause != Harmless {
		return r.errorAt("messages", "the rule needs a `summary`, to say what its messages mean")
	}
	return nil
}
