package neighbour

import (
	"context"
	"errors"
	"io"
	"math"
	"path"
	"regexp"
	"slices"
	"sync"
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
	// containerd may be down for a while. The proxy reconnects quickly so that it does not lengthen the outage.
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
	proxy := &runtimeProxy{runtime: runtime, faults: faultsOf(env, scenarios.TargetRuntime)}
	proxy.byBatch = slices.ContainsFunc(env.Scenario.Faults, func(f scenarios.Injection) bool {
		return f.Target == scenarios.TargetRuntime && f.Match.Batch != ""
	})
	return grpc.NewServer(grpc.UnknownServiceHandler(proxy.relay), grpc.MaxRecvMsgSize(math.MaxInt32)).Serve(listener)
}

// A runtimeProxy decodes each message as an Empty with unknown fields, so it can forward every version of the CRI.
type runtimeProxy struct {
	runtime *grpc.ClientConn
	faults  faults
	// byBatch is set if a fault has match.batch, and so needs the pod of each call.
	byBatch bool
	// pods holds the name of the pod of each sandbox's or container's ID.
	pods sync.Map
}

// relay serves one call. Each has one request, and one reply or a stream of them.
func (p *runtimeProxy) relay(_ any, kubelet grpc.ServerStream) error {
	ctx := kubelet.Context()
	method, _ := grpc.MethodFromServerStream(kubelet)
	var message emptypb.Empty
	if err := kubelet.RecvMsg(&message); err != nil {
		return err
	}
	call, request := path.Base(method), message.ProtoReflect().GetUnknown()
	subject := podOf(call, request)
	about := subject
	if about == "" && p.byBatch {
		about = p.about(ctx, method, request)
	}
	if err := p.faults.injectRPC(ctx, call, subject, about); err != nil {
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

// about names the pod or image of any other call. Most have an ID as their first field.
func (p *runtimeProxy) about(ctx context.Context, method string, request []byte) string {
	var image cri.ImageStatusRequest
	var pull cri.PullImageRequest
	var byID cri.ContainerStatusRequest
	service, call := path.Split(method)
	if call == "PullImage" && proto.Unmarshal(request, &pull) == nil {
		return pull.GetSandboxConfig().GetMetadata().GetName()
	}
	if call == "ImageStatus" && proto.Unmarshal(request, &image) == nil {
		return image.GetImage().GetImage()
	}
	// Other requests begin with something else, which then is no ID.
	if proto.Unmarshal(request, &byID) != nil || !runtimeID.MatchString(byID.ContainerId) {
		return ""
	}
	id := byID.ContainerId
	if name, known := p.pods.Load(id); known {
		return name.(string)
	}
	// Ask the runtime, because the proxy may not have seen the reply that created the ID, for example
	// before a reboot. If the runtime cannot answer, the call itself is about to fail.
	var sandboxes cri.ListPodSandboxResponse
	var containers cri.ListContainersResponse
	_ = p.runtime.Invoke(ctx, service+"ListPodSandbox",
		&cri.ListPodSandboxRequest{Filter: &cri.PodSandboxFilter{Id: id}}, &sandboxes)
	_ = p.runtime.Invoke(ctx, service+"ListContainers",
		&cri.ListContainersRequest{Filter: &cri.ContainerFilter{Id: id}}, &containers)
	var name string
	if len(sandboxes.Items) > 0 {
		name = sandboxes.Items[0].GetMetadata().GetName()
	} else if len(containers.Containers) > 0 {
		name = containers.Containers[0].Labels["io.kubernetes.pod.name"]
	} else {
		return ""
	}
	p.pods.Store(id, name)
	return name
}

var runtimeID = regexp.MustCompile(`^[0-9a-f]{64}$`)
