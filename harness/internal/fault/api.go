package fault

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"log"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	certutil "k8s.io/client-go/util/cert"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/scenarios"
)

// serveAPI is a proxy at the API's service address. For each client connection it opens one to an API server,
// with that client's certificate. So the server authorizes and queues each request as it would without the proxy.
func serveAPI(_ context.Context, env *addon.Env) error {
	ca, err := certutil.NewPool(addon.CAFile)
	if err != nil {
		return err
	}
	listener, err := env.Listen("tcp", addon.APIService)
	if err != nil {
		return err
	}
	schedule := NewSchedule(env)
	var links sync.Map
	server := &http.Server{
		ReadHeaderTimeout: time.Minute,
		TLSConfig:         &tls.Config{ClientAuth: tls.VerifyClientCertIfGiven, ClientCAs: ca},
		HTTP2:             &http.HTTP2Config{MaxConcurrentStreams: maxStreams},
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			l := &link{client: conn}
			links.Store(conn, l)
			return context.WithValue(ctx, linkKey{}, l)
		},
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateClosed || state == http.StateHijacked {
				if l, ok := links.LoadAndDelete(conn); ok {
					l.(*link).release()
				}
			}
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			l := r.Context().Value(linkKey{}).(*link)
			if err := l.open(env, r, &tls.Config{RootCAs: ca, MinVersion: tls.VersionTLS12}); err != nil {
				l.hangUp()
				return
			}
			call := describeRequest(r)
			call.Match.Client, call.Match.Server = clientOf(userOf(r)), l.server
			exchange{
				faults: schedule.pick(scenarios.TargetAPI, call), watch: call.Match.Verb == "watch",
				to: url.URL{Scheme: "https", Host: l.address}, via: l.transport,
				refuse: refuseRequest, unreachable: l.hangUp,
			}.serve(w, r)
		}),
	}
	return server.ServeTLS(listener, addon.CertFile, addon.KeyFile)
}

type linkKey struct{}

// A link ties a client's connection to one API server. If that server goes down, the connection is
// closed, and the client's next connection uses another server.
type link struct {
	client net.Conn

	mu        sync.Mutex
	server    int
	address   string
	transport *http.Transport
}

func (l *link) open(env *addon.Env, first *http.Request, config *tls.Config) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.transport != nil {
		return nil
	}
	// A client that uses a token must not be given a certificate.
	if user := userOf(first); user != "" {
		file := filepath.Join(addon.ClientsDir, filepath.Base(user))
		certificate, err := tls.LoadX509KeyPair(file, file)
		if err != nil {
			log.Printf("cannot forward the requests of %q, whose certificate podstall did not issue: %v", user, err)
			return err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	probe, server, err := env.DialAPIServer(l.client.RemoteAddr())
	if err != nil {
		return err
	}
	// The first request reuses this connection, so that the server logs no failed handshake. If a
	// fault delays that request, the connection is closed, because the server would time it out.
	spare := make(chan net.Conn, 1)
	spare <- probe
	time.AfterFunc(time.Second, func() {
		select {
		case conn := <-spare:
			_ = conn.Close() // Nothing was sent on it.
		default:
		}
	})
	l.server, l.address = server, probe.RemoteAddr().String()
	l.transport = &http.Transport{
		TLSClientConfig: config, DisableCompression: true,
		// Upgrades, as for exec, need the HTTP/1 that their client chose.
		ForceAttemptHTTP2: first.ProtoMajor == 2,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			select {
			case conn := <-spare:
				return conn, nil
			default:
				return new(net.Dialer).DialContext(ctx, network, address)
			}
		},
	}
	return nil
}

func (l *link) hangUp() { _ = l.client.Close() } // It fails only if it is already closed.

func (l *link) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.transport != nil {
		// Requests that the client left behind take a moment to be cancelled.
		time.AfterFunc(time.Second, l.transport.CloseIdleConnections)
	}
}

func userOf(r *http.Request) string {
	if len(r.TLS.PeerCertificates) == 0 {
		return ""
	}
	return r.TLS.PeerCertificates[0].Subject.CommonName
}

// clientOf names a user as match.client does. Any pod that calls the API counts as the operator.
func clientOf(user string) string {
	switch {
	case strings.HasPrefix(user, addon.NodeUserPrefix):
		return "kubelet"
	case user == addon.SchedulerUser:
		return "scheduler"
	case user == addon.ControllerManagerUser:
		return "controller-manager"
	}
	return "operator"
}

// describeRequest finds the verb and the resource as the API server's
// authorizer does. A path that names no resource, such as /healthz, has none.
func describeRequest(r *http.Request) Call {
	verb := map[string]string{
		http.MethodGet: "get", http.MethodHead: "get", http.MethodPost: "create",
		http.MethodPut: "update", http.MethodPatch: "patch", http.MethodDelete: "delete",
	}[r.Method]
	query := r.URL.Query()
	call := Call{Match: scenarios.Match{Verb: verb}, Subject: r.URL.Path + " " + query.Get("fieldSelector")}
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	prefix := map[string]int{"api": 2, "apis": 3}[parts[0]] // api/VERSION or apis/GROUP/VERSION
	if prefix == 0 || len(parts) <= prefix {
		return call
	}
	parts = parts[prefix:]
	watch, _ := strconv.ParseBool(query.Get("watch"))
	if parts[0] == "watch" && len(parts) > 1 {
		parts, watch = parts[1:], true
	}
	if len(parts) > 2 && parts[0] == "namespaces" && parts[2] != "status" && parts[2] != "finalize" {
		parts = parts[2:]
	}
	call.Match.Resource = parts[0]
	if len(parts) > 2 {
		call.Match.Resource += "/" + parts[2]
	}
	if selector, err := fields.ParseSelector(query.Get("fieldSelector")); err == nil && call.Match.OfBatches() {
		call.About, _ = selector.RequiresExactMatch("metadata.name")
		if len(parts) > 1 {
			call.About = parts[1]
		}
	}
	if verb == "get" && watch {
		call.Match.Verb = "watch"
	} else if verb == "get" && len(parts) == 1 {
		call.Match.Verb = "list"
	}
	return call
}

// refuseRequest answers with an error as the API server would. An error that is not a status code becomes a 500.
func refuseRequest(w http.ResponseWriter, refusal scenarios.Refusal) {
	status := metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusInternalServerError,
		Reason: metav1.StatusReasonInternalError, Message: string(refusal),
	}
	if code, ok := refusal.Status(); ok {
		text := http.StatusText(code)
		status = apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", text, 0, false).ErrStatus
	}
	if status.Code == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	status.TypeMeta = metav1.TypeMeta{Kind: "Status", APIVersion: "v1"}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status) // A client that has left needs no answer.
}
