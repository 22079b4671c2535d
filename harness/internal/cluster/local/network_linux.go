package local

import (
	"errors"
	"fmt"
	"net"
	"net/netip"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
)

const bridgeName = "nodes"

// connectMachines joins the machines with a bridge in the control plane's namespace, without
// touching the host's network. No machine has a default route, so connections to other addresses
// fail at once. Old kubelets would otherwise spend 11 s of their start looking for a cloud.
func (c *running) connectMachines() error {
	control, err := handleFor(c.control.PID())
	if err != nil {
		return err
	}
	defer control.Close()
	bridge := &netlink.Bridge{LinkAttrs: netlink.LinkAttrs{Name: bridgeName, TxQLen: -1}}
	if err := control.LinkAdd(bridge); err != nil {
		return fmt.Errorf("making a bridge (is the bridge module available?): %w", err)
	}
	var addresses []netip.Prefix
	for _, s := range c.design.servers.all() {
		addresses = append(addresses, machineAddress(s.ip))
	}
	// The loopback answers for its whole subnet. So every Service's address is
	// the control plane's own, and pods reach the API without kube-proxy.
	services := netip.PrefixFrom(netip.MustParseAddr(addon.APIServiceIP), netip.MustParsePrefix(serviceSubnet).Bits())
	if err := errors.Join(bringUp(control, "lo", services), bringUp(control, bridgeName, addresses...)); err != nil {
		return err
	}
	for i, node := range c.nodes {
		if err := attach(control, bridge, i, node.PID()); err != nil {
			return fmt.Errorf("connecting %s: %w", nodeName(i), err)
		}
	}
	return nil
}

func machineAddress(ip string) netip.Prefix {
	return netip.PrefixFrom(netip.MustParseAddr(ip), machineBits)
}

func attach(control *netlink.Handle, bridge netlink.Link, index, pid int) error {
	node, err := handleFor(pid)
	if err != nil {
		return err
	}
	defer node.Close()
	attrs := netlink.NewLinkAttrs()
	attrs.Name, attrs.MasterIndex, attrs.Flags = nodeName(index), bridge.Attrs().Index, net.FlagUp
	veth := netlink.NewVeth(attrs)
	veth.PeerName, veth.PeerNamespace = "eth0", netlink.NsPid(pid)
	if err := control.LinkAdd(veth); err != nil {
		return err
	}
	return errors.Join(
		bringUp(node, "lo"),
		bringUp(node, "eth0", machineAddress(addon.NodeIP(index))),
		route(node, netip.MustParsePrefix(serviceSubnet), addon.ControlPlaneIP),
		route(node, netip.MustParsePrefix(allPodSubnets), addon.ControlPlaneIP),
		route(control, podSubnet(index), addon.NodeIP(index)),
	)
}

func handleFor(pid int) (*netlink.Handle, error) {
	ns, err := netns.GetFromPid(pid)
	if err != nil {
		return nil, err
	}
	handle, err := netlink.NewHandleAt(ns, unix.NETLINK_ROUTE)
	return handle, errors.Join(err, ns.Close())
}

func bringUp(h *netlink.Handle, name string, addresses ...netip.Prefix) error {
	link, err := h.LinkByName(name)
	if err != nil {
		return err
	}
	for _, address := range addresses {
		if err := h.AddrAdd(link, &netlink.Addr{IPNet: ipNet(address)}); err != nil {
			return err
		}
	}
	return h.LinkSetUp(link)
}

func route(h *netlink.Handle, to netip.Prefix, via string) error {
	return h.RouteAdd(&netlink.Route{Dst: ipNet(to), Gw: net.ParseIP(via)})
}

func ipNet(p netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: p.Addr().AsSlice(), Mask: net.CIDRMask(p.Bits(), 32)}
}
