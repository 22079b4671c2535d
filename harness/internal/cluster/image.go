package cluster

import (
	"archive/tar"
	"bytes"
	"errors"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Image is what pods and their sandboxes run on podstall's own clusters. Its registry is
// localhost, so that a pull never leaves the node.
const Image = "localhost/podstall/busybox:1"

// NewImage returns an image of a static busybox, for a Go architecture. Its default command only
// sleeps, which makes the cheapest possible sandbox.
func NewImage(arch string, busybox []byte) (v1.Image, error) {
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	err := files.WriteHeader(&tar.Header{Name: "bin/busybox", Mode: 0o755, Size: int64(len(busybox))})
	_, writeErr := files.Write(busybox)
	// These are the commands that a batch's programs use.
	for _, command := range []string{"sh", "sleep", "mkdir", "rm", "touch"} {
		link := tar.Header{Name: "bin/" + command, Typeflag: tar.TypeSymlink, Linkname: "busybox"}
		err = errors.Join(err, files.WriteHeader(&link))
	}
	if err := errors.Join(err, writeErr, files.Close()); err != nil {
		return nil, err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: arch,
		Config: v1.Config{Entrypoint: []string{"/bin/sleep", "infinity"}, Env: []string{"PATH=/bin"}},
		RootFS: v1.RootFS{Type: "layers"},
	})
	if err != nil {
		return nil, err
	}
	image = mutate.ConfigMediaType(mutate.MediaType(image, types.OCIManifestSchema1), types.OCIConfigJSON)
	return mutate.AppendLayers(image, static.NewLayer(layer.Bytes(), types.OCIUncompressedLayer))
}

// ImageArchive returns NewImage under a name, as `docker save` writes it.
func ImageArchive(imageName, arch string, busybox []byte) ([]byte, error) {
	tag, tagErr := name.NewTag(imageName)
	image, err := NewImage(arch, busybox)
	if err := errors.Join(tagErr, err); err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	err = tarball.Write(tag, image, &archive)
	return archive.Bytes(), err
}
