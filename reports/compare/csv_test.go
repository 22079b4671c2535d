package compare

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/podstall/podstall/scenarios"
)

const cleanCSV = "variant,trial,ready\nold,1,1.5\nold,1,90\nnew,1,1234.5\nnew,1,>600\n"

func readText(text string) (*Source, error) {
	return ReadCSV(strings.NewReader(text), "t.csv", scenarios.MetricReady)
}

func savedForms() map[string]string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanCSV)
	return map[string]string{
		"Windows":            "\ufeff" + strings.ReplaceAll(cleanCSV, "\n", "\r\n"),
		"UTF-16":             utf16,
		"tabs":               strings.ReplaceAll(cleanCSV, ",", "\t"),
		"decimal commas":     "sep=;\nvariant;trial;ready\nold;1;1,500\nold;1;90\nnew;1;1.234,5\nnew;1;> 600\n",
		"quoted commas":      "variant,trial,ready\nold,1,\"1,5\"\nold,1,90\nnew,1,\"1 234,5\"\nnew,1,>600",
		"thousands":          strings.Replace(cleanCSV, "1234.5", `"1,234.5"`, 1),
		"title, empty rows":  "The \"big\" trial, 2026,,\n\n" + strings.ReplaceAll(cleanCSV, "\n", "\n,,\n\n"),
		"typed":              " Ready (s) , TRIAL, note, Variant\n1500ms, 01, , old\n1m30s, 1.0, x, old\n1.2345e3, 1, , new\n>10m, 1, , new\n",
		"milliseconds":       "variant,trial,ready_ms\nold,1,1500\nold,1,90000\nnew,1,1234500\nnew,1,>600000\n",
		"two files joined":   strings.Replace(cleanCSV, "new,1,1234", "variant,trial,ready\nnew,1,1234", 1),
		"a trailing comma":   strings.ReplaceAll(cleanCSV, "5\n", "5,\n"),
		"valid in two words": "variant,trial,ready,valid\nold,1,1.5,TRUE\nold,1,90,yes\nnew,1,1234.5,1\nnew,1,>600,true\n",
	}
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	want := []sample{
		{name: "old", trials: []trial{{"1", NewDistribution([]Range{exactly(1.5), exactly(90)})}}},
		{name: "new", trials: []trial{{"1", NewDistribution([]Range{exactly(1234.5), atLeast(600)})}}},
	}
	for name, text := range savedForms() {
		if got, err := readText(text); err != nil || !reflect.DeepEqual(got.samples, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestCSVErrorsNameTheCause(t *testing.T) {
	const header = "variant,trial,ready\n"
	for text, says := range map[string]string{
		"":                                        "no header",
		"PK\x03\x04":                              "save the sheet as CSV",
		header:                                    "no rows",
		"variant,trial,started\na,1,2":            `has "variant, trial, started"`,
		"trial,ready,Ready\n1,2,3":                "two columns",
		"title\n" + header + "a,1,2\na,2,soon":    `line 4: "soon" is not a time`,
		header + "a,1,-2":                         "cannot be a pod's wait",
		header + "a,1,1767225600":                 "cannot be a pod's wait",
		header + "a,1,0x10p0":                     "not a time",
		header + "a,1,1,5":                        "4 cells and the header 3",
		header + "a,1,2\na,2":                     "line 3: it has 2 cells",
		header + "Total,,99":                      "trial or variant is empty",
		"trial,ready\n1,2\nTotal,2":               "looks like a total",
		header + "a,1,\"2":                        "line 2",
		header + "a,1,\"1,234\"":                  "thousands or decimals",
		"variant;trial;ready\na;1;1,5\na;2;1.234": "one decimal mark",
		"trial,ready,valid\n1,2,maybe":            "true or false",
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
	if s := src.samples[0]; s.invalid != 1 || len(s.trials) != 2 || s.trials[0].pods.Unfinished() != 1 || len(src.warnings) != 2 {
		t.Errorf("got %+v", src)
	}
}

func FuzzReadCSV(f *testing.F) {
	for _, text := range savedForms() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		src, err := readText(text)
		if err != nil {
			return
		}
		result, err := Within(src, scenarios.Gate{Max: 1e9})
		if err == nil {
			_, err = json.Marshal(result)
		}
		if err != nil {
			t.Fatalf("timings that were read cannot be judged: %v", err)
		}
	})
}
