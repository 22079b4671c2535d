package release

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podstall/podstall/internal/words"
)

// containerdMatrix is from containerd's RELEASES.md. For each Kubernetes minor
// release it has the first release of each line of containerd that is recommended.
var containerdMatrix = map[uint][]string{
	24: {"1.6.4", "1.7.0"},
	25: {"1.6.4", "1.7.0"},
	26: {"1.6.15", "1.7.0"},
	27: {"1.6.15", "1.7.0"},
	28: {"1.6.15", "1.7.0"},
	29: {"1.6.27", "1.7.11"},
	30: {"1.6.28", "1.7.13", "2.0.0", "2.1.0"},
	31: {"1.6.34", "1.7.20", "2.0.0", "2.1.0"},
	32: {"1.6.36", "1.7.24", "2.0.1", "2.1.0"},
	33: {"1.6.36", "1.7.24", "2.0.4", "2.1.0"},
	34: {"1.6.39", "1.7.28", "2.0.6", "2.1.3"},
	35: {"1.7.28", "2.1.5", "2.2.0"},
	36: {"2.2.0", "2.3.0"},
	37: {"2.3.0", "2.4.0"},
}

// newestInMatrix also stands for later releases, which will ask for no less.
const newestInMatrix = 37

// ContainerdFor returns the defaults, in order of preference, for all kubelets of the minor releases
// from oldest to newest. They share one, so that a comparison of kubelets is never also one of runtimes.
func ContainerdFor(oldest, newest uint) []string {
	switch {
	case newest <= 28:
		return []string{"1.6.20"}
	case oldest < 23 || newest < 30:
		// Kubelets can use containerd 2 from 1.23, and its matrix lists them from 1.30.
		return []string{"1.7.36", "1.7.24"}
	case newest <= 35:
		return DefaultContainerd
	}
	return DefaultContainerd[:1]
}

// ContainerdNote says that containerd does not recommend a release of its own for
// a kubelet. It is "" if it does, or if the matrix is silent on the pair.
func ContainerdNote(kubelet, containerd string) string {
	k, kubeletErr := version.ParseGeneric(kubelet)
	c, containerdErr := version.ParseGeneric(containerd)
	if kubeletErr != nil || containerdErr != nil {
		return ""
	}
	minor := min(k.Minor(), newestInMatrix)
	floors := containerdMatrix[minor]
	recommends := func(text string) bool {
		floor := version.MustParseGeneric(text)
		return c.Major() == floor.Major() && c.Minor() == floor.Minor() && c.AtLeast(floor)
	}
	// A line that began after the row was last revised is not held against the pair.
	if len(floors) == 0 || c.AtLeast(version.MustParseGeneric(floors[len(floors)-1])) ||
		slices.ContainsFunc(floors, recommends) {
		return ""
	}
	return fmt.Sprintf("containerd %s is outside containerd's support matrix for Kubernetes 1.%d, which begins at %s; "+
		"choose one with --containerd before you report a bug upstream",
		containerd, minor, words.Or(floors))
}
