package redact

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/results"
)

// fill gives a value one of everything that it can hold, and each string its own path after "acme".
func fill(v reflect.Value, path string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString("acme" + path)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), path)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), path)
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() {
				fill(v.Field(i), path+"."+field.Name)
			}
		}
	}
}

// A new field of a trial fails this until it is redacted, or is listed as one that holds no name.
func TestEveryStringOfATrialIsRedactedOrKnown(t *testing.T) {
	harmless := strings.Fields(`
		Versions.Kubernetes Versions.Kubelet Versions.Containerd Nodes.Kubelet Nodes.Runtime
		Pods.Outcome Pods.Reason Pods.Reads.Stale.Object.Kind Steps.Do Outages.Component Crash.Component
		Changes.Do Changes.Object.Kind Changes.Deliveries.Never
		Omissions.Kind Operator.InjectedFault Operator.Holds.Handler Operator.Waits.Handler`)
	run := &results.Run{Trials: make([]results.Trial, 1)}
	fill(reflect.ValueOf(&run.Trials[0]).Elem(), "")
	data, err := json.Marshal(new(Redactor).Run(run).Trials)
	if err != nil {
		t.Fatal(err)
	}
	for _, left := range regexp.MustCompile(`acme\.([\w.]+)`).FindAllStringSubmatch(string(data), -1) {
		if !slices.Contains(harmless, left[1]) {
			t.Errorf("%s is not redacted", left[1])
		}
	}
}
