package binaries

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// pullBusybox takes busybox from a stock image, because its project publishes no binary for arm64.
// The layer is checked against its digest when it has been read to its end.
func pullBusybox(ctx context.Context, reference, arch, dir string) error {
	ref, err := name.ParseReference(reference)
	if err != nil {
		return err
	}
	platform := v1.Platform{OS: "linux", Architecture: arch}
	image, err := remote.Image(ref, remote.WithContext(ctx), remote.WithPlatform(platform))
	if err != nil {
		return err
	}
	layers, err := image.Layers()
	if err != nil || len(layers) == 0 {
		return errors.Join(errors.New("the image has no layer"), err)
	}
	download, err := layers[0].Compressed()
	if err != nil {
		return err
	}
	defer download.Close()
	layer, err := io.ReadAll(io.LimitReader(download, maxFileBytes))
	if err != nil {
		return err
	}
	// The commands are hard links to one file. A tar stores the content under the first name, which may be "[".
	if unpack(bytes.NewReader(layer), dir, []string{"["}) == nil {
		return os.Rename(filepath.Join(dir, "["), filepath.Join(dir, "busybox"))
	}
	return unpack(bytes.NewReader(layer), dir, Busybox.Programs())
}
