package harness

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/results"
)

type dyingCluster struct {
	cluster.Cluster
	host   string
	broken chan error
}

func (c dyingCluster) Access() cluster.Access {
	return cluster.Access{Config: &rest.Config{Host: c.host}}
}

func (c dyingCluster) Broken() <-chan error { return c.broken }

func TestDeathDuringTheReadBackIsTheReason(t *testing.T) {
	death, broken := errors.New("etcd exited"), make(chan error, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		broken <- death
		<-r.Context().Done()
	}))
	defer server.Close()

	a := &attempt{runner: &runner{blueprints: []*cluster.Blueprint{{}}}, rounds: 1}
	a.Observer, a.manifest.Variants = silent{}, []results.Variant{{Name: "v"}}
	got, err := a.measure(t.Context(), dyingCluster{host: server.URL, broken: broken}, 0)
	if err != nil || got.Valid || got.InvalidReason != death.Error() || a.final {
		t.Errorf("got %q and %v, want %v", got.InvalidReason, err, death)
	}
}
