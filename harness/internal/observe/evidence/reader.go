// Package evidence asks a cluster's components about themselves: during a
// trial, or in one look at a live namespace. It only reads, and it never reads
// a secret or a ConfigMap.
package evidence

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
)

const (
	// readTimeout is generous, as the components that matter most are overloaded.
	readTimeout = 20 * time.Second
	// maxNodes bounds the load on a large cluster.
	maxNodes = 32
	// sideBySide is how many kubelets are read at once, outside the timed window.
	sideBySide  = 4
	maxDocument = 32 << 20
)

// A reader reads through the API server, and keeps a note of what it could not.
type reader struct {
	client kubernetes.Interface
	// excused, if set, reports whether a step has taken a component away.
	excused func() bool

	mu sync.Mutex
	// failed holds the first error for each kind of thing.
	failed map[string]error
}

// fail notes an error, unless it only says that the work was called off, or
// that a component was away as planned.
func (r *reader) fail(what string, err error) {
	if errors.Is(err, context.Canceled) || r.excused != nil && r.excused() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failed == nil {
		r.failed = map[string]error{}
	}
	if r.failed[what] == nil {
		r.failed[what] = err
	}
}

// refused reports whether asking again for a kind of thing is of no use.
func (r *reader) refused(what string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return apierrors.IsForbidden(r.failed[what]) || apierrors.IsUnauthorized(r.failed[what])
}

func (r *reader) notes() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var notes []string
	for _, what := range slices.Sorted(maps.Keys(r.failed)) {
		notes = append(notes, fmt.Sprintf("could not read %s: %v", what, r.failed[what]))
	}
	return notes
}

// get hands the answer to use, and reports whether all went well.
func (r *reader) get(ctx context.Context, what string, request *rest.Request, use func(io.Reader) error) bool {
	if r.refused(what) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	// Offered protobuf, a component would send its metrics in that.
	body, err := request.SetHeader("Accept", "*/*").Stream(ctx)
	if err == nil {
		defer body.Close()
		// An answer that was cut short without an error would give its lost counters as zero.
		err = use(http.MaxBytesReader(nil, body, maxDocument))
	}
	if err != nil {
		r.fail(what, err)
	}
	return err == nil
}

func (r *reader) proxy(node, path string) *rest.Request {
	return r.client.CoreV1().RESTClient().Get().Resource("nodes").Name(node).SubResource("proxy").Suffix(path)
}

// scrape returns a component's metrics, and what reading them cost.
func (r *reader) scrape(ctx context.Context, what string, request *rest.Request, found func(measure.Dumps) bool,
) (dumps measure.Dumps, cost time.Duration, ok bool) {
	var size int
	ok = r.get(ctx, what, request, func(body io.Reader) (err error) {
		if size, err = dumps.Read(body); err == nil && !found(dumps) {
			return errors.New("the answer has none of them")
		}
		return err
	})
	return dumps, scrapeBase + time.Duration(size)*scrapePerByte, ok
}

func (r *reader) serverSample(ctx context.Context, server kubernetes.Interface,
) (sample results.APIServerSample, cost time.Duration, ok bool) {
	request := server.CoreV1().RESTClient().Get().AbsPath("/metrics")
	found := func(d measure.Dumps) bool { return d.Servers != nil }
	dumps, cost, ok := r.scrape(ctx, "API server metrics", request, found)
	if ok {
		sample = dumps.Servers[0]
		// A server has no such series until the first watch has ended.
		sample.WatchesEnded = cmp.Or(sample.WatchesEnded, new(0.0))
	}
	return sample, cost, ok
}

// config keeps four settings. The rest may hold credentials, as
// staticPodURLHeader does.
func (r *reader) config(ctx context.Context, node string) *results.KubeletConfig {
	var configz struct {
		Config *struct {
			results.KubeletConfig
			FeatureGates struct{ WatchListClient *bool }
		} `json:"kubeletconfig"`
	}
	if !r.get(ctx, "kubelet settings", r.proxy(node, "configz"), func(body io.Reader) error {
		return json.NewDecoder(body).Decode(&configz)
	}) || configz.Config == nil {
		return nil
	}
	configz.Config.Streaming = configz.Config.FeatureGates.WatchListClient
	return &configz.Config.KubeletConfig
}

// hasOneServer reports whether the cluster is known to have a single API server.
// Otherwise the one that answers has seen only a part of the watches and requests.
func (r *reader) hasOneServer(ctx context.Context) bool {
	count, err := r.countServers(ctx)
	if err == nil && count != 1 {
		err = fmt.Errorf("%d share one address", count)
	}
	if err != nil {
		r.fail("every API server, so their figures are lower bounds", err)
	}
	return err == nil
}

func (r *reader) countServers(ctx context.Context) (count int, _ error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	// From Kubernetes 1.26 each server holds a lease, even behind a load balancer.
	identity := metav1.ListOptions{LabelSelector: "apiserver.kubernetes.io/identity=kube-apiserver"}
	leases, err := r.client.CoordinationV1().Leases(metav1.NamespaceSystem).List(ctx, identity)
	if err != nil {
		return 0, err
	} else if len(leases.Items) > 0 {
		return len(leases.Items), nil
	}
	endpoints, err := r.client.CoreV1().Endpoints(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return 0, err
	}
	for _, subset := range endpoints.Subsets {
		count += len(subset.Addresses)
	}
	return count, nil
}
