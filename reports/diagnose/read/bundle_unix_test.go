//go:build unix

package read

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestLinksAndPipesAreSkipped(t *testing.T) {
	dir, outside := folder(t, files{"a.log": klog("a.go", "a")}), folder(t, files{"kubelet.log": noise})
	must(0, os.Symlink(outside, filepath.Join(dir, "folder")))
	must(0, os.Symlink(filepath.Join(outside, "kubelet.log"), filepath.Join(dir, "kubelet.log")))
	must(0, syscall.Mkfifo(filepath.Join(dir, "pipe.log"), 0o600))
	h := listener()
	must(0, h.ReadPath(dir))
	if h.summary() != "::a" || !strings.HasSuffix(h.Notes[0], notFiles+" (3)") {
		t.Errorf("got %q, %q", h.summary(), h.Notes)
	}
}
