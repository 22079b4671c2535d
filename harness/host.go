package harness

import (
	"runtime"
	"runtime/debug"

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

// version is set by the linker.
var version string

// Version is podstall's own version.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/podstall/podstall" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
