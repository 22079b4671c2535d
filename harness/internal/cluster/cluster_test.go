package cluster

import (
	"errors"
	"testing"
)

func TestCheckNeeds(t *testing.T) {
	needs := []Need{
		{"steps[0]", "restart a kubelet", []string{Local, Kind}},
		{"steps[1]", "restart a kubelet", []string{Local, Kind}},
		{"faults[0]", "disturb etcd", []string{Local}},
	}
	for provider, want := range map[string]string{
		Kind: "faults[0]: the kind provider cannot disturb etcd; use --provider local",
		Existing: "steps[0]: the existing provider cannot restart a kubelet; use --provider local or kind\n" +
			"faults[0]: the existing provider cannot disturb etcd; use --provider local",
	} {
		if err := CheckNeeds(provider, needs); !errors.As(err, new(Refusal)) || err.Error() != want {
			t.Errorf("%s: got %v, want the refusal %q", provider, err, want)
		}
	}
	if err := CheckNeeds(Local, needs); err != nil {
		t.Error(err)
	}
}
