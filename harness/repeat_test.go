package harness

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// scripted returns the trial that a letter stands for. Pods usually take 1 s.
func scripted(letter byte) results.Trial {
	t := results.Trial{Variant: "v", InvalidReason: "broke " + string(letter), Pods: []results.Pod{{ObservedFor: 0.5}}}
	switch letter {
	case 'v': // valid
		t.Valid, t.InvalidReason, t.Pods[0] = true, "", results.Pod{Ready: new(1.0), ObservedFor: 1}
	case 's': // stalling
		t.Pods[0].ObservedFor = 20
	case 'l': // had lost readiness
		t.Pods[0] = results.Pod{Ready: new(1.0), LostReady: new(2.0), ObservedFor: 20}
	case 't': // past the timeout
		t.Pods[0].ObservedFor = 60
	case 'c':
		t.Crash = &results.Crash{Message: "panic: x"}
	case 'e':
		t.InvalidReason = "kubelet on node-1 ended (exit status 1): unknown flag"
	}
	return t
}

// play runs the last round by a script, after valid earlier rounds. The letter h
// is a final attempt, and ! an interruption, after which the run is resumed.
func play(t rapid.TB, dir string, round int, script string) (stored results.Trial, tries int) {
	scenario := scenarios.Scenario{Timeout: scenarios.Duration(time.Minute)}
	r := &runner{Options: Options{Out: dir, Observer: silent{}}}
	r.manifest.Variants = []results.Variant{{Name: "v", Scenario: scenario}}
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	check(r.open(nil))
	script, tries = strings.Repeat("v", round-1)+script, 1-round
	for at := 1; at <= round; {
		once := func(context.Context) (results.Trial, *results.Draft, bool, error) {
			letter := script[0]
			if script = script[1:]; letter == '!' {
				return results.Trial{}, nil, false, context.Canceled
			}
			trial := scripted(letter)
			trial.Round, tries = at, tries+1
			draft, err := r.folder.Begin()
			return trial, draft, letter == 'h', err
		}
		_, err := r.repeat(context.Background(), slot{round: at}, once)
		if errors.Is(err, context.Canceled) {
			check(r.folder.Close())
			r.folder, err = results.Resume(dir)
		} else {
			at++
		}
		check(err)
	}
	check(r.folder.Close())
	run, err := results.Load(dir)
	check(err)
	kept, err := filepath.Glob(filepath.Join(dir, "attempts", "*", "trial.json"))
	check(err)
	if len(run.Trials) != round || len(kept) != tries-1 {
		t.Fatalf("%d tries left %d trials of %d, and the attempts %q", tries, len(run.Trials), round, kept)
	}
	return run.Trials[round-1], tries
}

func TestAnInvalidTrialIsRepeated(t *testing.T) {
	for _, test := range []struct {
		round         int
		script        string
		reason, notes string
	}{
		{2, "iv", "", "attempt-1 was invalid and was repeated: broke i"},
		{2, "i!iv", "", "attempt-2 was invalid"},
		{2, "ii!j", "broke j", "attempt-2 was invalid"},
		{2, "s", "broke s", "stalling"},
		{2, "l", "broke l", "stalling"},
		{1, "t", "broke t", "stalling"},
		{1, "sv", "broke s", "stalling"},
		{1, "is!v", "broke s", "attempt-1 was invalid"},
		{2, "ic", "broke c", "attempt-1 was invalid"},
		{2, "e", scripted('e').InvalidReason, ""},
		{2, "h", "broke h", ""},
	} {
		got, tries := play(t, t.TempDir(), test.round, test.script)
		if got.InvalidReason != test.reason || tries != len(strings.ReplaceAll(test.script, "!", "")) ||
			!strings.Contains(strings.Join(got.Notes, "\n"), test.notes) {
			t.Errorf("%+v: got %q after %d tries, with notes %q", test, got.InvalidReason, tries, got.Notes)
		}
	}
}

func TestALuckyRepeatNeverHidesHarm(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		script := rapid.StringMatching("(!?[iiivsltce]){3}").Draw(r, "script")
		got, tries := play(r, t.TempDir(), rapid.IntRange(1, 2).Draw(r, "round"), script)
		played := []byte(strings.ReplaceAll(script, "!", ""))[:tries]
		harmless := !slices.ContainsFunc(played, func(letter byte) bool { return letter != 'i' && letter != 'v' })
		if want := harmless && played[tries-1] == 'v'; got.Valid != want {
			r.Errorf("after %q, valid is %t", played, got.Valid)
		}
	})
}
