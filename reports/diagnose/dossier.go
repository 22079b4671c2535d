package diagnose

import (
	"compress/flate"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/metrics"
	"github.com/podstall/podstall/internal/podstate"
)

// A Dossier gathers evidence from outside a run: pasted files, a look at a live
// namespace, or both. The zero value is empty.
type Dossier struct {
	facts    facts
	dumps    metrics.Dumps
	censuses map[string]*podstate.Census
	// counted is the number of pods and volumes in the censuses.
	counted    int
	recognised bool
}

// ErrNoEvidence means that there was nothing to judge, which is not the same as
// finding nothing wrong.
var ErrNoEvidence = errors.New("found nothing to diagnose; give a kubelet's or kopf operator's log, a metrics dump, " +
	"a thread dump, or the output of kubectl get or describe for pods or events")

// Read adds a file of any size, which may be gzipped and may mix kinds of
// evidence with prose. The name is for messages.
func (d *Dossier) Read(name string, r io.Reader) error {
	text, err := asText(r)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	p := paste{Dossier: d}
	err = eachLine(text, p.add)
	p.endDocument()
	p.endDescription()
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case corrupt, errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		d.facts.note(fmt.Sprintf("%q is cut short or damaged, and was read only up to there", name))
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case !p.recognised && !p.background:
		d.facts.note(fmt.Sprintf("%q holds no evidence of a kind that is known", name))
	}
	d.recognised = d.recognised || p.recognised
	return nil
}

// Look adds a look at a live namespace. Call it before any Read.
func (d *Dossier) Look(look *results.Look) {
	f := &d.facts
	d.recognised, f.timed = true, true
	f.notes = append(f.notes, look.Notes...)
	f.addEvidence(&look.Evidence)
	for _, n := range f.nodes {
		n.live = n.work != nil
	}
	for _, w := range look.Waiting {
		if w.Age < slowAfter {
			continue
		}
		switch p := f.addWaiting(w); {
		case w.Terminating:
		case w.Node == "":
			p.forNode = w.Age
		case !w.Running:
			p.forStart = w.Age
		default:
			p.forReady = w.Age
		}
	}
	f.addEventObjects(look.Events)
}

// Diagnose judges all that was added. Add nothing after it.
func (d *Dossier) Diagnose() (Diagnosis, error) {
	if !d.recognised {
		return Diagnosis{}, ErrNoEvidence
	}
	d.addDumps()
	for name, census := range d.censuses {
		if n := d.facts.node(name); n.Demand == nil {
			n.Demand = census.Demand(noTime)
		}
	}
	d.facts.mergeNodes()
	drafts := judge(&d.facts)
	return rank(drafts, d.facts.notes), nil
}

// addDumps takes two dumps of one process as before and after, and one alone as
// all that happened since its start.
func (d *Dossier) addDumps() {
	for _, k := range d.dumps.Kubelets {
		n := d.facts.node(k.Node)
		work := k.KubeletSample
		if len(n.Samples) > 0 && k.Born > 0 && orZero(k.Requests).Count > orZero(n.Samples[0].Requests).Count {
			work = kubeletChange([]results.KubeletSample{n.Samples[0], k.KubeletSample})
		}
		if !n.live && (n.work == nil || k.Born > 0 || orZero(work.Requests).Seconds > orZero(n.work.Requests).Seconds) {
			n.Samples, n.work = append(n.Samples, k.KubeletSample), &work
		}
	}
	if servers := d.dumps.Servers; len(servers) > 0 && d.facts.server == nil {
		d.facts.server = &servers[len(servers)-1]
	}
}

// A paste is one file that is being read.
type paste struct {
	*Dossier
	// recognised is set by evidence of how pods fare, and background by settings
	// and specs, which cannot show by themselves that all is well.
	recognised, background bool
	document               document
	description            description
	threads                threadReader
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")

// add offers a line to each reader in turn, those of a strict form first.
func (p *paste) add(raw string) {
	if strings.IndexByte(raw, 0x1b) >= 0 {
		raw = colour.ReplaceAllString(raw, "")
	}
	raw = strings.TrimPrefix(strings.ReplaceAll(raw, "\u00a0", " "), "\ufeff")
	for strings.HasPrefix(raw, ">") {
		raw = strings.TrimPrefix(raw[1:], " ")
	}
	if !p.addToDocument(raw) {
		p.addLoose(raw)
	}
}

// addLoose takes a line that is no part of a YAML or JSON document.
func (p *paste) addLoose(raw string) {
	line := strings.Trim(raw, " \t`")
	if line == "" {
		return
	}
	known := p.threads.add(&p.facts.operator, line) ||
		line[0] >= 'a' && p.dumps.Add([]byte(line)) ||
		p.addTableRow(line) ||
		p.addDescribed(line) ||
		p.facts.operator.addLine(line) ||
		p.facts.addKubeletLine("", line)
	if !known {
		p.addSettings(line)
	}
	p.recognised = p.recognised || known
}

// addSettings reads a kubelet's /configz or configuration file.
func (p *paste) addSettings(line string) {
	if !strings.Contains(line, "kubeAPI") {
		return
	}
	n := p.facts.node("")
	config := orZero(n.Config)
	if qps, err := strconv.ParseUint(field(line, "kubeAPIQPS"), 10, 31); err == nil {
		config.QPS = float64(qps)
	}
	if burst := number(field(line, "kubeAPIBurst")); burst > 0 {
		config.Burst = burst
	}
	replace(&config.Strategy, field(line, "ChangeDetectionStrategy"))
	if config != (results.KubeletConfig{}) {
		n.Config, p.background = &config, true
	}
}
