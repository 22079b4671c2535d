package addon

import "strconv"

// Places inside a machine.
const (
	Dir = "/run/podstall"

	CAFile = Dir + "/ca.crt"
	// CertFile and KeyFile are the machine's serving certificate and its key.
	CertFile = Dir + "/machine.crt"
	KeyFile  = Dir + "/machine.key"
	// KubeconfigFile has an administrator's rights, and no fault applies to its requests.
	KubeconfigFile = Dir + "/addon.kubeconfig"
	// ClientsDir, on the control plane, has each client's certificate and key in
	// a file named as its user.
	ClientsDir = Dir + "/clients"

	EnvFile    = Dir + "/addon.json"
	LaunchFile = Dir + "/launch"
	// BinDir is also where containerd looks for network plugins.
	BinDir = Dir + "/bin/plugins"

	// BusyboxDir, on the control plane, holds the program of every image.
	BusyboxDir = Dir + "/bin/busybox"

	ContainerdSocket = "/run/containerd/containerd.sock"
)

// Every cluster has the same addresses, as no two share a network.
const (
	ControlPlaneIP = "10.250.0.1"
	// APIServiceIP is the address of the Service named kubernetes.
	APIServiceIP = "10.96.0.1"
	DNSIP        = "10.96.0.10"
	APIPort      = "443"
	APIService   = APIServiceIP + ":" + APIPort
	Etcd         = "127.0.0.1:2379"
)

// The users that the control plane's clients and the operator are known by.
const (
	SchedulerUser         = "system:kube-scheduler"
	ControllerManagerUser = "system:kube-controller-manager"
	OperatorUser          = "podstall:operator"
	// NodeUserPrefix is followed by the node's name.
	NodeUserPrefix = "system:node:"
)

// APIServerIP is the address of an API server. They count from 1.
func APIServerIP(number int) string {
	if number == 1 {
		return ControlPlaneIP
	}
	return "10.250.1." + strconv.Itoa(number)
}

// NodeIP is the address of a node. They count from 0.
func NodeIP(index int) string { return "10.250.0." + strconv.Itoa(index+2) }

// EtcdProxy is where an API server finds etcd in a scenario with an etcd fault.
func EtcdProxy(server int) string { return "127.0.0.1:" + strconv.Itoa(23790+server) }

// Program is the file that runs an addon.
func Program(name string) string { return BinDir + "/podstall-" + name }

// ReadyFile appears when an addon has called Ready.
func ReadyFile(name string) string { return Dir + "/" + name + ".ready" }

// AppliedFile appears when the fault with that index has applied to a call.
func AppliedFile(fault int) string { return Dir + "/fault-" + strconv.Itoa(fault) + ".met" }

// EventFile appears when the event that a fault waits for has happened, and holds its time.
func EventFile(fault int) string { return Dir + "/fault-" + strconv.Itoa(fault) + ".event" }
