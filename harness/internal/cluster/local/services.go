package local

import (
	"context"
	"errors"
	"log"
	"math/rand/v2"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/harness/internal/cluster/local/machine"
)

// A proxy listens at each Service's TCP ports. It reads Endpoints, which every
// release has, and not EndpointSlices.
type proxy struct {
	services  listers.ServiceLister
	endpoints listers.EndpointsLister
	listeners map[port]net.Listener
}

// A port is one of a Service's.
type port struct{ namespace, service, name, address string }

func serveServices(ctx context.Context, env *addon.Env) error {
	names, err := net.ListenPacket("udp", net.JoinHostPort(addon.DNSIP, "53"))
	if err != nil {
		return err
	}
	client, err := env.AwaitAPI(ctx)
	if err != nil {
		return err
	}
	factory := informers.NewSharedInformerFactory(client, 0)
	services, endpoints := factory.Core().V1().Services(), factory.Core().V1().Endpoints()
	p := &proxy{services: services.Lister(), endpoints: endpoints.Lister(), listeners: map[port]net.Listener{}}
	// A handler's calls come one at a time, so the listeners need no lock.
	changed := func(any) { p.listen() }
	if _, err := services.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(_, _ any) { p.listen() },
	}); err != nil {
		return err
	}
	factory.Start(ctx.Done())
	return p.serveNames(names)
}

// listen opens and closes listeners so that they match the Services.
func (p *proxy) listen() {
	services, _ := p.services.List(labels.Everything()) // A cache cannot fail.
	wanted := map[port]bool{}
	for _, s := range services {
		for _, sp := range s.Spec.Ports {
			ip := s.Spec.ClusterIP
			if net.ParseIP(ip) != nil && ip != addon.APIServiceIP && sp.Protocol == corev1.ProtocolTCP {
				wanted[port{s.Namespace, s.Name, sp.Name, net.JoinHostPort(ip, strconv.Itoa(int(sp.Port)))}] = true
			}
		}
	}
	for at, listener := range p.listeners {
		if !wanted[at] {
			_ = listener.Close() // It is open, and has nothing to flush.
			delete(p.listeners, at)
		}
	}
	for at := range wanted {
		if p.listeners[at] != nil {
			continue
		}
		listener, err := net.Listen("tcp", at.address)
		if err != nil {
			log.Printf("service %s/%s: %v", at.namespace, at.service, err)
			continue
		}
		p.listeners[at] = listener
		go machine.Relay(listener, func(net.Addr) (net.Conn, error) { return p.dial(at) })
	}
}

// dial picks one of the ready pods at random, as kube-proxy does.
func (p *proxy) dial(at port) (net.Conn, error) {
	endpoints, err := p.endpoints.Endpoints(at.namespace).Get(at.service)
	if err != nil {
		return nil, err
	}
	var ready []string
	for _, subset := range endpoints.Subsets {
		for _, target := range subset.Ports {
			for _, address := range subset.Addresses {
				if target.Name == at.name {
					ready = append(ready, net.JoinHostPort(address.IP, strconv.Itoa(int(target.Port))))
				}
			}
		}
	}
	if len(ready) == 0 {
		return nil, errors.New("no pod is ready")
	}
	return net.Dial("tcp", ready[rand.IntN(len(ready))])
}

// serveNames answers for the addresses of Services, and of the pods behind them.
// Any other name does not exist, because the cluster has no route to the outside.
func (p *proxy) serveNames(conn net.PacketConn) error {
	for packet := make([]byte, 1500); ; {
		n, client, err := conn.ReadFrom(packet)
		if err != nil {
			return err
		}
		var m dnsmessage.Message
		if m.Unpack(packet[:n]) != nil || len(m.Questions) != 1 {
			continue
		}
		question := m.Questions[0]
		header := dnsmessage.Header{ID: m.ID, Response: true, Authoritative: true, RecursionAvailable: true}
		reply := dnsmessage.Message{Header: header, Questions: m.Questions}
		addresses := p.lookUp(strings.ToLower(question.Name.String()))
		if len(addresses) == 0 {
			reply.RCode = dnsmessage.RCodeNameError
		}
		for _, address := range addresses {
			if ip, err := netip.ParseAddr(address); err == nil && ip.Is4() && question.Type == dnsmessage.TypeA {
				reply.Answers = append(reply.Answers, dnsmessage.Resource{
					Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
					Body:   &dnsmessage.AResource{A: ip.As4()},
				})
			}
		}
		if packed, err := reply.Pack(); err == nil {
			_, _ = conn.WriteTo(packed, client) // The client asks again.
		}
	}
}

// lookUp takes [HOSTNAME.]SERVICE.NAMESPACE.svc.cluster.local.
func (p *proxy) lookUp(name string) (addresses []string) {
	name, ours := strings.CutSuffix(name, ".svc.cluster.local.")
	labels := strings.Split(name, ".")
	if len(labels) == 2 {
		labels = append([]string{""}, labels...)
	}
	if !ours || len(labels) != 3 {
		return nil
	}
	hostname, service, namespace := labels[0], labels[1], labels[2]
	s, err := p.services.Services(namespace).Get(service)
	if err == nil && hostname == "" && net.ParseIP(s.Spec.ClusterIP) != nil {
		return []string{s.Spec.ClusterIP}
	}
	endpoints, err := p.endpoints.Endpoints(namespace).Get(service)
	if err != nil {
		return nil
	}
	for _, subset := range endpoints.Subsets {
		for _, address := range subset.Addresses {
			if hostname == "" || hostname == address.Hostname {
				addresses = append(addresses, address.IP)
			}
		}
	}
	return addresses
}
