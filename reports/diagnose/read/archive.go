package read

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// The limits of one folder or archive. Files that are in no archive may have any size.
const (
	maxExpanded = 4 << 30
	maxFiles    = 100_000
	maxNesting  = 4
)

var (
	errTooLarge = fmt.Errorf("it unpacks to more than the limit of %d GiB; unpack it, and name the folder",
		maxExpanded>>30)
	errTooMany = fmt.Errorf("it holds more than the limit of %d files; name only the folders of the namespaces and "+
		"nodes that matter", maxFiles)
	errTooDeep = fmt.Errorf("its archives are nested deeper than the limit of %d; unpack it, and name the inner ones",
		maxNesting)
)

// A bundle lists the files of a folder or an archive, so that they can be read in the order of their paths.
type bundle struct {
	files []member
	// skipped counts the files that are left out, by the reason.
	skipped map[string]int
	damaged []string
	// spool holds, end to end, the files that were packed. No name from an archive reaches the file system.
	spool             *os.File
	spooled, expanded int64
	count             int
}

// A member is a file of a bundle. It is either on disk, or in the spool.
type member struct {
	path, onDisk string
	spooled      *io.SectionReader
	source       source
	// operator is set for a kopf operator's log, which counts wherever it lies.
	operator bool
}

// A stream is a file without its compression.
type stream struct{ *bufio.Reader }

// sniffed is how much of a file's start tells what it is.
const sniffed = 64 << 10

func gunzip(r io.Reader) (stream, error) {
	in := bufio.NewReaderSize(r, sniffed)
	if magic, _ := in.Peek(2); !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return stream{in}, nil
	}
	plain, err := gzip.NewReader(in)
	return stream{bufio.NewReaderSize(plain, sniffed)}, err
}

func (s stream) has(magic string, offset int) bool {
	head, _ := s.Peek(offset + len(magic))
	return len(head) > offset && string(head[offset:]) == magic
}

func (s stream) isZip() bool     { return s.has("PK\x03\x04", 0) }
func (s stream) isArchive() bool { return s.isZip() || s.has("ustar", 257) }

func isDamage(err error) bool {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	for _, damage := range []error{
		io.ErrUnexpectedEOF, gzip.ErrChecksum, gzip.ErrHeader, tar.ErrHeader,
		zip.ErrFormat, zip.ErrChecksum, zip.ErrAlgorithm,
	} {
		corrupt = corrupt || errors.Is(err, damage)
	}
	return corrupt
}

// addFolder follows no link, and opens no pipe or device.
func (b *bundle) addFolder(root string) error {
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		m := member{path: name, onDisk: filepath.Join(root, name)}
		return b.add(m, entry.Type(), 0, 0, func() (io.ReadCloser, error) { return os.Open(m.onDisk) })
	})
}

// addArchive takes the files of an archive that lies within depth others.
func (b *bundle) addArchive(name string, s stream, depth int) error {
	if depth++; depth > maxNesting {
		return errTooDeep
	}
	inner := func(file string) member { return member{path: path.Join(name, path.Clean("/" + file)[1:])} }
	if s.isZip() {
		whole, err := b.store(s)
		if err != nil {
			return err
		}
		archive, err := zip.NewReader(whole, whole.Size())
		for i := 0; err == nil && i < len(archive.File); i++ {
			file := archive.File[i]
			size := int64(min(file.UncompressedSize64, maxExpanded+1))
			err = b.add(inner(filepath.ToSlash(file.Name)), file.Mode(), size, depth, file.Open)
		}
		return err
	}
	archive := tar.NewReader(s)
	open := func() (io.ReadCloser, error) { return io.NopCloser(archive), nil }
	for {
		file, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = b.add(inner(file.Name), file.FileInfo().Mode(), file.Size, depth, open)
		}
		if err != nil {
			return err
		}
	}
}

// add takes one entry of a folder or an archive. The size that an archive declares is held against the
// limit before anything is unpacked.
func (b *bundle) add(m member, mode fs.FileMode, size int64, depth int, open func() (io.ReadCloser, error)) error {
	b.count++
	switch b.expanded += min(size, maxExpanded+1); {
	case b.count > maxFiles:
		return errTooMany
	case b.expanded > maxExpanded:
		return errTooLarge
	case ofRun.MatchString(m.path):
		return errHoldsRun
	case mode.IsDir() && m.onDisk != "" && path.Base(m.path) == ".git":
		return fs.SkipDir
	case mode.IsDir():
		return nil
	case !mode.IsRegular():
		return b.skip(notFiles)
	case irrelevant.MatchString(m.path):
		return b.skip(otherFiles)
	}
	r, err := open()
	if err == nil {
		defer r.Close()
		err = b.addContent(m, r, depth)
	}
	if isDamage(err) {
		b.damaged, err = append(b.damaged, m.path), nil
	}
	return err
}

func (b *bundle) addContent(m member, r io.Reader, depth int) error {
	s, err := gunzip(r)
	if err != nil {
		return err
	} else if s.isArchive() {
		return b.addArchive(m.path, s, depth)
	}
	head, err := s.Peek(sniffed)
	if len(head) == 0 && !errors.Is(err, io.EOF) {
		return err
	} else if reason := m.identify(head); reason != "" {
		return b.skip(reason)
	}
	if err = nil; m.onDisk == "" {
		m.spooled, err = b.store(s)
	}
	b.files = append(b.files, m)
	return err
}

func (b *bundle) skip(reason string) error {
	b.skipped[reason]++
	return nil
}

// store copies a file to the spool, or as much of it as is whole.
func (b *bundle) store(r io.Reader) (_ *io.SectionReader, err error) {
	if b.spool == nil {
		if b.spool, err = os.CreateTemp("", "podstall-"); err != nil {
			return nil, fmt.Errorf("%w; set TMPDIR to a folder in which it can be unpacked", err)
		}
		// Without a name it goes away however the process ends. Windows refuses this, and close tries again.
		_ = os.Remove(b.spool.Name())
	}
	size, err := io.Copy(b.spool, io.LimitReader(r, maxExpanded+1-b.spooled))
	if b.spooled += size; b.spooled > maxExpanded {
		return nil, errTooLarge
	}
	return io.NewSectionReader(b.spool, b.spooled-size, size), err
}

func (b *bundle) close() {
	if b.spool != nil {
		_, _ = b.spool.Close(), os.Remove(b.spool.Name()) // All that it held has been read.
	}
}
