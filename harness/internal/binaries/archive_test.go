package binaries

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestArchivesStayInTheirFolder(t *testing.T) {
	root := t.TempDir()
	link := func(kind byte, name, target string) entry {
		return entry{Header: tar.Header{Name: name, Typeflag: kind, Linkname: target}}
	}
	for name, test := range map[string]struct {
		entries []entry
		failure string
	}{
		"parent":         {[]entry{regular("../etcd", nil)}, "points outside"},
		"absolute":       {[]entry{regular(filepath.Join(root, "etcd"), nil)}, "points outside"},
		"symbolic link":  {[]entry{link(tar.TypeSymlink, "etcd", "../etcd")}, "it has no etcd"},
		"hard link":      {[]entry{link(tar.TypeLink, "etcd", "../etcd")}, "it has no etcd"},
		"through a link": {[]entry{link(tar.TypeSymlink, "bin", ".."), regular("bin/etcd", nil)}, ""},
		"over a link":    {[]entry{link(tar.TypeSymlink, "etcd", "../etcd"), regular("etcd", nil)}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(root, "cache")
			if err := os.Mkdir(dir, 0o755); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = os.RemoveAll(dir) })
			err := unpack(bytes.NewReader(tarGz(test.entries...)), dir, []string{"etcd"})
			want := []string{"cache/etcd"}
			if test.failure != "" {
				wantError(t, err, false, test.failure)
				want = nil
			}
			if got := filesBelow(t, root); !slices.Equal(got, want) {
				t.Errorf("wrote %v, want %v (%v)", got, want, err)
			}
		})
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(tarGz(regular("bin/etcd", []byte("program"))))
	f.Add(tarGz(regular("../etcd", nil)))
	f.Fuzz(func(t *testing.T, archive []byte) {
		root := t.TempDir()
		dir := filepath.Join(root, "cache")
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
		err := unpack(bytes.NewReader(archive), dir, []string{"etcd"})
		if got := filesBelow(t, root); !slices.Equal(got, []string{"cache/etcd"}) && (err == nil || len(got) > 0) {
			t.Errorf("wrote %v (%v)", got, err)
		}
	})
}
