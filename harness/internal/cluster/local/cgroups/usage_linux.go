package cgroups

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// CPUTime is what the group and all below it have used.
func (g Group) CPUTime() (time.Duration, error) {
	for _, f := range g {
		file, format, unit := "cpuacct.usage", "%d", time.Nanosecond
		if f.unified() {
			file, format, unit = "cpu.stat", "usage_usec %d", time.Microsecond
		} else if !slices.Contains(f.Controllers, "cpuacct") {
			continue
		}
		text, err := read(f.Path, file)
		if err != nil {
			return 0, err
		}
		var count time.Duration
		_, err = fmt.Sscanf(text, format, &count)
		return count * unit, err
	}
	return 0, errors.New("the cpuacct cgroup controller is not mounted")
}
