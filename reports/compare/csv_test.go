package compare

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/scenarios"
)

const cleanCSV = "variant,trial,ready\nold,1,1.5\nold,1,90\nnew,1,1234.5\nnew,1,>600\n"

// readText reads a table, and says why its ready times cannot be used.
func readText(text string) (*Source, error) {
	src, err := ReadCSV(strings.NewReader(text), "t.csv")
	if err != nil {
		return nil, err
	}
	return src, src.load(quantity.Ready.Quantity(), true)
}

func judgeText(text string, g scenarios.Gate) (*Result, error) {
	src, err := ReadCSV(strings.NewReader(text), "t.csv")
	if err != nil {
		return nil, err
	}
	return Decide([]scenarios.Gate{g}, src)
}

func savedForms() map[string]string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanCSV)
	return map[string]string{
		"Windows":                           "\ufeff" + strings.ReplaceAll(cleanCSV, "\n", "\r\n"),
		"UTF-16":                            utf16,
		"tabs":                              strings.ReplaceAll(cleanCSV, ",", "\t"),
		"decimal commas":                    "sep=;\nvariant;trial;ready\nold;1;1,500\nold;1;90\nnew;1;1.234,5\nnew;1;> 600\n",
		"quoted commas":                     "variant,trial,ready\nold,1,\"1,5\"\nold,1,90\nnew,1,\"1 234,5\"\nnew,1,>600",
		"thousands":                         strings.Replace(cleanCSV, "1234.5", `"1,234.5"`, 1),
		"title, empty rows":                 "The \"big\" trial, 2026,,\n\n" + strings.ReplaceAll(cleanCSV, "\n", "\n,,\n\n"),
		"typed":                             " Ready (s) , TRIAL, note, Variant\n1500ms, 01, , old\n1m30s, 1.0, x, old\n1.2345e3, 1, , new\n>10m, 1, , new\n",
		"milliseconds":                      "variant,trial,ready_ms\nold,1,1500\nold,1,90000\nnew,1,1234500\nnew,1,>600000\n",
		"two files joined":                  strings.Replace(cleanCSV, "new,1,1234", "variant,trial,ready\nnew,1,1234", 1),
		"joined, in another order and unit": "variant,trial,ready\nold,1,1.5\nold,1,90\n\ufeffready (ms),Variant,Trial\n1234500,new,1\n>600000,new,1\n",
		"full width, fixed spaces":          "variant,trial,ready（s）\nold,1,１．５\nold,1,90\nnew,1,1\u202f234.5\nnew,1,＞600\n",
		"a trailing comma":                  strings.ReplaceAll(cleanCSV, "5\n", "5,\n"),
		"valid in two words":                "variant,trial,ready,valid\nold,1,1.5,TRUE\nold,1,90,yes\nnew,1,1234.5,1\nnew,1,>600,true\n",
	}
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const want = "old 1 1.5 1.5, old 1 90 90, new 1 1234.5 1234.5, new 1 600 +Inf"
	for name, text := range savedForms() {
		src, err := readText(text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got []string
		for _, s := range src.variants {
			for _, trial := range s.records {
				for _, v := range trial.values[quantity.Ready][""] {
					got = append(got, fmt.Sprintf("%s %s %v %v", s.Name, trial.round, v.Low, v.High))
				}
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestTablesThatOncePassed(t *testing.T) {
	for file, want := range map[string]string{
		"one-slow-pod.csv":     "fail: new stalled in",
		"joined-swapped.csv":   "fail: The p95 ready time of new is 9.96× that of old",
		"thousands-points.csv": `the point of "1.798" on line 3 may separate thousands`,
		"p95-hides.csv":        "fail: The max",
		"three-of-24.csv":      "inconclusive: The max ready time was far above the usual 10.1 s in 3 of 24 trials of new",
		"one-invalid.csv":      "inconclusive: Trial 7 of new is invalid, but it cannot be left out",
		"max-10s.csv":          "fail: The max ready time of new is typically 29.0 s, and not within the limit of 10s",
		"stale-max0.csv":       "fail: The max staleReads of new is typically 5",
	} {
		data, err := os.ReadFile("testdata/" + file)
		if err != nil {
			t.Fatal(err)
		}
		gates := map[string]scenarios.Gate{
			"max-10s.csv":    {Max: "10s"},
			"stale-max0.csv": {Metric: "staleReads", Max: "0"},
		}
		if got := outcome(string(data), gates[file]); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func outcome(table string, g scenarios.Gate) string {
	result, err := judgeText(table, g)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%s: %s", result.Verdict, result)
}

// table repeats rows, with # as the trial, in each of seven rounds.
func table(header string, rows ...string) string {
	for round := range 7 {
		header += "\n" + strings.ReplaceAll(strings.Join(rows, "\n"), "#", fmt.Sprint(round+1))
	}
	return header
}

func TestTables(t *testing.T) {
	memory, watches := scenarios.Gate{Metric: "kubeletMemory", MinDelta: "20Mi"}, scenarios.Gate{Metric: "apiWatches"}
	noRestarts := scenarios.Gate{Metric: "restarts", MaxRatio: noRatio, Max: "0"}
	batches := table("variant,trial,batch,ready", "old,#,web,2", "old,#,db,30", "new,#,web,4", "new,#,db,30")
	for _, c := range []struct {
		name, table string
		gate        scenarios.Gate
		want        string
	}{
		{"7 rounds of 20", table("variant,trial,ready,plannedTrials", "old,#,2,20", "new,#,2,20"), scenarios.Gate{}, "inconclusive: The run is incomplete: old lacks 13 planned trials"},
		{"a look's error rate", table("variant,trial,ready,gateErrorRate", "old,#,2,0.01", "new,#,2,0.01"), scenarios.Gate{}, "at least 8 valid trials"},
		{"a round of one side", table("variant,trial,ready", "old,#,2", "new,#,2") + "\nold,8,2", scenarios.Gate{}, "inconclusive: new lacks 1 trial that old has"},
		{"pods left out", table("variant,trial,ready", "old,#,2", "old,#,2", "new,#,2"), scenarios.Gate{}, "inconclusive: Trial 1 of new has 1 row of 2"},
		{"sizes that are meant", table("variant,trial,ready,trialRows", "old,#,2,2", "old,#,2,2", "new,#,2,1"), scenarios.Gate{}, "pass"},
		{"profiled on one side", table("variant,trial,ready,profiled", "old,#,2,no", "new,#,2,yes"), scenarios.Gate{}, "run all with --profile"},
		{"three decimals", table("variant;trial;ready", "old;#;1.994", "new;#;2.027"), scenarios.Gate{}, "pass"},
		{"settled by another cell", table("variant;trial;ready (ms)", "old;#;1.75", "new;#;1.798"), scenarios.Gate{}, "pass"},
		{"all batches", batches, scenarios.Gate{}, "fail: The max ready time in batch web of new is 2.00×"},
		{"one batch", batches, scenarios.Gate{Batch: "web"}, "fail: The p95 ready time in batch web of new is 2.00×"},
		{"a mistyped batch", batches, scenarios.Gate{Batch: "wbe"}, `did you mean "web"`},
		{"a small gap in memory", table("variant,trial,kubeletMemory (MiB)", "old,#,40", "new,#,55"), memory, "within the 20.0 MiB that is ignored"},
		{"a large one", table("variant,trial,kubeletmemory", "old,#,40Mi", "old,#,", "new,#,83886080"), memory, "fail: The p95 kubeletMemory of new is 2.00× that of old (80.0 MiB against 40.0 MiB"},
		{"none against none", table("variant,trial,apiWatches", "old,#,0", "new,#,0"), watches, "pass"},
		{"one against none", table("variant,trial,apiWatches", "old,#,0", "new,#,1"), watches, "fail: The apiWatches of new is 1 and that of old is 0"},
		{"not measured", table("variant,trial,apiWatches", "old,#,80", "new,#,unmeasured"), watches, "inconclusive: The apiWatches was not measured in 7 of 7 trials of new"},
		{"a count with a point", table("variant,trial,apiWatches", "old,#,980", "new,#,1.200"), watches, "no thousands separator"},
		{"a limit of 0, kept", table("trial,restarts", "#,0"), noRestarts, "pass"},
		{"a limit of 0, broken", table("trial,restarts", "#,1"), noRestarts, "fail"},
	} {
		if got := outcome(c.table, c.gate); !strings.Contains(got, c.want) || len(c.want) == 4 && !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestCSVErrorsNameTheCause(t *testing.T) {
	const header = "variant,trial,ready\n"
	for text, says := range map[string]string{
		"":                                             "no header",
		"PK\x03\x04":                                   "save the sheet as CSV",
		header:                                         "no rows",
		"variant,trial,started\na,1,2":                 `has "variant, trial, started"`,
		"trial,ready,Ready\n1,2,3":                     "two columns",
		"title\n" + header + "a,1,2\na,2,soon":         `line 4: "soon" is not a time`,
		header + "a,1,3..2":                            "not a range",
		header + "a,1,1...5":                           "not a range",
		header + "a,1,-2":                              "cannot be a pod's wait",
		header + "a,1,1767225600":                      "cannot be a pod's wait",
		header + "a,1,0x10p0":                          "not a time",
		header + "a,1,1,5":                             "4 cells and the header 3",
		header + "a,1,2\na,2":                          "line 3: it has 2 cells",
		header + "Total,,99":                           "trial or variant is empty",
		"trial,ready\n1,2\nTotal,2":                    "looks like a total",
		header + "a,1,\"2":                             "line 2",
		header + "a,1,\"1,234\"":                       "thousands or decimals",
		"variant;trial;ready\na;1;1,5\na;2;1.234":      "one decimal mark",
		"trial;ready (ms)\n1;889\n2;1,798":             "thousands or decimals",
		"trial\tready (ms)\n1\t889\n2\t1.798":          "thousands or decimals",
		"trial;ready\n1;889 ms\n2;1.798 ms":            "thousands or decimals",
		"trial;ready (ms)\n1;1.798":                    "thousands or decimals",
		header + "a,1,2\nvariant,trial,started\nb,1,2": "line 3: it needs the columns",
		header + "a,1,2\ntrial,ready,pod\n1,2,b":       "only one of the joined files",
		"trial,ready,valid\n1,2,maybe":                 "true or false",
	} {
		if _, err := readText(text); err == nil || !strings.Contains(err.Error(), says) || !strings.HasPrefix(err.Error(), "t.csv: ") {
			t.Errorf("%q: got %v, want it to say %q", text, err, says)
		}
	}
}

func TestCSVMissingDataIsNotZero(t *testing.T) {
	src, err := readText("trial,ready,valid\n1,,true\n1,2,true\n2,3,true\n3,1,true\n3,,false\n")
	if err != nil {
		t.Fatal(err)
	}
	ready := quantity.Ready.Quantity()
	s := src.variants[0].sample(ready)
	if len(s.invalid) != 1 || len(s.trials) != 2 || s.trials[0].largest().Bounded() || len(src.sheet.warnings(ready)) != 1 {
		t.Errorf("got %+v", src)
	}
}

func FuzzReadCSV(f *testing.F) {
	for _, text := range savedForms() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		result, err := judgeText(text, scenarios.Gate{Max: "1s"})
		if err != nil {
			return
		}
		if _, err = json.Marshal(result); err != nil {
			t.Fatalf("a verdict cannot be written: %v", err)
		}
	})
}
