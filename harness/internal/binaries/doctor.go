package binaries

import (
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/internal/words"
)

// roomNeeded is enough for the quickstart's two versions, and for the temporary copies made while fetching.
const roomNeeded = 3 << 30

// Doctor checks the cache and the sources, without the network.
func Doctor(ctx context.Context) []cluster.Finding {
	s, err := Open(Options{})
	if err != nil {
		return []cluster.Finding{{Name: "settings", Found: err.Error(), Fix: "correct the variable, or unset it"}}
	}
	checks := []cluster.Finding{s.checkCache()}
	for _, c := range []Component{Kubernetes, Containerd, Etcd, Runc, CNI, Busybox} {
		checks = append(checks, s.checkSources(ctx, c))
	}
	return checks
}

func (s *Store) checkCache() cluster.Finding {
	check := cluster.Finding{Name: "cache", Found: s.dir}
	existing := nearestExisting(s.dir)
	if info, err := os.Stat(existing); err != nil || !info.IsDir() || unix.Access(existing, unix.W_OK) != nil {
		check.Found += " cannot be written"
		check.Fix = "set PODSTALL_CACHE to a folder that you can write in"
	} else if free, err := cluster.FreeBytes(existing); err == nil {
		check.Found += ", " + words.Bytes(free) + " free"
		if free < roomNeeded {
			check.Fix = fmt.Sprintf("free %d GiB, or set PODSTALL_CACHE to a folder on another disk", roomNeeded>>30)
		}
	}
	return check
}

func (s *Store) checkSources(ctx context.Context, c Component) cluster.Finding {
	var usable, remedies []string
	for _, src := range s.sourcesOf(c) {
		if err := src.usable(ctx, c); err != nil {
			remedies = append(remedies, fmt.Sprintf("%s: %v", src.name(), err))
		} else {
			usable = append(usable, src.name())
		}
	}
	from, fix, cached := "no source", "", len(s.cached(c))
	if len(usable) > 0 {
		from = "from " + strings.Join(usable, ", ")
	} else if cached == 0 {
		fix = strings.Join(append(remedies, "add upstream to PODSTALL_SOURCES"), ". Or ")
	}
	return cluster.Finding{Name: string(c), Found: fmt.Sprintf("%s; %d cached", from, cached), Fix: fix}
}
