package neighbour

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/podstall/podstall/scenarios"
)

// generate adds layers of random data to the image that every node has. No two images share such a layer.
func generate(base v1.Image, repository string, spec *scenarios.Image) (v1.Image, error) {
	var layers []v1.Layer
	for i := range int64(spec.Layers) {
		name := fmt.Sprintf("%s.%d", strings.ReplaceAll(repository, "/", "."), i)
		layer, err := newNoise(name, (int64(spec.Size)+i)/int64(spec.Layers))
		if err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	return mutate.AppendLayers(base, layers...)
}

// noise is a layer with one file of random data. The data is generated from the file's name for
// each reader, so that gigabytes of images take no space.
type noise struct {
	header []byte
	length int64
	digest v1.Hash
	size   int64
}

func newNoise(name string, length int64) (v1.Layer, error) {
	var header bytes.Buffer
	err := tar.NewWriter(&header).WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: length})
	if err != nil {
		return nil, err
	}
	n := &noise{header: header.Bytes(), length: length}
	n.digest, n.size, err = v1.SHA256(n.archive())
	return n, err
}

func (n *noise) archive() io.Reader {
	// An archive pads each file to whole blocks, and ends with two empty ones.
	const block = 512
	return io.MultiReader(
		bytes.NewReader(n.header),
		io.LimitReader(rand.NewChaCha8(sha256.Sum256(n.header)), n.length),
		bytes.NewReader(make([]byte, (block-n.length%block)%block+2*block)),
	)
}

func (n *noise) Compressed() (io.ReadCloser, error)   { return io.NopCloser(n.archive()), nil }
func (n *noise) Uncompressed() (io.ReadCloser, error) { return n.Compressed() }
func (n *noise) Digest() (v1.Hash, error)             { return n.digest, nil }
func (n *noise) DiffID() (v1.Hash, error)             { return n.digest, nil }
func (n *noise) Size() (int64, error)                 { return n.size, nil }
func (n *noise) MediaType() (types.MediaType, error)  { return types.OCIUncompressedLayer, nil }

// blobs is the registry's storage: the layers and configurations of its images.
type blobs map[v1.Hash]v1.Layer

func (b blobs) add(image v1.Image) error {
	layers, err := image.Layers()
	if err != nil {
		return err
	}
	config, err := partial.ConfigLayer(image)
	if err != nil {
		return err
	}
	for _, layer := range append(layers, config) {
		digest, err := layer.Digest()
		if err != nil {
			return err
		}
		b[digest] = layer
	}
	return nil
}

func (b blobs) Get(_ context.Context, _ string, digest v1.Hash) (io.ReadCloser, error) {
	if layer, ok := b[digest]; ok {
		return layer.Compressed()
	}
	return nil, fmt.Errorf("no blob %s", digest)
}

func (b blobs) Stat(_ context.Context, _ string, digest v1.Hash) (int64, error) {
	if layer, ok := b[digest]; ok {
		return layer.Size()
	}
	return 0, fmt.Errorf("no blob %s", digest)
}

// isNoise tells a generated layer from a configuration or busybox.
func (b blobs) isNoise(reference string) bool {
	digest, err := v1.NewHash(reference)
	_, ok := b[digest].(*noise)
	return err == nil && ok
}
