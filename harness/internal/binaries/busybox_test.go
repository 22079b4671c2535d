package binaries

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

func TestBusyboxIsTakenFromTheImageOfItsArchitecture(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	reference := strings.TrimPrefix(server.URL, "http://") + "/busybox:1"
	// Either name may hold the file, with the other as a link to it.
	names := map[string][2]string{"amd64": {"bin/[", "bin/busybox"}, "arm64": {"bin/busybox", "bin/["}}
	var index v1.ImageIndex = empty.Index
	for arch, n := range names {
		link := regular(n[1], nil)
		link.Typeflag, link.Linkname = tar.TypeLink, n[0]
		layer := static.NewLayer(tarGz(regular(n[0], program(arch, "busybox")), link), types.DockerLayer)
		image, err := mutate.AppendLayers(empty.Image, layer)
		if err != nil {
			t.Fatal(err)
		}
		platform := v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: platform})
	}
	tag, err := name.NewTag(reference)
	if err == nil {
		err = remote.WriteIndex(tag, index)
	}
	if err != nil {
		t.Fatal(err)
	}
	for arch := range names {
		dir := t.TempDir()
		err := pullBusybox(t.Context(), reference, arch, dir)
		if got, _ := os.ReadFile(filepath.Join(dir, "busybox")); err != nil || !bytes.Equal(got, program(arch, "busybox")) {
			t.Errorf("%s: got %d bytes, %v", arch, len(got), err)
		}
	}
}

func TestAMirrorHoldsBusyboxAsAPlainFile(t *testing.T) {
	m, busybox := newMirror(t), program(foreignArch, "busybox")
	address := "docker.io/library/busybox/1.35.0-musl/" + foreignArch + "/busybox"
	m.put(address, busybox)
	m.put(address+".sha256", []byte(sum(busybox)))
	if got := get(t, openStore(t, foreignArch), Busybox, "").Files["busybox"].SHA256; got != sum(busybox) {
		t.Errorf("got the program %s", got)
	}
}
