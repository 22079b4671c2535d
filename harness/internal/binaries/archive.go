package binaries

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// unpack extracts the named programs from a gzipped tar, at any depth. The archive cannot choose where
// files are written: its paths are only compared with the names, and no link, folder or device is created.
func unpack(archive io.Reader, dir string, programs []string) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	wanted := slices.Clone(programs)
	for entries := tar.NewReader(unzipped); len(wanted) > 0; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("it has no %s", strings.Join(wanted, " or "))
		}
		if err != nil {
			return err
		}
		if !filepath.IsLocal(entry.Name) {
			return fmt.Errorf("its entry %q points outside it", entry.Name)
		}
		i := slices.Index(wanted, path.Base(entry.Name))
		if i < 0 || entry.Typeflag != tar.TypeReg {
			continue
		}
		if entry.Size > maxFileBytes {
			return fmt.Errorf("its %s is larger than %d MiB", wanted[i], maxFileBytes>>20)
		}
		f, err := os.OpenFile(filepath.Join(dir, wanted[i]), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return err
		}
		_, err = io.Copy(f, entries)
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
		wanted = slices.Delete(wanted, i, i+1)
	}
	return nil
}
