package redact_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/podstall/podstall/reports/diagnose/finding"

	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/diagnose"
	"github.com/podstall/podstall/reports/internal/redact"
)

// A new field that holds text fails this test until someone has decided what of it may be shown in public.
func TestEveryStoredTextIsClassed(t *testing.T) {
	classed := map[string]bool{}
	redact.TextFields(reflect.TypeFor[results.Run](), classed)
	redact.TextFields(reflect.TypeFor[results.Evidence](), classed)
	redact.TextFields(reflect.TypeFor[diagnose.Diagnosis](), classed)
	redact.TextFields(reflect.TypeFor[invariant.Violation](), classed)
	redact.TextFields(reflect.TypeFor[compare.NewMessage](), classed)
	for field, ok := range classed {
		if !ok {
			t.Errorf("%s has no class; add it to a row in reports/internal/redact/classes.go", field)
		}
	}
	if !classed["Pod.Message"] || !classed["Calls.Name"] || !classed["Remedy.Do"] {
		t.Errorf("the search missed fields: %v", classed)
	}
}

func TestAFieldWithNoClassIsRedacted(t *testing.T) {
	type later struct {
		Text  string
		List  []*string
		ByKey map[string]string
		Raw   json.RawMessage
		Count int
	}
	value := later{"acme", []*string{new("acme")}, map[string]string{"acme-key": "acme"}, []byte(`"acme"`), 7}
	r := new(redact.Redactor)
	got, err := json.Marshal(redact.Copy(r, value))
	want := `{"Text":"name-1","List":["name-1"],"ByKey":{"name-2":"name-1"},"Raw":null,"Count":7}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	if *value.List[0] != "acme" || value.ByKey["acme-key"] != "acme" {
		t.Error("the original has changed")
	}
}

func TestAFindingLosesTheNamesOfItsEvidenceThatItDoesNotList(t *testing.T) {
	r := new(redact.Redactor)
	redact.Learn(r, results.Neighbours{Calls: []results.Calls{{Name: "hook.acme.example"}}})
	redact.Learn(r, struct{ Later string }{"walnut"})
	got := redact.Copy(r, finding.Finding{Summary: "Calls to hook.acme.example for walnut dawdle."}).Summary
	if want := "Calls to name-1 for name-2 dawdle."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAVersionLosesItsPrivateSuffix(t *testing.T) {
	got := redact.Copy(new(redact.Redactor), results.Node{Kubelet: "1.33.0-rc.1", Runtime: "containerd://1.7.2-acme.3"})
	if got.Kubelet != "1.33.0-rc.1" || !strings.HasPrefix(got.Runtime, "containerd://1.7.2-name-1") {
		t.Errorf("got %+v", got)
	}
}
