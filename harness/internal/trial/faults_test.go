//go:build cluster

package trial

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/results"
)

// Each fault is injected between the trial and a real API server.
var faultTests = map[string]func(*testing.T, cluster.Cluster){
	"the watch is cut and resumed":              watchIsCut,
	"the watch is down while nothing happens":   func(t *testing.T, c cluster.Cluster) { harmlessBreak(t, c, false) },
	"the version expires while nothing happens": func(t *testing.T, c cluster.Cluster) { harmlessBreak(t, c, true) },
	"the watch is down while a pod starts":      func(t *testing.T, c cluster.Cluster) { harmfulBreak(t, c, false, "the pod watch was down for") },
	"the version expires while a pod starts":    func(t *testing.T, c cluster.Cluster) { harmfulBreak(t, c, true, "resource version expired") },
	"the watch goes silent":                     watchGoesSilent,
	"the watch stalls and recovers":             watchStalls,
	"requests fail":                             requestsFail,
	"a component dies":                          componentDies,
	"the run is interrupted":                    runIsInterrupted,
}

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func through(c cluster.Cluster, fault func(*http.Request, http.RoundTripper) (*http.Response, error)) cluster.Cluster {
	faulty := alter(c)
	faulty.access.Config = rest.CopyConfig(faulty.access.Config)
	faulty.access.Config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTrip(func(r *http.Request) (*http.Response, error) { return fault(r, next) })
	})
	return faulty
}

// throughWatches hands the nth pod watch, from 1, to fault.
func throughWatches(c cluster.Cluster, fault func(n int32, r *http.Request, next http.RoundTripper) (*http.Response, error)) cluster.Cluster {
	var watches atomic.Int32
	return through(c, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if strings.HasSuffix(r.URL.Path, "/pods") && r.URL.Query().Get("watch") == "true" {
			return fault(watches.Add(1), r, next)
		}
		return next.RoundTrip(r)
	})
}

// withBody sends r, and lets body stand between the reply and its reader.
func withBody(r *http.Request, next http.RoundTripper, body func(io.Reader) io.Reader) (*http.Response, error) {
	reply, err := next.RoundTrip(r)
	if err == nil {
		reply.Body = struct {
			io.Reader
			io.Closer
		}{body(reply.Body), reply.Body}
	}
	return reply, err
}

func cutAfter(bytes int64) func(io.Reader) io.Reader {
	return func(r io.Reader) io.Reader { return io.LimitReader(r, bytes) }
}

func answer(r *http.Request, code int, body string) (*http.Response, error) {
	header := http.Header{"Content-Type": {"application/json"}}
	if code == http.StatusTooManyRequests {
		header.Set("Retry-After", "1")
	}
	return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(strings.NewReader(body)), Request: r}, nil
}

// expire answers as a server does that has forgotten the watch's version. A
// young cluster forgets nothing.
func expire(r *http.Request) (*http.Response, error) {
	return answer(r, http.StatusOK, `{"type": "ERROR", "object": {"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}}`)
}

func wantInvalid(t *testing.T, spec Spec, reason string) results.Trial {
	t.Helper()
	spec.NoEvidence = true
	result, err := attempt(t.Context(), t, spec)
	if err != nil || result.Valid || result.Reproduced != nil || !strings.Contains(result.InvalidReason, reason) {
		t.Errorf("got error %v, valid %t, reason %q; want an invalid trial because %q", err, result.Valid, result.InvalidReason, reason)
	}
	return result
}

// watchIsCut ends the watch every two seconds, before and during the pods' start.
func watchIsCut(t *testing.T, c cluster.Cluster) {
	// A cut can meet a change of a pod, and the trial is then rightly invalid.
	for range 10 {
		var watches atomic.Int32
		result, err := attempt(t.Context(), t, Spec{NoEvidence: true, Scenario: parse(t, "batches: [{name: a}, {name: b, after: 4500ms}]"),
			Cluster: throughWatches(c, func(n int32, r *http.Request, next http.RoundTripper) (*http.Response, error) {
				watches.Store(n)
				ctx, cut := context.WithCancel(r.Context())
				time.AfterFunc(2*time.Second, cut)
				return next.RoundTrip(r.WithContext(ctx))
			})})
		if err == nil && strings.Contains(result.InvalidReason, "the pod watch was down for") {
			continue
		}
		if err != nil || !result.Valid || watches.Load() < 2 {
			t.Fatalf("got error %v, reason %q, %d watches", err, result.InvalidReason, watches.Load())
		}
		wantReady(t, result, 2)
		return
	}
	t.Error("the watch was never resumed in time")
}

