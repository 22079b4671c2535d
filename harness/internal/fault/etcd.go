package fault

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/scenarios"
)

// serveEtcd is a proxy between each API server and etcd. It forwards gRPC as plain HTTP/2, so it
// needs none of etcd's types.
func serveEtcd(_ context.Context, env *addon.Env) error {
	schedule := NewSchedule(env)
	plainHTTP2 := new(http.Protocols)
	plainHTTP2.SetUnencryptedHTTP2(true)
	transport := &http.Transport{Protocols: plainHTTP2, DisableCompression: true}
	var servers errgroup.Group
	for number := 1; number <= max(1, env.Scenario.Cluster.APIServers); number++ {
		listener, err := net.Listen("tcp", addon.EtcdProxy(number))
		if err != nil {
			return err
		}
		server := &http.Server{
			ReadHeaderTimeout: time.Minute, Protocols: plainHTTP2,
			HTTP2: &http.HTTP2Config{MaxConcurrentStreams: maxStreams},
			Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				message, err := peekMessage(r)
				if err != nil {
					panic(http.ErrAbortHandler)
				}
				call := describeRPC(path.Base(r.URL.Path), message)
				call.Match.Server = number
				exchange{
					faults: schedule.pick(scenarios.TargetEtcd, call), watch: call.Match.Verb == "watch",
					to: url.URL{Scheme: "http", Host: addon.Etcd}, via: transport,
					refuse: refuseRPC, unreachable: func() {},
				}.serve(w, r)
			}),
		}
		servers.Go(func() error { return server.Serve(listener) })
	}
	if err := env.Ready(); err != nil {
		return err
	}
	return servers.Wait()
}

// progressRequest asks how far a stream's watches have got. It has no key, and an API
// server that is starting may send it before it opens the watch.
const progressRequest = "\x1a\x00"

// peekMessage returns the start of the message that has a call's key, and leaves
// the request whole.
func peekMessage(r *http.Request) ([]byte, error) {
	const enough = 1024
	var seen bytes.Buffer
	body := io.TeeReader(r.Body, &seen)
	r.Body = readCloser{io.MultiReader(&seen, r.Body), r.Body}
	for {
		var header struct {
			Compressed bool
			Length     uint32
		}
		if err := binary.Read(body, binary.BigEndian, &header); err != nil {
			return nil, err
		}
		message := make([]byte, min(header.Length, enough))
		if _, err := io.ReadFull(body, message); err != nil || string(message) != progressRequest {
			return message, err
		}
	}
}

// storageKey matches a key such as /registry/secrets/NAMESPACE/NAME. A custom
// resource's has its group first.
var storageKey = regexp.MustCompile(`/registry/(?:[a-z0-9-]+\.[a-z0-9.-]+/)?(services/endpoints|[a-z]+)[a-z0-9/.-]*`)

// describeRPC gives an etcd call the verb and resource of the API request that
// causes it. A transaction does not say which kind of write it is.
func describeRPC(method string, message []byte) (call Call) {
	keys := storageKey.FindAllStringSubmatch(string(message), 2)
	if len(keys) > 0 {
		call.Subject = keys[0][0]
		call.Match.Resource = strings.NewReplacer("minions", "nodes", "services/", "").Replace(keys[0][1])
	}
	verbs := map[string]string{"Range": "get", "RangeStream": "list", "Watch": "watch", "Txn": "update"}
	call.Match.Verb = verbs[method]
	// A second key is the end of a range.
	if method == "Range" && len(keys) > 1 {
		call.Match.Verb = "list"
	}
	return call
}

func refuseRPC(w http.ResponseWriter, refusal scenarios.Refusal) {
	w.Header().Set("Content-Type", "application/grpc")
	w.Header().Set("Grpc-Status", strconv.Itoa(int(codes.Unavailable)))
	w.Header().Set("Grpc-Message", url.PathEscape(string(refusal)))
}
