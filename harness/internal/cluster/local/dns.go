package local

import (
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
)

// serveNames answers for the addresses of Services, and of the pods behind them.
// Any other name does not exist, as the cluster's network leads nowhere.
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
