package kopf

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// A pool is a fixed set of threads. Work beyond its size waits its turn, and
// nothing is logged about that.
type pool struct {
	all  []*thread
	free chan *thread
}

// A thread keeps the names of the functions that it is in, outermost first.
type thread struct {
	mu    sync.Mutex
	stack []string
}

func newPool(size int) *pool {
	p := &pool{free: make(chan *thread, size)}
	for range size {
		t := &thread{stack: []string{"_worker"}}
		p.all = append(p.all, t)
		p.free <- t
	}
	return p
}

// run calls work on a free thread, or not at all if ctx ends first.
func (p *pool) run(ctx context.Context, work func(*thread)) {
	select {
	case t := <-p.free:
		defer func() { p.free <- t }()
		if ctx.Err() == nil {
			work(t)
		}
	case <-ctx.Done():
	}
}

// Threads says what each thread of the pool is doing, in the layout of `py-spy dump`.
func (o *Operator) Threads() string {
	var text strings.Builder
	for i, t := range o.threads.all {
		// To py-spy, any thread that is off the CPU is idle, blocked ones too.
		fmt.Fprintf(&text, "Thread %d (idle): \"ThreadPoolExecutor-0_%d\"\n", i+1, i)
		t.mu.Lock()
		for _, function := range slices.Backward(t.stack) {
			fmt.Fprintf(&text, "    %s (mock)\n", function)
		}
		t.mu.Unlock()
	}
	return text.String()
}

// Enter names a function in thread dumps, until leave is called.
func (t *thread) Enter(function string) (leave func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stack = append(t.stack, function)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.stack = t.stack[:len(t.stack)-1]
	}
}
