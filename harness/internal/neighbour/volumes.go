package neighbour

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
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

// A nodeService is the driver on one node. A claim's volume is a folder, which is bind-mounted to its
// staging path and from there into each pod. An inline volume is a tmpfs with a secret. Like a secrets
// store driver, this driver fetches the secret itself, without the kubelet's cache and rate limit.
type nodeService struct {
	csi.UnimplementedNodeServer
	name   string
	client kubernetes.Interface
	faults faults
	// rotates makes each publish of an inline volume fetch its secret again.
	rotates bool
}

func (n *nodeService) NodeGetInfo(context.Context, *csi.NodeGetInfoRequest) (*csi.NodeGetInfoResponse, error) {
	return &csi.NodeGetInfoResponse{NodeId: n.name}, nil
}

func (*nodeService) NodeGetCapabilities(
	context.Context, *csi.NodeGetCapabilitiesRequest,
) (*csi.NodeGetCapabilitiesResponse, error) {
	stages := &csi.NodeServiceCapability_RPC{Type: csi.NodeServiceCapability_RPC_STAGE_UNSTAGE_VOLUME}
	capabilities := []*csi.NodeServiceCapability{{Type: &csi.NodeServiceCapability_Rpc{Rpc: stages}}}
	return &csi.NodeGetCapabilitiesResponse{Capabilities: capabilities}, nil
}

// intercept serves the four calls about a volume. Each has the faults applied first, and has an empty reply.
func (n *nodeService) intercept(ctx context.Context, request any, info *grpc.UnaryServerInfo,
	others grpc.UnaryHandler) (any, error) {
	var subject, about string
	var work func() error
	switch r := request.(type) {
	case *csi.NodeStageVolumeRequest:
		subject, about, work = r.VolumeId, r.VolumeId, func() error { return stage(r) }
	case *csi.NodeUnstageVolumeRequest:
		subject, about, work = r.VolumeId, r.VolumeId, func() error { return unmount(r.StagingTargetPath) }
	case *csi.NodePublishVolumeRequest:
		// An inline volume's ID is random, and would not repeat with the seed.
		subject = r.VolumeContext[podNameKey] + "/" + filepath.Base(filepath.Dir(r.TargetPath))
		about, work = r.VolumeContext[podNameKey], func() error { return n.publish(ctx, r) }
		_ = os.Symlink(about, podLink(r.TargetPath)) // It exists already after the pod's first call.
	case *csi.NodeUnpublishVolumeRequest:
		subject, work = filepath.Base(filepath.Dir(r.TargetPath)), func() error { return unpublish(r.TargetPath) }
		about, _ = os.Readlink(podLink(r.TargetPath)) // Without a link, the call is about no pod.
	default:
		return others(ctx, request)
	}
	if err := n.faults.injectRPC(ctx, path.Base(info.FullMethod), subject, about); err != nil {
		return nil, err
	}
	if err := work(); err != nil {
		return nil, status.Error(codes.Internal, err.Error())
	}
	return &emptypb.Empty{}, nil
}

// podLink is where the driver keeps the name of a target's pod, which an unpublish does not
// give. It outlasts a reboot. A target is pods/UID/volumes/PLUGIN/VOLUME/mount.
func podLink(target string) string {
	return addon.Dir + "/pod-" + filepath.Base(filepath.Join(target, "../../../.."))
}

func stage(r *csi.NodeStageVolumeRequest) error {
	dir, err := ensureVolume(r.VolumeId, r.VolumeContext)
	if err != nil {
		return err
	}
	return bind(dir, r.StagingTargetPath)
}

func (n *nodeService) publish(ctx context.Context, r *csi.NodePublishVolumeRequest) error {
	var err error
	if name, inline := r.VolumeContext[manifests.SecretAttribute]; inline {
		err = n.publishSecret(ctx, name, r)
	} else {
		err = bind(r.StagingTargetPath, r.TargetPath)
	}
	if err != nil || !r.Readonly {
		return err
	}
	return setReadOnly(r.TargetPath, true)
}

func (n *nodeService) publishSecret(ctx context.Context, name string, r *csi.NodePublishVolumeRequest) error {
	// A restarted kubelet publishes again what its pods are using.
	shown, _ := os.ReadDir(r.TargetPath)
	if len(shown) > 0 && !n.rotates {
		return nil
	}
	secret, err := n.client.CoreV1().Secrets(r.VolumeContext[podNamespaceKey]).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if len(shown) == 0 {
		err = mountMemory(r.TargetPath)
	} else {
		// Containers have their own copies of the mount, which stay read-only.
		err = setReadOnly(r.TargetPath, false)
	}
	for key, value := range secret.Data {
		// A reader must never see half of a value, and a file's age must be that of its content.
		file, next := filepath.Join(r.TargetPath, key), filepath.Join(r.TargetPath, "..next")
		if old, missing := os.ReadFile(file); err == nil && (missing != nil || !bytes.Equal(old, value)) {
			err = errors.Join(os.WriteFile(next, value, 0o644), os.Rename(next, file))
		}
	}
	return err
}

func unpublish(target string) error {
	if err := unmount(target); err != nil {
		return err
	}
	if err := os.Remove(target); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
