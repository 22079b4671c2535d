package redact

import (
	"path"
	"regexp"
	"strings"

	"github.com/google/pprof/profile"
)

// upstream matches the functions of Go itself and of the projects under test.
var upstream = regexp.MustCompile(`^(?:` +
	`(?:bufio|bytes|compress|container|context|crypto|encoding|errors|fmt|hash|internal|io|maps|math|net|os|path|` +
	`reflect|regexp|runtime|slices|sort|strconv|strings|sync|syscall|time|unicode|vendor)[./]|` +
	`(?:k8s\.io|sigs\.k8s\.io|go\.etcd\.io|golang\.org|google\.golang\.org|` +
	`github\.com/(?:containerd|opencontainers|google|prometheus))/)`)

// frame redacts a frame of a stack, unless its function is public. A bug report
// is of little use without those.
func (r *Redactor) frame(frame string) string {
	function, place, _ := strings.Cut(frame, " (")
	switch {
	case !upstream.MatchString(function):
		return r.Quote(frame)
	case place == "":
		return function
	}
	// The folders are those of whoever built the program.
	return function + " (" + path.Base(place)
}

// Profile redacts a profile in place, and returns it. Public functions keep their names.
func (r *Redactor) Profile(p *profile.Profile) *profile.Profile {
	if r == nil {
		return p
	}
	p.Comments = nil
	for _, f := range p.Function {
		if f.Filename = path.Base(f.Filename); !upstream.MatchString(f.Name) {
			f.Name, f.Filename = r.Name("function", f.Name), ""
		}
		f.SystemName = f.Name
	}
	for _, m := range p.Mapping {
		m.File, m.BuildID = "", ""
	}
	for _, s := range p.Sample {
		s.Label = nil
	}
	return p
}
