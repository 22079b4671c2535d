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

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/podstate"
	"github.com/podstall/podstall/harness/results"
)

const (
	// readTimeout is generous, as the components that matter most are overloaded.
	readTimeout = 20 * time.Second
	// maxNodes bounds the load on a large cluster.
	maxNodes = 32
	// parallelReads is how many kubelets are read at once, outside the timed window.
	parallelReads = 4
	maxDocument   = 32 << 20
	// podPage is small, as a pod with hundreds of volumes is large.
	podPage = 100
)

// A reader reads through the API server, and keeps notes on what it could not read.
type reader struct {
	client kubernetes.Interface
	// inOutage, if set, reports whether a step has a component stopped.
	inOutage func() bool

	mu sync.Mutex
	// failed holds the first error for each kind of reading.
	failed map[string]error
}

// check reports whether err is nil. Otherwise it notes that what could not be read, unless
// the reading was cancelled or a step had a component stopped.
func (r *reader) check(what string, err error) bool {
	if err == nil || errors.Is(err, context.Canceled) || r.inOutage != nil && r.inOutage() {
		return err == nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failed == nil {
		r.failed = map[string]error{}
	}
	r.failed[what] = cmp.Or(r.failed[what], err)
	return false
}

// refused reports whether the permission for a kind of reading is missing, so that asking again is useless.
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

// get passes the response to use, and reports whether both the request and use succeeded.
func (r *reader) get(ctx context.Context, what string, request *rest.Request, use func(io.Reader) error) bool {
	if r.refused(what) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	// The client's own header offers protobuf, and a component would then not send its metrics as text.
	body, err := request.SetHeader("Accept", "*/*").Stream(ctx)
	if err == nil {
		defer body.Close()
		// A response that is too long must fail. If it were cut, its lost counters would read as zero.
		err = use(http.MaxBytesReader(nil, body, maxDocument))
	}
	return r.check(what, err)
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
			return errors.New("the response has none of the expected metrics")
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

// config keeps only four of a kubelet's settings. The others, such as staticPodURLHeader, may hold credentials.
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
		err = fmt.Errorf("%d API servers share one address", count)
	}
	return r.check("every API server, so their figures are lower bounds", err)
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

// eachPod visits the pods of a namespace, or of all if that is empty.
func (r *reader) eachPod(ctx context.Context, namespace, fieldSelector string, visit func(*corev1.Pod)) error {
	options := metav1.ListOptions{FieldSelector: fieldSelector, Limit: podPage}
	for {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		page, err := r.client.CoreV1().Pods(namespace).List(ctx, options)
		cancel()
		if err != nil {
			return err
		}
		for i := range page.Items {
			visit(&page.Items[i])
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return nil
		}
	}
}

// A survey is what one pass over some namespaces' pods found.
type survey struct {
	at      time.Time
	waiting []results.WaitingPod
	nodes   map[string]*podstate.Census
}

func (r *reader) survey(ctx context.Context, namespaces ...string) (survey, error) {
	s := survey{at: time.Now().UTC(), nodes: map[string]*podstate.Census{}}
	for _, namespace := range namespaces {
		err := r.eachPod(ctx, namespace, "", func(pod *corev1.Pod) {
			if w, ok := podstate.Waiting(pod, s.at); ok {
				s.waiting = append(s.waiting, w)
			}
			if s.nodes[pod.Spec.NodeName] == nil {
				s.nodes[pod.Spec.NodeName] = new(podstate.Census)
			}
			s.nodes[pod.Spec.NodeName].Add(pod)
		})
		if err != nil {
			return survey{}, err
		}
	}
	return s, nil
}