// harmlessBreak ends well before the launch.
func harmlessBreak(t *testing.T, c cluster.Cluster, expired bool) {
	var watches atomic.Int32
	faulty := throughWatches(c, func(n int32, r *http.Request, next http.RoundTripper) (*http.Response, error) {
		switch watches.Store(n); {
		case n == 1:
			return withBody(r, next, cutAfter(0))
		case n == 2 && expired:
			return expire(r)
		case n == 2:
			time.Sleep(time.Second)
		}
		return next.RoundTrip(r)
	})
	wantReady(t, runValid(t, Spec{Cluster: faulty, NoEvidence: true, Wait: 8 * time.Second, Scenario: parse(t, "batches: [{name: p}]")}), 1)
	if want := (map[bool]int32{false: 2, true: 3})[expired]; watches.Load() != want {
		t.Errorf("got %d watches, want %d", watches.Load(), want)
	}
}

// harmfulBreak lasts from the first news of a pod until after it is scheduled.
func harmfulBreak(t *testing.T, c cluster.Cluster, expired bool, reason string) {
	faulty := throughWatches(c, func(n int32, r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if n == 1 {
			return withBody(r, next, cutAfter(1))
		}
		if n == 2 {
			time.Sleep(8 * time.Second)
			if expired {
				return expire(r)
			}
		}
		return next.RoundTrip(r)
	})
	wantInvalid(t, Spec{Cluster: faulty, Scenario: parse(t, "symptom: {notReadyAfter: 1s}\nbatches: [{name: p, kind: Deployment}]")}, reason)
}

type silence struct{ ctx context.Context }

func (s silence) Read([]byte) (int, error) {
	<-s.ctx.Done()
	return 0, s.ctx.Err()
}

func watchGoesSilent(t *testing.T, c cluster.Cluster) {
	faulty := throughWatches(c, func(_ int32, r *http.Request, next http.RoundTripper) (*http.Response, error) {
		return withBody(r, next, func(io.Reader) io.Reader { return silence{r.Context()} })
	})
	wantInvalid(t, Spec{Cluster: faulty, Scenario: parse(t, "timeout: 2s\nsymptom: {notReadyAfter: 1s}\nbatches: [{name: p}]")}, "behind the API server")
}

// A pause is a reader that takes its time to have nothing.
type pause time.Duration

func (p pause) Read([]byte) (int, error) {
	time.Sleep(time.Duration(p))
	return 0, io.EOF
}

// watchStalls holds the first pod's news up, and not the second's.
func watchStalls(t *testing.T, c cluster.Cluster) {
	faulty := throughWatches(c, func(_ int32, r *http.Request, next http.RoundTripper) (*http.Response, error) {
		return withBody(r, next, func(body io.Reader) io.Reader {
			return io.MultiReader(io.LimitReader(body, 1), pause(10*time.Second), body)
		})
	})
	result := runValid(t, Spec{Cluster: faulty, NoEvidence: true, Scenario: parse(t, "batches: [{name: a}, {name: b, after: 11s}]")})
	if ready := result.Pods[0].Ranges["ready"]; ready.Low >= ready.High {
		t.Errorf("got %+v, want ranges for the times that the stall held up", result.Pods[0])
	}
}

// requestsFail fails three requests in seven. One of the three takes effect
// first, and only its reply is lost.
func requestsFail(t *testing.T, c cluster.Cluster) {
	var requests atomic.Int32
	faulty := through(c, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		// The namespace that all trials try first must not pass for this one's own.
		if strings.HasSuffix(r.URL.Path, "/namespaces") {
			return next.RoundTrip(r)
		}
		switch requests.Add(1) % 7 {
		case 1:
			return answer(r, http.StatusTooManyRequests, "")
		case 3:
			return answer(r, http.StatusInternalServerError, "")
		case 5:
			reply, err := next.RoundTrip(r)
			if err == nil {
				err = errors.Join(errors.New("the reply was lost"), reply.Body.Close())
			}
			return nil, err
		default:
			return next.RoundTrip(r)
		}
	})
	result := runOn(t, faulty, parse(t, "batches: [{name: p, pods: 4, secrets: {count: 5}, pvcs: {count: 1}, readinessGates: 1}]"))
	wantReady(t, result, 4)
	secrets, err := clientOf(t, c).CoreV1().Secrets(result.Pods[0].Namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "type=Opaque"})
	if err != nil || len(secrets.Items) != 20 {
		t.Errorf("got %d secrets, %v; want 20", len(secrets.Items), err)
	}
}

