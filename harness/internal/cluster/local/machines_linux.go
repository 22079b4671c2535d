package local

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/harness/internal/cluster/local/machine"
)

// Places inside a machine.
const (
	tokenKeyFile = addon.Dir + "/service-account.key"

	kubeletConfigFile    = addon.Dir + "/kubelet.json"
	containerdConfigFile = addon.Dir + "/containerd.toml"
	resolvConfFile       = addon.Dir + "/resolv.conf"
	imageFile            = addon.Dir + "/image.tar"
	staticPodDir         = addon.Dir + "/static-pods"
	cniConfigDir         = addon.Dir + "/cni"

	kubernetesBin = addon.Dir + "/bin/kubernetes"
	etcdBin       = addon.Dir + "/bin/etcd"
	containerdBin = addon.Dir + "/bin/containerd"
	runcBin       = addon.Dir + "/bin/runc"
	cniBin        = addon.Dir + "/bin/cni"
)

const (
	kubeletPort   = "10250"
	serviceSubnet = "10.96.0.0/16"
	allPodSubnets = "10.128.0.0/12"
	// machineBits is the prefix length of the machines' own network.
	machineBits = 16
	// maxNodes is what the addresses have room for.
	maxNodes = 250
)

func nodeName(index int) string { return "node-" + strconv.Itoa(index+1) }

// kubeconfigFile is the path of a component's kubeconfig.
func kubeconfigFile(component string) string { return addon.Dir + "/" + component + ".kubeconfig" }

func podSubnet(index int) netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(128 + index/16), byte(index % 16 * 16), 0}), 20)
}

