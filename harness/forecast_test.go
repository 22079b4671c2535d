package harness_test

import (
	"strings"
	"testing"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/scenarios"
)

func TestAClusterThatTheProviderCannotGiveIsRefused(t *testing.T) {
	const pools = `variants: [{name: old, set: {cluster.nodeSelector: {pool: old}}},
		{name: new, set: {cluster.nodeSelector: {pool: new}}}]`
	for _, c := range []struct {
		provider     harness.Provider
		fields, want string
	}{
		{harness.Local, pools, "add --provider existing"},
		{harness.Kind, pools, "add --provider existing"},
		{harness.Local, "cluster: {kindConfig: three-workers}", "add --provider kind"},
	} {
		text := "{apiVersion: podstall/v1, name: test, batches: [{name: web}], " + c.fields + "}"
		plan, err := scenarios.Parse("test", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		_, err = harness.Preview(t.Context(), plan, harness.Options{Provider: c.provider})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s on %s: got %v, want %q", c.fields, c.provider, err, c.want)
		}
	}
}
