package neighbour

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

func registryOf(t rapid.TB, batches ...scenarios.Batch) *imageRegistry {
	s := &scenarios.Scenario{Batches: batches}
	r, err := newRegistry(s, faultsOf(&addon.Env{Scenario: s}, scenarios.TargetRegistry), []byte("busybox"))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func ask(r http.Handler, method, path, password string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
	if password != "" {
		request.SetBasicAuth(manifests.RegistryUser, password)
	}
	r.ServeHTTP(reply, request)
	return reply
}

// Each image has the stated size in the stated layers, and shares none of them.
func TestGeneratedImages(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := &scenarios.Image{
			Size: scenarios.Size(rapid.IntRange(1, 5000).Draw(t, "size")), Layers: rapid.IntRange(1, 5).Draw(t, "layers"), Sharing: scenarios.SharingPod,
		}
		batch := scenarios.Batch{Name: "blobs", Pods: 2, Image: spec}
		r, seen := registryOf(t, batch), map[v1.Hash]bool{}
		for pod := range batch.Pods {
			root := "/v2/" + manifests.ImageRepository(&batch, pod)
			var manifest v1.Manifest
			if err := json.Unmarshal(ask(r, http.MethodGet, root+"/manifests/"+manifests.ImageTag, "").Body.Bytes(), &manifest); err != nil {
				t.Fatal(err)
			}
			var total int64
			for _, layer := range manifest.Layers[1:] {
				data := ask(r, http.MethodGet, root+"/blobs/"+layer.Digest.String(), "").Body.Bytes()
				if digest, size, _ := v1.SHA256(bytes.NewReader(data)); digest != layer.Digest || size != layer.Size || seen[digest] {
					t.Fatalf("layer %v was served as %s of %d bytes; seen before: %t", layer, digest, size, seen[digest])
				}
				seen[layer.Digest] = true
				total += onlyFileSize(t, data)
			}
			if total != int64(spec.Size) || len(manifest.Layers) != spec.Layers+1 {
				t.Fatalf("got %d bytes in %d layers and busybox's", total, len(manifest.Layers)-1)
			}
		}
	})
}

func TestADownloadResumesAtAnyByte(t *testing.T) {
	r := registryOf(t, scenarios.Batch{Name: "a", Pods: 1, Image: &scenarios.Image{Size: 3000, Layers: 1, Sharing: scenarios.SharingBatch}})
	for digest := range r.blobs {
		address := "/v2/a/shared/blobs/" + digest.String()
		whole := ask(r, http.MethodGet, address, "").Body.Bytes()
		for _, from := range []int{0, 1, len(whole) / 2, len(whole) - 1} {
			request, reply := httptest.NewRequest(http.MethodGet, address, nil), httptest.NewRecorder()
			request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
			r.ServeHTTP(reply, request)
			want := fmt.Sprintf("bytes %d-%d/%d", from, len(whole)-1, len(whole))
			if got := reply.Header().Get("Content-Range"); reply.Code != http.StatusPartialContent || got != want || !bytes.Equal(reply.Body.Bytes(), whole[from:]) {
				t.Errorf("got %d, %q and %d bytes; want %q", reply.Code, got, reply.Body.Len(), want)
			}
		}
	}
}

func onlyFileSize(t rapid.TB, archive []byte) int64 {
	files := tar.NewReader(bytes.NewReader(archive))
	header, err := files.Next()
	if _, end := files.Next(); err != nil || !errors.Is(end, io.EOF) {
		t.Fatalf("a layer is not an archive of one file: %v, %v", err, end)
	}
	return header.Size
}

func TestRegistryAccess(t *testing.T) {
	image := &scenarios.Image{Size: 1, Layers: 1, Sharing: scenarios.SharingBatch}
	r := registryOf(t,
		scenarios.Batch{Name: "open", Pods: 3, Image: image},
		scenarios.Batch{Name: "closed", Pods: 3, Image: image, PullSecrets: scenarios.References{Count: 1}})
	for _, c := range []struct {
		method, batch, password string
		want                    int
	}{
		{http.MethodHead, "open", "", http.StatusOK},
		{http.MethodHead, "closed", "", http.StatusUnauthorized},
		{http.MethodGet, "closed", "wrong", http.StatusUnauthorized},
		{http.MethodGet, "closed", manifests.RegistryPassword, http.StatusOK},
		{http.MethodGet, "absent", "", http.StatusNotFound},
		{http.MethodDelete, "open", "", http.StatusMethodNotAllowed},
	} {
		if got := ask(r, c.method, "/v2/"+c.batch+"/shared/manifests/"+manifests.ImageTag, c.password).Code; got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