// makeMachines creates the machines, their resource limits and their network. It starts no component.
func (c *running) makeMachines(ctx context.Context) error {
	limits, err := measureCapacity()
	if err != nil {
		return err
	}
	cgroup := c.scratch.cgroup
	err = errors.Join(cgroup.Make(), cgroup.Cap(limits.memoryBytes, limits.tasks), c.claimCPU(startingWeight))
	if err != nil {
		return err
	}
	users, err := c.design.issueIdentities()
	if err != nil {
		return err
	}
	c.admin, c.serving = users[adminUser], users[controlPlaneUser]
	c.nodes = make([]*host, c.design.scenario.Cluster.Nodes)
	var group errgroup.Group
	group.Go(func() error { return c.makeControlPlane(ctx, users) })
	for i := range c.nodes {
		group.Go(func() error { return c.makeNode(ctx, users[addon.NodeUserPrefix+nodeName(i)], i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := c.connectMachines(); err != nil {
		return err
	}
	return c.grantAccess(users[addon.OperatorUser])
}

const (
	adminGroup       = "system:masters"
	adminUser        = "podstall"
	controlPlaneUser = "podstall:control-plane"
)

// issueIdentities creates all certificates of a new cluster, by user name.
func (d *design) issueIdentities() (map[string]identity, error) {
	ca, err := newAuthority()
	if err != nil {
		return nil, err
	}
	users := map[string]identity{}
	issue := func(user, group string, addresses ...string) {
		if err == nil {
			users[user], err = ca.issue(user, group, addresses...)
		}
	}
	addresses := []string{"127.0.0.1", addon.APIServiceIP, "kubernetes", "kubernetes.default",
		"kubernetes.default.svc", "kubernetes.default.svc.cluster.local"}
	for _, s := range d.servers.all() {
		addresses = append(addresses, s.ip)
	}
	issue(controlPlaneUser, adminGroup, addresses...)
	for _, user := range []string{adminUser, addon.OperatorUser, addon.SchedulerUser, addon.ControllerManagerUser} {
		issue(user, adminGroup)
	}
	for i := range d.scenario.Cluster.Nodes {
		issue(addon.NodeUserPrefix+nodeName(i), "system:nodes", addon.NodeIP(i))
	}
	return users, err
}

func (c *running) makeControlPlane(ctx context.Context, users map[string]identity) (err error) {
	d := c.design
	config := machine.Config{
		Hostname: cluster.ControlPlane,
		Folders: map[string]string{
			kubernetesBin: d.kubernetes.Dir, etcdBin: d.etcd.Dir, addon.BusyboxDir: d.busybox.Dir,
		},
		Files: users[controlPlaneUser].files(),
		Links: map[string]string{},
	}
	managerAddress := d.servers.clientAddress()
	if d.answersHealthCheck() {
		managerAddress = addon.APIService
	}
	config.Files[kubeconfigFile(schedulerName)] = users[addon.SchedulerUser].kubeconfig(d.servers.clientAddress())
	config.Files[kubeconfigFile(controllerManagerName)] = users[addon.ControllerManagerUser].kubeconfig(managerAddress)
	if config.Files[tokenKeyFile], err = keyutil.MakeEllipticPrivateKeyPEM(); err != nil {
		return err
	}
	for _, s := range d.servers.all() {
		config.Forward = append(config.Forward, s.address())
	}
	if d.servers.proxied {
		config.Forward = append(config.Forward, d.servers.clientAddress())
		for user, id := range users {
			config.Files[addon.ClientsDir+"/"+user] = slices.Concat(id.cert, id.key)
		}
	}
	c.control, err = c.makeHost(ctx, config)
	return err
}

func (c *running) makeNode(ctx context.Context, id identity, index int) (err error) {
	d := c.design
	config := machine.Config{
		Hostname: nodeName(index),
		Folders: map[string]string{
			kubernetesBin: d.kubelet.Dir, containerdBin: d.containerd.Dir, runcBin: d.runc.Dir, cniBin: d.cni.Dir,
		},
		Files: id.files(),
		Links: map[string]string{},
	}
	maps.Copy(config.Files, d.nodeFiles)
	config.Files[cniConfigDir+"/pods.conflist"] = cniConfig(index, d.addons)
	for _, plugin := range binaries.CNI.Programs() {
		config.Links[addon.BinDir+"/"+plugin] = cniBin + "/" + plugin
	}
	config.Files[kubeconfigFile(kubeletName)] = id.kubeconfig(d.servers.clientAddress())
	node, err := c.makeHost(ctx, config)
	if err != nil {
		return err
	}
	socket, port := node.Path(addon.ContainerdSocket), net.JoinHostPort(addon.NodeIP(index), kubeletPort)
	node.components[containerdName] = component{d.containerdDaemon(), servesCRI(socket)}
	node.components[kubeletName] = component{d.kubeletDaemon(index), node.accepts(port)}
	c.nodes[index] = node
	return nil
}

func (c *running) makeHost(ctx context.Context, config machine.Config) (*host, error) {
	config.Scratch = filepath.Join(c.scratch.Dir, config.Hostname)
	config.Cgroup = c.scratch.cgroup.Child(config.Hostname)
	if err := errors.Join(
		os.MkdirAll(filepath.Join(config.Scratch, "lib"), 0o755),
		os.MkdirAll(filepath.Join(config.Scratch, "log"), 0o755),
		config.Cgroup.Make(),
		c.addAddonFiles(&config),
	); err != nil {
		return nil, err
	}
	m, err := machine.Start(ctx, config)
	if err != nil {
		return nil, err
	}
	return &host{Machine: m, name: config.Hostname, scratch: config.Scratch, components: map[string]component{}}, nil
}

func (c *running) grantAccess(operator identity) error {
	servers := c.design.servers
	observer, err := c.credentials(c.admin, servers.observer.address(), "kubeconfig")
	if err != nil {
		return err
	}
	c.access = cluster.Access{
		Name: c.scratch.Name, Config: observer.Config, Kubeconfig: observer.Kubeconfig,
		Image: cluster.Image, Nodes: make([]cluster.Node, len(c.nodes)),
	}
	for i, s := range servers.shared {
		config := rest.CopyConfig(observer.Config)
		config.Host = "https://" + c.control.Forwarded[s.address()]
		client, err := kubernetes.NewForConfig(config)
		if err != nil {
			return err
		}
		server := cluster.Server{Process: cluster.APIServer(i + 1), Config: config}
		c.access.APIServers = append(c.access.APIServers, server)
		c.control.components[s.name] = component{c.design.apiServer(s), cluster.Ready(client)}
	}
	if servers.clientAddress() != servers.observer.address() {
		c.access.Operator, err = c.credentials(operator, servers.clientAddress(), "operator.kubeconfig")
	}
	return err
}

// credentials writes a kubeconfig with which the host reaches an address inside the control plane.
func (c *running) credentials(id identity, address, file string) (*cluster.Credentials, error) {
	file = filepath.Join(c.scratch.Dir, file)
	if err := os.WriteFile(file, id.kubeconfig(c.control.Forwarded[address]), 0o600); err != nil {
		return nil, err
	}
	config, _, err := cluster.Connect(file)
	return &cluster.Credentials{Config: config, Kubeconfig: file}, err
}
