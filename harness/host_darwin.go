package harness

import (
	"golang.org/x/sys/unix"

	"github.com/podstall/podstall/harness/results"
)

func addPlatformFacts(host *results.Host) {
	if release, err := unix.Sysctl("kern.osproductversion"); err == nil {
		host.Release = "macOS " + release
	}
	if model, err := unix.Sysctl("machdep.cpu.brand_string"); err == nil {
		host.CPUModel = model
	}
	if memory, err := unix.SysctlUint64("hw.memsize"); err == nil {
		host.MemoryBytes = int64(memory)
	}
}
