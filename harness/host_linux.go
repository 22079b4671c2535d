package harness

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/podstall/podstall/harness/internal/cluster/local/cgroups"
	"github.com/podstall/podstall/harness/results"
)

func addPlatformFacts(host *results.Host) {
	host.Release = valueIn("/etc/os-release", "PRETTY_NAME", "=")
	host.CPUModel = valueIn("/proc/cpuinfo", "model name", ":")
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		host.MemoryBytes = int64(info.Totalram) * int64(info.Unit)
	}
	host.Cgroups = "v1"
	if cgroups.Unified() {
		host.Cgroups = "v2"
	}
}

// valueIn returns a key's first value in a file, or nothing.
func valueIn(file, key, separator string) string {
	text, _ := os.ReadFile(file) // A file that cannot be read has no key.
	for line := range strings.Lines(string(text)) {
		if k, v, _ := strings.Cut(line, separator); strings.TrimSpace(k) == key {
			return strings.Trim(v, " \t\n\"")
		}
	}
	return ""
}
