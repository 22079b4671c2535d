package neighbour

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/podstall/podstall/scenarios/manifests"
)

func TestDriverIdentifiesItself(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := newDriverServer(&nodeService{})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	client := csi.NewIdentityClient(conn)
	info, infoErr := client.GetPluginInfo(t.Context(), &csi.GetPluginInfoRequest{})
	_, capabilitiesErr := client.GetPluginCapabilities(t.Context(), &csi.GetPluginCapabilitiesRequest{})
	_, probeErr := client.Probe(t.Context(), &csi.ProbeRequest{})
	if err := errors.Join(infoErr, capabilitiesErr, probeErr); err != nil || info.Name != manifests.CSIDriver {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestOnlyAReadOnlyPublishIsReadOnly(t *testing.T) {
	// The thread is never unlocked, so it ends with the test, and its mounts with it.
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		t.Skip("mounting needs root:", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		t.Fatal(err)
	}
	staged := t.TempDir()
	for _, readOnly := range []bool{true, false} {
		request := &csi.NodePublishVolumeRequest{StagingTargetPath: staged, TargetPath: t.TempDir(), Readonly: readOnly}
		// The kubelet may repeat the call.
		for range 2 {
			if err := new(nodeService).publish(t.Context(), request); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(request.TargetPath, "a"), nil, 0o600); errors.Is(err, unix.EROFS) != readOnly {
				t.Errorf("readonly is %t, and a write gives %v", readOnly, err)
			}
		}
		if err := unpublish(request.TargetPath); err != nil {
			t.Error(err)
		}
	}
}
