// Package kopf treats pods as the Python framework kopf 1.35.4 does, as far as
// an API server or a reader of the log can tell. It knows no particular
// operator: handlers are given to it.
package kopf

import (
	"context"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
)

// Config describes an operator.
type Config struct {
	Namespaces []string
	// Match picks the pods that the handlers are for.
	Match func(*corev1.Pod) bool
	// OnEvent sees every watch event, runs first, and is never retried. The others are
	// retried until they succeed.
	OnEvent, OnCreate, OnDelete Handler
	// Workers is the number of threads that all handlers share.
	Workers int
	// WorkerLimit is how many pods may have a worker at a time; 0 is all.
	WorkerLimit int
	// Backoff is the wait after a handler's unexpected error. kopf's is a minute.
	Backoff time.Duration
	// WatchTimeout closes each watch after this long; 0 is never.
	WatchTimeout time.Duration
	// Mute, if set, sees each pod that a watch delivers. Once it returns true,
	// that watch stays open and delivers nothing more, as when a load balancer
	// drops a connection and tells neither end.
	Mute func(*corev1.Pod) bool
	Log  io.Writer
}

// An Operator is one kopf process. The only state that survives it is stored on the pods.
type Operator struct {
	config  Config
	client  typedcorev1.CoreV1Interface
	log     *journal
	threads *pool

	mu      sync.Mutex
	inboxes map[types.UID]*inbox
	// queue holds the pods that wait for one of WorkerLimit places, oldest first.
	queue   []types.UID
	workers sync.WaitGroup
}

// NewClient returns a client that speaks JSON, as kopf does.
func NewClient(config *rest.Config) (typedcorev1.CoreV1Interface, error) {
	config = rest.CopyConfig(config)
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.UserAgent = "kopf/1.35.4 (podstall mock)"
	// Recent servers warn about status.kopf on every patch; kopf does not listen.
	config.WarningHandler, config.WarningHandlerWithContext = nil, rest.NoWarnings{}
	return typedcorev1.NewForConfig(config)
}

// New returns an operator that can be run once.
func New(client typedcorev1.CoreV1Interface, config Config) *Operator {
	return &Operator{
		config:  config,
		client:  client,
		log:     &journal{out: config.Log, events: workqueue.NewTyped[*corev1.Event]()},
		threads: newPool(config.Workers),
		inboxes: map[types.UID]*inbox{},
	}
}

// Run handles pods until ctx ends, which stands for the death of the process:
// handlers are cut short and nothing is cleaned up. It returns an error only if a
// watch cannot be kept up.
func (o *Operator) Run(ctx context.Context) error {
	o.log.print(activitiesLogger, levelInfo, "Initial authentication has been initiated.")
	o.log.print(activitiesLogger, levelInfo, "Initial authentication has finished.")

	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { o.log.postEvents(running, o.client); return nil })
	for _, namespace := range o.config.Namespaces {
		group.Go(func() error { return o.watch(running, namespace) })
	}
	err := group.Wait()
	o.workers.Wait()
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Being stopped is the usual end.
	}
	return err
}
