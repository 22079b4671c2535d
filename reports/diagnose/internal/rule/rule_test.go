package rule

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"
)

func load(files map[string]string) (*Set, error) {
	folder := fstest.MapFS{}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return Load(Folder{"team", folder})
}

func TestABadFileGetsItsLineAndTheReason(t *testing.T) {
	const good = "summary: s\nmessages:\n  - match: [vault is sealed]\n"
	for text, want := range map[string]string{
		"":             "line 1: the file is empty",
		"summary: s\n": "line 1: the rule has no `messages`",
		"\nmessages:\n  - match: [vault is up]\n": "line 2: the rule needs a `summary`",
		good + "stage: volume\n":                  `line 4: unknown value "volume"; did you mean "volumes"?`,
		good + "summery: s\n":                     `line 4: unknown key "summery"`,
		good + "outranks: [b]\n":                  `line 4: no rule is named "b"`,
		good + "outranks: [a]\n":                  "line 4: a outranks itself",
		good + "cause: My Cause\n":                `line 4: the cause "My Cause" must be`,
		good + "    minCount: often\n":            "line 4: the value `often` has the wrong form",
		good + "    subject: '{name}'\n":          "line 3: no pattern of this message captures {name}",
		good + "  - match: [abc]\n":               "line 4: a pattern needs 6 or more characters",
		good + "  - match: ['{a}{b} sealed']\n":   "line 4: two placeholders",
		good + "  - match:\n    - error: x\n":     "line 5: a pattern is one string",
		good + "  - match: [~]\n":                 "line 2: a message needs patterns",
		good + "remedies: [{name: x}]\n":          "line 4: a remedy needs `do`",
		good + "bugs: [{releases: [new]}]\n":      `line 4: "new" is no range of releases`,
		good + "---\n" + good:                     "line 4: a second rule begins",
		good + "\tstage: pull\n":                  "line 4: ",
	} {
		if _, err := load(map[string]string{"a.yaml": text}); err == nil || !strings.Contains(err.Error(), "a.yaml: "+want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if _, err := load(map[string]string{"notes.txt": good}); err == nil || !strings.Contains(err.Error(), "team has no rules") {
		t.Errorf("a folder without rules: got %v", err)
	}
}

func matcher(t *testing.T) *Matcher {
	set, err := load(map[string]string{
		"mount.yaml":   "summary: s\nmessages: [{match: [mount failed], unless: [not registered]}]",
		"missing.yaml": `{summary: s, messages: [{match: ['{kind} "{name}" not found'], subject: "{kind} {name}"}]}`,
		"driver.yaml":  "summary: s\noutranks: [missing]\nmessages: [{match: [driver ... said no]}]",
		"slow.yaml":    "summary: s\nmessages: [{match: ['finished in {took}'], atLeast: 1m}]",
		"timeout.yaml": "cause: unknown\nsummary: s\nmessages: [{match: [timed out]}]",
	})
	if err != nil {
		t.Fatal(err)
	}
	return set.Matcher()
}

func TestWhoseMessageItIs(t *testing.T) {
	m := matcher(t)
	for text, want := range map[string]string{
		`mount failed: secret "db" not found`:        "missing secret db",
		`secret "db" not found, so the mount failed`: "mount",
		`driver x said no: secret "db" not found`:    "driver",
		`said no, the driver`:                        "",
		`mount failed: timed out`:                    "mount",
		`it timed out`:                               "timeout",
		`mount failed: object not registered`:        "",
		`secret "a b" not found`:                     "",
		`finished in 59s`:                            "",
		`finished in 1m2.5s.`:                        "slow",
		`secret "a" is there; secret "b" not found`:  "missing secret b",
		`Secret   \\\"db\\\" NOT found`:              "missing secret db",
		`secret ""db"" not found`:                    "missing secret db",
		`**secret “db” not found**`:                  "missing secret db",
	} {
		got := ""
		if match, ok := m.Find(text, ""); ok {
			got = strings.TrimSpace(match.Rule.Name + " " + match.Subject)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
	if match, _ := m.Find("finished in 1m2s", ""); match.Took != 62*time.Second {
		t.Errorf("it took %s, want 1m2s", match.Took)
	}
	if _, ok := m.Find("mount failed: not regis tered", "mount failed: not registered"); ok {
		t.Error("an exception in one reading did not hold for the other")
	}
}

func TestAMessageIsFoundWhereverItStands(t *testing.T) {
	m := matcher(t)
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-z][a-z0-9.-]{0,20}[a-z]`).Draw(t, "name")
		text := rapid.String().Draw(t, "before") + ` secret "` + name + `" not found` + rapid.String().Draw(t, "after")
		if match, _ := m.Find(text, ""); match.Subject != "secret "+name {
			t.Fatalf("got %+v", match)
		}
	})
}

func TestReleases(t *testing.T) {
	set, err := load(map[string]string{"a.yaml": `{summary: s, messages: [{match: [is sealed]}], remedies: [{do: d, releases: ["-1.18", 1.21.0-1.21.4, "1.30", "1.35-"]}]}`})
	if err != nil {
		t.Fatal(err)
	}
	releases := set.Named("a").Remedies[0].Releases
	for release, want := range map[string]bool{
		"1.18.20": true, "1.19.0": false, "v1.21.4-eks-1": true, "1.21.5": false, "1.21": true, "1.30.9": true, "1.3.0": true, "1.34.3": false, "1.40.0": true, "new": false,
	} {
		if releases.Include(release) != want {
			t.Errorf("%s: want %t", release, want)
		}
	}
	if got, want := releases.String(), "up to 1.18, 1.21.0 to 1.21.4, 1.30 and 1.35 and later"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
