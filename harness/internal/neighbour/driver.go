package neighbour

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	registration "k8s.io/kubelet/pkg/apis/pluginregistration/v1"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/harness/internal/fault"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

const (
	// driverSocket is in the folder that the kubelet watches for plugins.
	driverSocket = "/var/lib/kubelet/plugins_registry/podstall.sock"
	registerCall = "Register"
)

func registersLate(s *scenarios.Scenario) bool {
	return fault.AskedBy(scenarios.TargetCSI, registerCall)(s) != ""
}

func serveDriver(ctx context.Context, env *addon.Env) error {
	_, client, err := cluster.Connect(addon.KubeconfigFile)
	if err != nil {
		return err
	}
	node := &nodeService{name: env.Machine, client: client, faults: faultsOf(env, scenarios.TargetCSI)}
	node.rotates = env.Scenario.Cluster.CSIRepublish
	if err := errors.Join(fillVolumes(env.Scenario), os.MkdirAll(filepath.Dir(driverSocket), 0o750)); err != nil {
		return err
	}
	_ = os.Remove(driverSocket) // It exists only after a reboot.
	if err := env.Ready(); err != nil {
		return err
	}
	if registersLate(env.Scenario) {
		if err := awaitRegistering(ctx, node.faults, env.Machine); err != nil {
			return err
		}
	}
	listener, err := net.Listen("unix", driverSocket)
	if err != nil {
		return err
	}
	return newDriverServer(node).Serve(listener)
}

func newDriverServer(node *nodeService) *grpc.Server {
	server := grpc.NewServer(grpc.UnaryInterceptor(node.intercept))
	csi.RegisterIdentityServer(server, identity{})
	csi.RegisterNodeServer(server, node)
	registration.RegisterRegistrationServer(server, registrar{})
	return server
}

// identity is the service that every CSI driver must have. Empty replies mean
// that the driver has no controller service, and is ready.
type identity struct {
	csi.UnimplementedIdentityServer
}

func (identity) GetPluginInfo(context.Context, *csi.GetPluginInfoRequest) (*csi.GetPluginInfoResponse, error) {
	return &csi.GetPluginInfoResponse{Name: manifests.CSIDriver, VendorVersion: "1"}, nil
}

func (identity) GetPluginCapabilities(
	context.Context, *csi.GetPluginCapabilitiesRequest,
) (*csi.GetPluginCapabilitiesResponse, error) {
	return &csi.GetPluginCapabilitiesResponse{}, nil
}

func (identity) Probe(context.Context, *csi.ProbeRequest) (*csi.ProbeResponse, error) {
	return &csi.ProbeResponse{}, nil
}

// awaitRegistering imitates a driver's pod that starts at the launch, and is
// started again while it fails.
func awaitRegistering(ctx context.Context, f faults, node string) error {
	if err := f.AwaitLaunch(ctx); err != nil {
		return err
	}
	for f.inject(ctx, registerCall, node, "") != nil {
		if err := retry.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
	return nil
}

// A registrar introduces the driver to the kubelet, on the driver's own socket.
type registrar struct {
	registration.UnimplementedRegistrationServer
}

func (registrar) GetInfo(context.Context, *registration.InfoRequest) (*registration.PluginInfo, error) {
	return &registration.PluginInfo{
		Type: registration.CSIPlugin, Name: manifests.CSIDriver, Endpoint: driverSocket,
		SupportedVersions: []string{"1.0.0"},
	}, nil
}

// NotifyRegistrationStatus makes the socket appear again after a failure, such as an API server
// outage. Otherwise the kubelet may never retry. A real registrar restarts for the same reason.
func (registrar) NotifyRegistrationStatus(_ context.Context,
	status *registration.RegistrationStatus) (*registration.RegistrationStatusResponse, error) {
	if !status.PluginRegistered {
		time.AfterFunc(time.Second, func() {
			hidden := filepath.Join(filepath.Dir(driverSocket), ".hidden")
			if err := errors.Join(os.Rename(driverSocket, hidden), os.Rename(hidden, driverSocket)); err != nil {
				log.Print(err)
			}
		})
	}
	return &registration.RegistrationStatusResponse{}, nil
}

func installDriver(ctx context.Context, s *scenarios.Scenario, client kubernetes.Interface, _ []byte) error {
	driver, err := client.StorageV1().CSIDrivers().Create(ctx, &storagev1.CSIDriver{
		ObjectMeta: metav1.ObjectMeta{Name: manifests.CSIDriver},
		Spec: storagev1.CSIDriverSpec{
			AttachRequired:    new(askedByAttaching(s) != ""),
			PodInfoOnMount:    new(true),
			RequiresRepublish: new(s.Cluster.CSIRepublish),
			FSGroupPolicy:     new(storagev1.FileFSGroupPolicy),
			VolumeLifecycleModes: []storagev1.VolumeLifecycleMode{
				storagev1.VolumeLifecyclePersistent, storagev1.VolumeLifecycleEphemeral,
			},
		},
	}, metav1.CreateOptions{})
	if err == nil && s.Cluster.CSIRepublish && driver.Spec.RequiresRepublish == nil {
		return cluster.Refuse("cluster.csiRepublish needs Kubernetes 1.21 or later")
	}
	if err != nil || registersLate(s) {
		return err
	}
	return retry.Until(ctx, "the kubelets to register the CSI driver", func(ctx context.Context) error {
		nodes, err := client.StorageV1().CSINodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		registered := slices.DeleteFunc(nodes.Items, func(n storagev1.CSINode) bool { return len(n.Spec.Drivers) == 0 })
		if len(registered) < s.Cluster.Nodes {
			return fmt.Errorf("%d of %d have registered it", len(registered), s.Cluster.Nodes)
		}
		return nil
	})
}
