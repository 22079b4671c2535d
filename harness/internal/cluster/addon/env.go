package addon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"strings"

	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/scenarios"
)

// An Env is what an addon knows of its trial. It is stored in EnvFile.
type Env struct {
	Scenario *scenarios.Scenario
	// Machine is the control plane's name, or a node's.
	Machine string
	// Seed decides which calls a fault with a share applies to.
	Seed uint64

	name string
}

// Ready lets the cluster continue to start. The API server and the kubelet start only afterwards,
// so an addon must not wait for them before it calls Ready.
func (e *Env) Ready() error { return os.WriteFile(ReadyFile(e.name), nil, 0o600) }

// Listen is net.Listen followed by Ready.
func (e *Env) Listen(network, address string) (net.Listener, error) {
	if network == "unix" {
		_ = os.Remove(address) // It exists only after a reboot.
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	return listener, e.Ready()
}

// AwaitAPI calls Ready, and returns an administrator's client once the API server is ready. An informer
// that started sooner would still be backing off when the trial begins. No fault applies to the client.
func (e *Env) AwaitAPI(ctx context.Context) (kubernetes.Interface, error) {
	_, client, err := cluster.Connect(KubeconfigFile)
	if err := errors.Join(err, e.Ready()); err != nil {
		return nil, err
	}
	return client, retry.Until(ctx, "the API server", cluster.Ready(client))
}

// Init returns at once, unless this process was started as one of the addons.
func Init(addons []Addon) {
	for _, a := range addons {
		if os.Args[0] != Program(a.Name) {
			continue
		}
		if err := a.run(context.Background()); err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
			os.Exit(1)
		}
		os.Exit(0)
	}
}

func (a Addon) run(ctx context.Context) error {
	log.SetFlags(log.LstdFlags | log.Lmicroseconds | log.LUTC)
	env := &Env{name: a.Name}
	data, err := os.ReadFile(EnvFile)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, env); err != nil {
		return err
	}
	if a.NetworkPlugin != nil {
		return a.NetworkPlugin(ctx, env)
	}
	return errors.Join(a.Serve(ctx, env), errors.New("the addon stopped serving"))
}

// DialAPIServer connects to an API server on behalf of a client, and returns the server's number. Nodes are
// assigned to servers round-robin, and other clients get the first. If that server is down, the next is tried.
func (e *Env) DialAPIServer(client net.Addr) (conn net.Conn, number int, err error) {
	count, first := max(1, e.Scenario.Cluster.APIServers), 0
	for i := range e.Scenario.Cluster.Nodes {
		if strings.HasPrefix(client.String(), NodeIP(i)+":") {
			first = i
		}
	}
	var errs []error
	for i := range count {
		number = (first+i)%count + 1
		if conn, err = net.Dial("tcp", net.JoinHostPort(APIServerIP(number), APIPort)); err == nil {
			return conn, number, nil
		}
		errs = append(errs, err)
	}
	return nil, 0, errors.Join(errs...)
}
