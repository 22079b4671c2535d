package local

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
)

// answerHealthCheck lets the controller manager start while the API server sleeps before creating its default
// roles. The controller manager needs none of them, but it first requests /healthz, which fails until they exist.
//
// The controller manager connects to the API's service address. The API server listens on all addresses, but a
// listener on that one address takes precedence. This listener answers the first connection, and then closes.
func (h *host) answerHealthCheck(ctx context.Context, id identity) (stop func(), err error) {
	certificate, err := tls.X509KeyPair(id.cert, id.key)
	if err != nil {
		return nil, err
	}
	sharing := net.ListenConfig{Control: func(_, _ string, conn syscall.RawConn) error {
		// If the option is not set, Listen fails.
		share := func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1) }
		return conn.Control(share)
	}}
	var listener net.Listener
	if err := h.InNetwork(func() (err error) {
		listener, err = sharing.Listen(ctx, "tcp4", addon.APIService)
		return err
	}); err != nil {
		return nil, err
	}
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	return answer(tls.NewListener(listener, config), func(w http.ResponseWriter, r *http.Request) {
		_ = listener.Close() // It fails only if it is already closed.
		w.Header().Set("Connection", "close")
		if r.URL.Path != "/healthz" {
			// client-go repeats this at once, and reaches the API server.
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}), nil
}

// answerDockerProbe saves an old kubelet five seconds of sleep. Whatever its runtime, the kubelet
// asks Docker for its root folder five times before it assumes the default. This answers with the
// default at once. The answer has no version, so the kubelet still concludes that there is no Docker.
func (h *host) answerDockerProbe() (stop func(), err error) {
	listener, err := net.Listen("unix", h.Path("/run/docker.sock"))
	if err != nil {
		return nil, err
	}
	return answer(listener, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"DockerRootDir": "/var/lib/docker"}`)
	}), nil
}

// answer serves until it is stopped. If that fails, a component only starts later.
func answer(listener net.Listener, handler http.HandlerFunc) (stop func()) {
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: handler}
	go func() { _ = server.Serve(listener) }()
	return func() { _ = server.Close() }
}
