package harness

import "runtime/debug"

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
