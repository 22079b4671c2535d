package neighbour

import (
	"context"
	"errors"
	"io"
	"math"
	"path"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/scenarios"
)

const proxySocket = addon.Dir + "/runtime-proxy.sock"

func serveRuntimeProxy(_ context.Context, env *addon.Env) error {
	// containerd may be down for a while, and the proxy must not add to that.
	const redial = 20 * time.Millisecond
	runtime, err := grpc.NewClient("unix://"+addon.ContainerdSocket,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{BaseDelay: redial, Multiplier: 1, MaxDelay: redial}, MinConnectTimeout: time.Minute,
		}))
	if err != nil {
		return err
	}
	listener, err := env.Listen("unix", proxySocket)
	if err != nil {
		return err
	}
	proxy := runtimeProxy{runtime, faultsOf(env, scenarios.TargetRuntime)}
	return grpc.NewServer(grpc.UnknownServiceHandler(proxy.relay), grpc.MaxRecvMsgSize(math.MaxInt32)).Serve(listener)
}

// A runtimeProxy passes messages on as the unknown fields of empty ones, so it
// serves every version of the CRI alike.
type runtimeProxy struct {
	runtime *grpc.ClientConn
	faults  faults
}

// relay serves one call. Each has one request, and one reply or a stream of them.
func (p runtimeProxy) relay(_ any, kubelet grpc.ServerStream) error {
	ctx := kubelet.Context()
	method, _ := grpc.MethodFromServerStream(kubelet)
	var message emptypb.Empty
	if err := kubelet.RecvMsg(&message); err != nil {
		return err
	}
	call := path.Base(method)
	if err := p.faults.disturbRPC(ctx, call, podOf(call, message.ProtoReflect().GetUnknown())); err != nil {
		return err
	}
	runtime, err := p.runtime.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, method)
	if err != nil {
		return err
	}
	// A failure to send comes out of RecvMsg, with its reason.
	_, _ = runtime.SendMsg(&message), runtime.CloseSend()
	for {
		if err := runtime.RecvMsg(&message); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := kubelet.SendMsg(&message); err != nil {
			return err
		}
	}
}

// podOf names the pod of the calls that name one. The others go by random IDs,
// which would not repeat with the seed.
func podOf(call string, request []byte) string {
	var sandbox cri.RunPodSandboxRequest
	var container cri.CreateContainerRequest
	switch {
	case call == "RunPodSandbox" && proto.Unmarshal(request, &sandbox) == nil:
		return sandbox.GetConfig().GetMetadata().GetName()
	case call == "CreateContainer" && proto.Unmarshal(request, &container) == nil:
		return container.GetSandboxConfig().GetMetadata().GetName()
	}
	return ""
}
