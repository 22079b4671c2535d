package neighbour

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// volumesDir has a folder for each claim's volume.
const volumesDir = "/var/lib/podstall-csi"

// What the kubelet tells a driver of the pod.
const (
	podNameKey      = "csi.storage.k8s.io/pod.name"
	podNamespaceKey = "csi.storage.k8s.io/pod.namespace"
)

// fillVolumes makes every volume's files before the clock starts, as any node
// may get any pod.
func fillVolumes(s *scenarios.Scenario) error {
	for volume := range manifests.New(s, manifests.Site{}).Volumes() {
		if source := volume.Spec.CSI; source != nil {
			if _, err := ensureVolume(source.VolumeHandle, source.VolumeAttributes); err != nil {
				return err
			}
		}
	}
	return nil
}

func ensureVolume(id string, attributes map[string]string) (dir string, err error) {
	dir = filepath.Join(volumesDir, filepath.Base(id))
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	files, _ := strconv.Atoi(attributes[manifests.FilesAttribute]) // Without it there are none.
	err = os.MkdirAll(dir, 0o755)
	for i := 0; i < files && err == nil; i++ {
		err = os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), nil, 0o644)
	}
	return dir, err
}

// A nodeService is the driver on one node. A claim's volume is a folder, bound
// to its staging path and from there to each pod's. An inline volume is a tmpfs
// with a secret that the driver fetches itself, past the kubelet's cache and
// rate limit, as a secrets store's driver does.
type nodeService struct {
	csi.UnimplementedNodeServer
	name   string
	client kubernetes.Interface
	faults faults
}

func (n *nodeService) NodeGetInfo(context.Context, *csi.NodeGetInfoRequest) (*csi.NodeGetInfoResponse, error) {
	return &csi.NodeGetInfoResponse{NodeId: n.name}, nil
}

func (*nodeService) NodeGetCapabilities(context.Context, *csi.NodeGetCapabilitiesRequest) (*csi.NodeGetCapabilitiesResponse, error) {
	stages := &csi.NodeServiceCapability_RPC{Type: csi.NodeServiceCapability_RPC_STAGE_UNSTAGE_VOLUME}
	return &csi.NodeGetCapabilitiesResponse{Capabilities: []*csi.NodeServiceCapability{{Type: &csi.NodeServiceCapability_Rpc{Rpc: stages}}}}, nil
}

func (n *nodeService) NodeStageVolume(ctx context.Context, r *csi.NodeStageVolumeRequest) (*csi.NodeStageVolumeResponse, error) {
	return &csi.NodeStageVolumeResponse{}, n.serve(ctx, "NodeStageVolume", r.VolumeId, func() error {
		dir, err := ensureVolume(r.VolumeId, r.VolumeContext)
		if err != nil {
			return err
		}
		return bind(dir, r.StagingTargetPath)
	})
}

func (n *nodeService) NodeUnstageVolume(ctx context.Context, r *csi.NodeUnstageVolumeRequest) (*csi.NodeUnstageVolumeResponse, error) {
	return &csi.NodeUnstageVolumeResponse{}, n.serve(ctx, "NodeUnstageVolume", r.VolumeId, func() error { return unmount(r.StagingTargetPath) })
}

func (n *nodeService) NodePublishVolume(ctx context.Context, r *csi.NodePublishVolumeRequest) (*csi.NodePublishVolumeResponse, error) {
	secret, inline := r.VolumeContext[manifests.SecretAttribute]
	// An inline volume's ID is random, and would not repeat with the seed.
	subject := r.VolumeContext[podNameKey] + "/" + filepath.Base(filepath.Dir(r.TargetPath))
	return &csi.NodePublishVolumeResponse{}, n.serve(ctx, "NodePublishVolume", subject, func() error {
		if inline {
			return n.publishSecret(ctx, r.VolumeContext[podNamespaceKey], secret, r.TargetPath)
		}
		return bind(r.StagingTargetPath, r.TargetPath)
	})
}

func (n *nodeService) publishSecret(ctx context.Context, namespace, name, target string) error {
	// A restarted kubelet publishes again what its pods are using.
	if shown, _ := os.ReadDir(target); len(shown) > 0 {
		return nil
	}
	secret, err := n.client.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	err = mountMemory(target)
	for key, value := range secret.Data {
		if err == nil {
			err = os.WriteFile(filepath.Join(target, key), value, 0o644)
		}
	}
	return err
}

func (n *nodeService) NodeUnpublishVolume(ctx context.Context, r *csi.NodeUnpublishVolumeRequest) (*csi.NodeUnpublishVolumeResponse, error) {
	return &csi.NodeUnpublishVolumeResponse{}, n.serve(ctx, "NodeUnpublishVolume", filepath.Base(filepath.Dir(r.TargetPath)), func() error {
		if err := unmount(r.TargetPath); err != nil {
			return err
		}
		if err := os.Remove(r.TargetPath); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

func (n *nodeService) serve(ctx context.Context, call, subject string, work func() error) error {
	if err := n.faults.disturbRPC(ctx, call, subject); err != nil {
		return err
	}
	if err := work(); err != nil {
		return status.Error(codes.Internal, err.Error())
	}
	return nil
}
