package results

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"
)

func FuzzTrialsDecodeAsWithEncodingJSON(f *testing.F) {
	f.Add(string(must(os.ReadFile("testdata/format-1/trials/round-001-variant-1/trial.json"))))
	for _, seed := range []string{
		``, `{"var\`, `{"variant":"\u12`, `{"variant":"\ud800\u0041"}`, `{"seconds":1}` + "\x00x", `{"ſeconds":1}`,
		`{"round":18446744073709551617}`, `{"round":1.0}`, `{"x":[1,]}`, `{"x":01}`,
		`{"pods":[{"name":"a","ready":1}],"pods":[{"uid":"b"}]}`, `{"pods":[null,{"ranges":{"a":null}}]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got, want Trial
		err, wantErr := decodeJSON(trialFile, []byte(text), &got), json.Unmarshal([]byte(text), &want)
		if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; want %+v, %v", got, err, want, wantErr)
		}
	})
}