// onceLaunched returns a progress function that calls do after the launch.
func onceLaunched(do func()) func(Progress) {
	do = sync.OnceFunc(do)
	return func(p Progress) {
		if p.Launched {
			do()
		}
	}
}

const neverReady = "symptom: {notReadyAfter: 1ms}\nbatches: [{name: p, podTemplate: " + missingSecret + "}]"

func componentDies(t *testing.T, c cluster.Cluster) {
	broken, dying := make(chan error, 1), alter(c)
	dying.broken = broken
	result := wantInvalid(t, Spec{Cluster: dying, Scenario: parse(t, neverReady),
		Progress: onceLaunched(func() { broken <- errors.New("etcd exited") })}, "etcd exited")
	if len(result.Pods) != 1 || result.Pods[0].Outcome != results.OutcomeStopped {
		t.Errorf("got pods %+v, want one that was stopped", result.Pods)
	}
}

func runIsInterrupted(t *testing.T, c cluster.Cluster) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := attempt(ctx, t, Spec{Cluster: c, Scenario: parse(t, neverReady), Progress: onceLaunched(cancel)}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the interruption", err)
	}
}

func nodeIsRemoved(t *testing.T, c cluster.Cluster) {
	client := clientOf(t, c)
	wantInvalid(t, Spec{Cluster: c, Scenario: parse(t, neverReady), Wait: time.Second, Progress: onceLaunched(func() {
		if err := client.CoreV1().Nodes().Delete(t.Context(), "node-2", metav1.DeleteOptions{}); err != nil {
			t.Error(err)
		}
	})}, "node node-2 was removed")
}

// TestLastingFaults holds the faults that take as long as podstall retries.
func TestLastingFaults(t *testing.T) {
	clustertest.Long(t)
	t.Parallel()
	together(t, clustertest.Start(t, nil), map[string]func(*testing.T, cluster.Cluster){
		"the API server is gone": func(t *testing.T, c cluster.Cluster) {
			gone, leave := context.WithCancel(t.Context())
			defer leave()
			faulty := through(c, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				ctx, cancel := context.WithCancel(r.Context())
				context.AfterFunc(gone, cancel)
				if gone.Err() != nil {
					return nil, errors.New("connection refused")
				}
				return next.RoundTrip(r.WithContext(ctx))
			})
			wantInvalid(t, Spec{Cluster: faulty, Scenario: parse(t, neverReady), Progress: onceLaunched(leave)}, "connection refused")
		},
		"pods cannot be created": func(t *testing.T, c cluster.Cluster) {
			faulty := through(c, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pods") {
					return answer(r, http.StatusInternalServerError, "")
				}
				return next.RoundTrip(r)
			})
			wantInvalid(t, Spec{Cluster: faulty, Scenario: parse(t, "timeout: 2s\n"+neverReady)}, "creating Pod p-0")
		},
		"a kubelet stops renewing its lease": func(t *testing.T, c cluster.Cluster) {
			blind := alter(through(c, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if !strings.Contains(r.URL.Path, "/leases/") {
					return next.RoundTrip(r)
				}
				return answer(r, http.StatusOK, `{"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"resourceVersion": "7"}}`)
			}))
			blind.broken = nil
			wantInvalid(t, Spec{Cluster: blind, Scenario: parse(t, "timeout: 5s\n"+neverReady)}, "has not renewed its lease in "+retry.Limit.String())
		},
		"a kubelet lives": func(t *testing.T, c cluster.Cluster) {
			blind := alter(c)
			blind.broken = nil
			wantReproduced(t, runOn(t, blind, parse(t, "timeout: 5s\n"+neverReady)), true)
		},
	})
}
