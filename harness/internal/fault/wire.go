// Package fault injects a scenario's faults. A Schedule says which of them apply to a call. The
// proxies for the API server and etcd are here. The other targets are in package neighbour.
package fault

import (
	"bytes"
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/scenarios"
)

// Addons lists the proxies for the API server and etcd.
func Addons() []addon.Addon {
	api, etcd := AskedBy(scenarios.TargetAPI), AskedBy(scenarios.TargetEtcd)
	return []addon.Addon{
		{Name: "api-proxy", To: "inject faults into calls to the API server", AskedBy: api, Serve: serveAPI},
		{Name: "etcd-proxy", To: "inject faults into calls to etcd", AskedBy: etcd, Serve: serveEtcd},
	}
}

// AskedBy returns an addon.Addon.AskedBy that finds the first fault with a target
// and, if any are given, one of the calls.
func AskedBy(target scenarios.Target, calls ...string) func(*scenarios.Scenario) string {
	return func(s *scenarios.Scenario) string {
		return addon.First("faults[%d]", s.Faults, func(f scenarios.Injection) bool {
			return f.Target == target && (calls == nil || slices.Contains(calls, f.Match.Call))
		})
	}
}

// An exchange is one HTTP request on its way through a proxy.
type exchange struct {
	faults picked
	// watch is set if the answer goes on for as long as the client listens.
	watch bool
	to    url.URL
	via   http.RoundTripper
	// refuse answers with an injected error, in the target's own protocol.
	refuse func(http.ResponseWriter, scenarios.Refusal)
	// unreachable is called when the server cannot be asked.
	unreachable func()
}

// serve delays a request before the server sees it. For a watch it delays the response instead, so
// that a fault also applies to watches that are already open.
func (x exchange) serve(w http.ResponseWriter, r *http.Request) {
	began := time.Now()
	if effect := x.faults.at(began); !x.watch || effect.Error != "" {
		if x.faults.hold(r.Context(), began) != nil {
			return
		}
		if effect.Error != "" {
			x.refuse(w, effect.Error)
			return
		}
	}
	proxy := httputil.ReverseProxy{
		Rewrite:    func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = x.to.Scheme, x.to.Host },
		Transport:  x.via,
		BufferPool: buffers{},
		// Every watch ends with a cancelled read, which is not worth logging.
		ErrorLog: log.New(io.Discard, "", 0),
		ErrorHandler: func(_ http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				log.Printf("%s is unreachable: %v", x.to.Host, err)
				x.unreachable()
			}
			panic(http.ErrAbortHandler)
		},
	}
	if holding := x.faults.holding(); x.watch && len(holding.indexes) > 0 {
		proxy.ModifyResponse = func(response *http.Response) error {
			if response.StatusCode != http.StatusSwitchingProtocols {
				response.Body = holding.delayLine(r.Context(), response.Body)
			}
			return nil
		}
	}
	proxy.ServeHTTP(w, r)
}

// holding keeps only the faults that delay or mute a response. No others apply to an open watch.
func (p picked) holding() picked {
	p.indexes = slices.DeleteFunc(slices.Clone(p.indexes), func(i int) bool {
		f := p.schedule.faults[i]
		return f.Delay == 0 && !f.Mute
	})
	return p
}

// hold waits until data that was sent at a given time may arrive: after the delay that applied at
// that time, and once no mute fault is active.
func (p picked) hold(ctx context.Context, sent time.Time) error {
	if err := retry.Sleep(ctx, p.at(sent).Delay-time.Since(sent)); err != nil {
		return err
	}
	return poll(ctx, func() bool { return !p.at(time.Now()).Mute })
}

const (
	chunkSize = 32 << 10
	// chunksInFlight bounds what a delayed watch holds. Past that the server is
	// kept waiting, as by any slow reader.
	chunksInFlight = 4096
)

// delayLine returns the content of body in order. Each chunk is delayed from its own arrival, so
// delays do not add up. Closing the result closes body.
func (p picked) delayLine(ctx context.Context, body io.ReadCloser) io.ReadCloser {
	type chunk struct {
		data []byte
		err  error
		sent time.Time
	}
	chunks := make(chan chunk, chunksInFlight)
	go func() {
		defer close(chunks)
		for buffer := make([]byte, chunkSize); ; {
			n, err := body.Read(buffer)
			select {
			case chunks <- chunk{bytes.Clone(buffer[:n]), err, time.Now()}:
			case <-ctx.Done():
				return
			}
			if err != nil {
				return
			}
		}
	}()
	out, in := io.Pipe()
	go func() {
		defer func() { in.CloseWithError(ctx.Err()) }()
		for c := range chunks {
			if p.hold(ctx, c.sent) != nil {
				return
			}
			if _, err := in.Write(c.data); err != nil || c.err != nil {
				in.CloseWithError(c.err)
				return
			}
		}
	}()
	context.AfterFunc(ctx, func() { out.CloseWithError(ctx.Err()) })
	return readCloser{out, body}
}

type readCloser struct {
	io.Reader
	io.Closer
}

// buffers saves each request from allocating 32 KiB to copy a response.
type buffers struct{}

var bufferPool = sync.Pool{New: func() any { return new([chunkSize]byte) }}

func (buffers) Get() []byte  { return bufferPool.Get().(*[chunkSize]byte)[:] }
func (buffers) Put(b []byte) { bufferPool.Put((*[chunkSize]byte)(b)) }

// maxStreams is the API server's limit for one connection. With a lower limit, a kubelet would
// open more connections than it does without the proxy.
const maxStreams = 1000
