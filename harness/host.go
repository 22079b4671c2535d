package harness

import (
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/podstall/podstall/harness/results"
)

// hostFacts describes this machine. It leaves out its name: run folders get attached to public issues.
func hostFacts() results.Host {
	host := results.Host{OS: runtime.GOOS, Arch: runtime.GOARCH, CPUs: runtime.NumCPU()}
	var uname unix.Utsname
	if unix.Uname(&uname) == nil {
		host.Kernel = unix.ByteSliceToString(uname.Release[:])
	}
	addPlatformFacts(&host)
	return host
}
