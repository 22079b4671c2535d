package trial

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A verdict is ordered so that the least of several is that of all together.
type verdict int

const (
	absent verdict = iota
	unknown
	present
)

// Judge sets t.Reproduced, and leaves it nil if the trial cannot tell. It reads
// the trial's evidence, so the logs must be in.
func Judge(scenario *scenarios.Scenario, t *results.Trial) error {
	t.Reproduced = nil
	s := scenario.Symptom
	// A stall that kept the steps from running is not the one that they provoke.
	if s == nil || !t.Valid || len(t.Steps) < len(scenario.Steps) {
		return nil
	}
	v := judgePods(s, t.Pods)
	if v != absent && s.Log != "" {
		logged, err := judgeLog(s.Log, t)
		if err != nil {
			return err
		}
		v = min(v, logged)
	}
	if v != unknown {
		t.Reproduced = new(v == present)
	}
	return nil
}

// judgePods judges the parts of a symptom that concern time.
func judgePods(s *scenarios.Symptom, pods []results.Pod) verdict {
	v := present
	if s.NotReadyAfter > 0 {
		v = min(v, enough(s, pods, func(p results.Pod) verdict { return slowToReady(p, s.NotReadyAfter.Seconds()) }))
	}
	if s.NotDeletedAfter > 0 {
		v = min(v, enough(s, pods, func(p results.Pod) verdict { return slowToGo(p, s.NotDeletedAfter.Seconds()) }))
	}
	return v
}

// enough says whether as many pods match as the symptom asks for.
func enough(s *scenarios.Symptom, pods []results.Pod, matches func(results.Pod) verdict) verdict {
	var count [present + 1]int
	for _, pod := range pods {
		if s.Batch == "" || pod.Batch == s.Batch {
			count[matches(pod)]++
		}
	}
	switch need := max(s.Pods, 1); {
	case count[present] >= need:
		return present
	case count[present]+count[unknown] >= need:
		return unknown
	default:
		return absent
	}
}

func slowToReady(p results.Pod, limit float64) verdict {
	switch {
	case p.Ready != nil:
		return exceeds(*p.Ready, limit)
	case p.Terminating != nil:
		return exceeds(*p.Terminating, limit)
	default:
		return outlasts(p.ObservedFor, limit)
	}
}

func slowToGo(p results.Pod, limit float64) verdict {
	switch {
	case p.Terminating == nil:
		return absent
	case p.Deleted != nil:
		return exceeds(*p.Deleted-*p.Terminating, limit)
	default:
		return outlasts(p.ObservedFor-*p.Terminating, limit)
	}
}

// exceeds judges a wait that has ended.
func exceeds(wait, limit float64) verdict {
	if wait > limit {
		return present
	}
	return absent
}

// outlasts judges a wait that has not. A limit may equal the timeout, so it
// allows for rounding.
func outlasts(wait, limit float64) verdict {
	if wait >= limit-1e-6 {
		return present
	}
	return unknown
}

// judgeLog looks for text in the pods' events and the components' logs. Events
// are dropped by design, so only a kubelet's log can show that it is absent.
func judgeLog(text string, t *results.Trial) (verdict, error) {
	events, err := t.Events()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return unknown, err
	}
	if slices.ContainsFunc(events, podEventWith(text)) {
		return present, nil
	}
	names, err := t.Files()
	if err != nil {
		return unknown, err
	}
	v := unknown
	for _, name := range names {
		if isLog, _ := path.Match(results.LogName("*", "*"), name); !isLog {
			continue
		}
		if found, err := inLog(text, t, name); err != nil {
			return unknown, fmt.Errorf("reading %s: %w", name, err)
		} else if found {
			return present, nil
		}
		if isKubelet, _ := path.Match(results.LogName("*", "kubelet"), name); isKubelet {
			v = absent
		}
	}
	return v, nil
}

func podEventWith(text string) func(corev1.Event) bool {
	return func(e corev1.Event) bool {
		return e.InvolvedObject.Kind == "Pod" && (strings.Contains(e.Message, text) || strings.Contains(e.Reason, text))
	}
}

func inLog(text string, t *results.Trial, name string) (bool, error) {
	r, err := t.Open(name)
	if err != nil {
		return false, err
	}
	defer r.Close()
	// Structured logs quote a message, which escapes the quotes in it.
	escaped := strings.TrimSuffix(strconv.Quote(text)[1:], `"`)
	return contains(r, []byte(text), []byte(escaped))
}

// contains searches r in fixed memory. No line is too long for it.
func contains(r io.Reader, texts ...[]byte) (bool, error) {
	overlap := 0
	for _, text := range texts {
		overlap = max(overlap, len(text))
	}
	buffer := make([]byte, overlap+64<<10)
	for kept := 0; ; {
		n, err := r.Read(buffer[kept:])
		window := buffer[:kept+n]
		for _, text := range texts {
			if bytes.Contains(window, text) {
				return true, nil
			}
		}
		if errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		kept = copy(buffer, window[max(0, len(window)-overlap):])
	}
}
