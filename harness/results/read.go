package results

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/goccy/go-json"
	"golang.org/x/sync/errgroup"
)

// ErrDifferentRuns means that folders are not shards of one run.
var ErrDifferentRuns = errors.New("the folders are not shards of one run")

// Load reads a run folder, or merges the shards of one run.
func Load(dir string, shards ...string) (*Run, error) {
	run, err := loadOne(dir)
	if err != nil {
		return nil, err
	}
	seen := map[int]string{run.Shard.Index: dir}
	for _, next := range shards {
		shard, err := loadOne(next)
		if err != nil {
			return nil, err
		}
		if why := run.notShardOf(shard.Manifest); why != "" {
			return nil, fmt.Errorf("%w: %s and %s %s", ErrDifferentRuns, dir, next, why)
		}
		if other, ok := seen[shard.Shard.Index]; ok {
			return nil, fmt.Errorf("%s and %s are both shard %d/%d; give each shard once",
				other, next, shard.Shard.Index, shard.Shard.Count)
		}
		seen[shard.Shard.Index] = next
		run.Dirs = append(run.Dirs, next)
		run.Trials = append(run.Trials, shard.Trials...)
	}
	if len(shards) > 0 {
		for i := 1; i <= run.Shard.Count; i++ {
			if _, ok := seen[i]; !ok {
				run.Notes = append(run.Notes, fmt.Sprintf("shard %d/%d is missing", i, run.Shard.Count))
			}
		}
		run.Shard = Shard{}
	}
	names := run.variantNames()
	slices.SortFunc(run.Trials, func(a, b Trial) int {
		return cmp.Or(a.Round-b.Round, slices.Index(names, a.Variant)-slices.Index(names, b.Variant))
	})
	return run, nil
}

func (m Manifest) notShardOf(other Manifest) string {
	switch {
	case m.Shard.Count == 0 || m.Shard.Count != other.Shard.Count:
		return "were not made with the same --shard count"
	case m.Seed != other.Seed:
		return "have different seeds"
	case m.Provider != other.Provider:
		return "used different providers"
	case !reflect.DeepEqual(m.Variants, other.Variants):
		return "differ in their scenario or binaries"
	}
	return ""
}

func (m Manifest) variantNames() []string {
	names := make([]string, len(m.Variants))
	for i, v := range m.Variants {
		names[i] = v.Name
	}
	return names
}

// IsRun reports whether a folder holds a run, even a damaged one. The name of the manifest
// is not enough, because other tools write a run.json too.
func IsRun(dir string) bool {
	data, err := os.ReadFile(filepath.Join(dir, manifestFile))
	_, noTrials := os.Stat(filepath.Join(dir, trialsDir))
	return err == nil && (noTrials == nil || strings.Contains(string(data), `"formatVersion"`))
}

func loadOne(dir string) (*Run, error) {
	m, err := readManifest(dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(filepath.Join(dir, trialsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() })
	run := &Run{Manifest: m, Dirs: []string{dir}, Trials: make([]Trial, len(entries))}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, e := range entries {
		t := &run.Trials[i]
		t.dir = filepath.Join(dir, trialsDir, e.Name())
		group.Go(t.read)
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	// A copied or misplaced trial would count twice or not at all.
	names, seen := m.variantNames(), map[[2]int]string{}
	for i := range run.Trials {
		t := &run.Trials[i]
		variant := slices.Index(names, t.Variant)
		if variant < 0 {
			return nil, fmt.Errorf("%s is a trial of %q, which this run does not have; move it out", t.dir, t.Variant)
		}
		slot := [2]int{variant, t.Round}
		if other, ok := seen[slot]; ok {
			return nil, fmt.Errorf("%s and %s are the same trial; remove one", other, t.dir)
		}
		seen[slot] = t.dir
		t.migrate(&m.Variants[variant].Scenario)
	}
	return run, nil
}

func readManifest(dir string) (m Manifest, _ error) {
	file := filepath.Join(dir, manifestFile)
	// The version is read alone first: a newer manifest may not decode at all.
	var header struct {
		FormatVersion int `json:"formatVersion"`
	}
	data, err := os.ReadFile(file)
	if err == nil {
		err = decodeJSON(file, data, &header)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return m, fmt.Errorf("%s is not a run folder; name one that `podstall run` wrote: %w", dir, err)
	case err != nil:
		return m, err
	case header.FormatVersion < 1:
		return m, fmt.Errorf("%s has no formatVersion; name a folder that `podstall run` wrote", file)
	case header.FormatVersion > FormatVersion:
		return m, fmt.Errorf("%s has format %d and this podstall reads up to %d; upgrade podstall",
			dir, header.FormatVersion, FormatVersion)
	}
	err = decodeJSON(file, data, &m)
	return m, err
}

func (t *Trial) read() error {
	file := filepath.Join(t.dir, trialFile)
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	// Without a capacity, a long list of pods would be copied many times as it grows.
	t.Pods = make([]Pod, 0, bytes.Count(data, []byte(`"observedFor"`)))
	return decodeJSON(file, data, t)
}

// decodeJSON uses go-json, as reading is most of what a report of many pods costs.
// FuzzTrialsDecodeAsWithEncodingJSON checks that it gives the same values.
func decodeJSON[T any](file string, data []byte, into *T) error {
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is damaged; restore it from the original run: %w", file, err)
	}
	return nil
}
