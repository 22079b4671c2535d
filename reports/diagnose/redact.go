package diagnose

import "github.com/podstall/podstall/reports/internal/redact"

// A Redactor replaces names with aliases such as pod-1, for posting in public.
// One name always gets one alias. The zero value is ready to use, by one
// goroutine at a time; a nil Redactor changes nothing.
type Redactor redact.Redactor

func (r *Redactor) inner() *redact.Redactor { return (*redact.Redactor)(r) }

// Name returns the alias of a name of some kind, such as "pod" or "node", and
// has Text replace the name from now on.
func (r *Redactor) Name(kind, name string) string { return r.inner().Name(kind, name) }

// Quote redacts text from a cluster: only figures and Kubernetes' own words are kept.
func (r *Redactor) Quote(text string) string { return r.inner().Quote(text) }

// Text redacts podstall's prose, such as a note: its own words are kept too.
func (r *Redactor) Text(text string) string { return r.inner().Text(text) }

// Diagnosis returns a redacted copy of d.
func (r *Redactor) Diagnosis(d Diagnosis) Diagnosis { return redact.Copy(r.inner(), d) }
