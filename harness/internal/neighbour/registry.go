package neighbour

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/time/rate"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// Registry is where the nodes of a local cluster pull generated images from.
const Registry = addon.ControlPlaneIP + ":5000"

// A pull makes one manifest call, and then one blob call for each layer.
const (
	manifestCall = "manifest"
	blobCall     = "blob"
)

func serveRegistry(_ context.Context, env *addon.Env) error {
	busybox, err := os.ReadFile(addon.BusyboxDir + "/busybox")
	if err != nil {
		return err
	}
	r, err := newRegistry(env.Scenario, faultsOf(env, scenarios.TargetRegistry), busybox)
	if err != nil {
		return err
	}
	return serveTLS(env, Registry, r)
}

// An imageRegistry is a read-only registry with a password check and faults.
type imageRegistry struct {
	store  http.Handler
	blobs  blobs
	faults faults
	// private holds the repositories that demand the password.
	private map[string]bool

	mu sync.Mutex
	// links has one limiter for each link, which all its downloads share.
	links map[link]*rate.Limiter
}

// A link is a bandwidth, of one batch or of all.
type link struct {
	batch     string
	bandwidth int64
}

func newRegistry(s *scenarios.Scenario, f faults, busybox []byte) (*imageRegistry, error) {
	base, err := cluster.NewImage(runtime.GOARCH, busybox)
	if err != nil {
		return nil, err
	}
	r := &imageRegistry{blobs: blobs{}, faults: f, private: map[string]bool{}, links: map[link]*rate.Limiter{}}
	r.store = registry.New(registry.WithBlobHandler(r.blobs), registry.Logger(log.New(io.Discard, "", 0)))
	for _, batch := range s.Batches {
		if batch.Image == nil {
			continue
		}
		for pod := range batch.Pods {
			repository := manifests.ImageRepository(&batch, pod)
			if _, pushed := r.private[repository]; pushed {
				break
			}
			r.private[repository] = batch.PullSecrets.Count > 0
			if err := r.push(base, repository, batch.Image); err != nil {
				return nil, fmt.Errorf("making image %s: %w", repository, err)
			}
		}
	}
	return r, nil
}

func (r *imageRegistry) push(base v1.Image, repository string, spec *scenarios.Image) error {
	image, err := generate(base, repository, spec)
	if err != nil {
		return err
	}
	manifest, err := image.RawManifest()
	if err != nil {
		return err
	}
	address := path.Join("/v2", repository, "manifests", manifests.ImageTag)
	request := httptest.NewRequest(http.MethodPut, address, bytes.NewReader(manifest))
	request.Header.Set("Content-Type", string(types.OCIManifestSchema1))
	reply := httptest.NewRecorder()
	if r.store.ServeHTTP(reply, request); reply.Code != http.StatusCreated {
		return fmt.Errorf("storing its manifest: %s", reply.Body)
	}
	return r.blobs.add(image)
}

func (r *imageRegistry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodGet && request.Method != http.MethodHead {
		http.Error(w, "the registry is read-only", http.StatusMethodNotAllowed)
		return
	}
	// The path is /v2/REPOSITORY/KIND/REFERENCE.
	folder, reference := path.Split(strings.TrimPrefix(request.URL.Path, "/v2/"))
	repository, kind := path.Split(strings.TrimSuffix(folder, "/"))
	repository = strings.TrimSuffix(repository, "/")
	user, password, _ := request.BasicAuth()
	if r.private[repository] && (user != manifests.RegistryUser || password != manifests.RegistryPassword) {
		w.Header().Set("WWW-Authenticate", `Basic realm="podstall"`)
		http.Error(w, "the image needs a pull secret", http.StatusUnauthorized)
		return
	}
	r.completeRange(request, reference)
	var call string
	switch {
	case kind == "manifests" && reference == manifests.ImageTag:
		call = manifestCall
	case kind == "blobs" && r.blobs.isNoise(reference):
		call = blobCall
	default:
		r.store.ServeHTTP(w, request)
		return
	}
	effect := r.faults.effect(call, request.URL.Path, repository)
	if !injectHTTP(w, request, effect) {
		return
	}
	if effect.Bandwidth > 0 {
		w = throttled{w, request.Context(), r.limiter(link{effect.Link, effect.Bandwidth})}
	}
	r.store.ServeHTTP(w, request)
}

// completeRange adds the last byte to a range such as bytes=100-. containerd
// resumes a download with that form, and the store refuses it.
func (r *imageRegistry) completeRange(request *http.Request, reference string) {
	asked := request.Header.Get("Range")
	digest, _ := v1.NewHash(reference) // No blob has the zero digest.
	if size, err := r.blobs.Stat(request.Context(), "", digest); err == nil && strings.HasSuffix(asked, "-") {
		request.Header.Set("Range", fmt.Sprint(asked, size-1))
	}
}

func (r *imageRegistry) limiter(l link) *rate.Limiter {
	// The burst is a twentieth of a second of bandwidth, which makes up for late timers.
	const burstsPerSecond = 20
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.links[l] == nil {
		r.links[l] = rate.NewLimiter(rate.Limit(l.bandwidth), int(l.bandwidth/burstsPerSecond+1))
	}
	return r.links[l]
}

type throttled struct {
	http.ResponseWriter
	ctx  context.Context
	link *rate.Limiter
}

func (t throttled) Write(data []byte) (written int, err error) {
	for chunk := range slices.Chunk(data, t.link.Burst()) {
		if err := t.link.WaitN(t.ctx, len(chunk)); err != nil {
			return written, err
		}
		n, err := t.ResponseWriter.Write(chunk)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
