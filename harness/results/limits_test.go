package results

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// repeated compresses text once, and repeats the result, which gzip reads as one file.
func repeated(t *testing.T, text string, times int) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, text)
	check(t, err, w.Close())
	return bytes.Repeat(out.Bytes(), times)
}

func TestAFilePastItsLimitIsRefused(t *testing.T) {
	huge := repeated(t, strings.Repeat(" ", 1<<20), 4096)
	emptyItems := append(repeated(t, `{"items":[`, 1), repeated(t, strings.Repeat("{},", 1000), 2001)...)
	for _, c := range []struct {
		name, want string
		data       []byte
	}{
		{evidenceName, "128 MiB", huge},
		{eventsName, "128 MiB", huge},
		{LogName("n", "kubelet"), "1024 MiB", huge},
		{OperatorThreads, "32 MiB", huge},
		{evidenceName, "2000000 items", emptyItems},
		{eventsName, "500000 items", emptyItems},
		{ProfileName("n", "cpu.pprof"), "32 MiB", repeated(t, string(huge), 1)},
	} {
		trial := Trial{dir: t.TempDir()}
		file := must(evidencePath(trial.dir, c.name))
		check(t, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, c.data, 0o644))
		if _, err := trial.Open(c.name); !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want a refusal that names %s", c.name, err, c.want)
		}
	}
}

func newDraft(t *testing.T) *Draft {
	writer := must(Create(t.TempDir(), Manifest{Variants: []Variant{{Name: "a"}}}))
	t.Cleanup(func() { check(t, writer.Close()) })
	return must(writer.Begin())
}

func TestWhatWouldBeRefusedIsNotStored(t *testing.T) {
	for name, data := range map[string][]byte{
		eventsName:                    []byte("[" + strings.Repeat("0,", 500_000) + "0]"),
		OperatorThreads:               make([]byte, 32<<20+1),
		ProfileName("n", "cpu.pprof"): repeated(t, strings.Repeat(" ", 1<<20), 33),
	} {
		draft, trial := newDraft(t), Trial{Variant: "a", Valid: true}
		check(t, draft.Copy(name, bytes.NewReader(data)), draft.Commit(&trial))
		said := trial.InvalidReason + strings.Join(trial.Notes, "")
		_, err := trial.Open(name)
		isProfile := filepath.Ext(name) == profileSuffix
		if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(said, name) || trial.Valid != isProfile {
			t.Errorf("%s: got %v, in the trial %+v", name, err, trial)
		}
	}
}

func TestALogKeepsItsStartAndSaysIfItWasCut(t *testing.T) {
	draft, name := newDraft(t), LogName("n", "kubelet")
	rapid.Check(t, func(t *rapid.T) {
		pieces, room := rapid.SliceOf(rapid.String()).Draw(t, "pieces"), rapid.IntRange(0, 100).Draw(t, "room")
		w := must(draft.Create(name))
		w.(*compressor).room = int64(room)
		for _, piece := range pieces {
			if n := must(io.WriteString(w, piece)); n != len(piece) {
				t.Fatalf("wrote %d bytes of %d", n, len(piece))
			}
		}
		trial, whole := Trial{Valid: true}, strings.Join(pieces, "")
		closed := w.Close()
		draft.Attach(&trial)
		r := must(trial.Open(name))
		defer r.Close()
		got := string(must(io.ReadAll(r)))
		if closed != nil || got != whole[:min(room, len(whole))] || trial.Valid != (got == whole) {
			t.Fatalf("got %q, %v; valid is %t", got, closed, trial.Valid)
		}
	})
}

func TestOnlyTheItemsOfListsAreCounted(t *testing.T) {
	for text, items := range map[string]int64{
		`[ 1, null, "a", {}, [ ] ]`:                     5,
		`{"a": [{"b": 1, "c": {}}, {"d": ["e"]}]}`:      3,
		`["\\", "\",[{", "a:b::", {"k\":": ",,,"}, []]`: 5,
	} {
		_, within := (&itemCounter{room: items}).Write([]byte(text))
		_, past := (&itemCounter{room: items - 1}).Write([]byte(text))
		if within != nil || !errors.Is(past, ErrTooLarge) {
			t.Errorf("%s: got %v with room for %d items, and %v with less", text, within, items, past)
		}
	}
}

func TestEvidenceWithAChangedDigitIsRefused(t *testing.T) {
	var packed bytes.Buffer
	w := must(gzip.NewWriterLevel(&packed, gzip.NoCompression))
	must(io.WriteString(w, `{"beforeStops":[12345]}`))
	check(t, w.Close())
	trial := Trial{dir: t.TempDir()}
	file := must(evidencePath(trial.dir, evidenceName))
	changed := bytes.Replace(packed.Bytes(), []byte("12345"), []byte("92345"), 1)
	check(t, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, changed, 0o644))
	if e, err := trial.Evidence(); !errors.Is(err, gzip.ErrChecksum) {
		t.Errorf("got %+v, %v", e, err)
	}
}
