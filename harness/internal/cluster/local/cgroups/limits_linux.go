package cgroups

import (
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Limits are the lowest limits of a group and its ancestors, such as a container's. No limit is +Inf.
type Limits struct {
	CPUs float64
	// CPUTime is what the group with the CPU limit has used.
	CPUTime time.Duration
	// Memory and FreeMemory are in bytes. Cached files count as free.
	Memory, FreeMemory float64
}

// OwnLimits returns the limits of this process. Without cgroups it has none.
func OwnLimits() Limits {
	own, _ := Own()
	return own.limits()
}

func (g Group) limits() Limits {
	l := Limits{CPUs: math.Inf(1), Memory: math.Inf(1), FreeMemory: math.Inf(1)}
	for {
		for _, f := range g {
			if cpus := cpuLimit(f.Path); cpus < l.CPUs {
				l.CPUs = cpus
				l.CPUTime, _ = g.CPUTime() // Without cpuacct, only the machine's load is known.
			}
			limit := min(limitIn(f.Path, "memory.max"), limitIn(f.Path, "memory.high"),
				limitIn(f.Path, "memory.limit_in_bytes"))
			if !math.IsInf(limit, 1) {
				l.Memory, l.FreeMemory = min(l.Memory, limit), min(l.FreeMemory, limit-f.memoryInUse())
			}
		}
		if !slices.ContainsFunc(g, func(f Folder) bool { return f.Path != f.MountPoint }) {
			return l
		}
		g = g.above()
	}
}

// above returns the parent group. In a hierarchy where g is the root, it stays there.
func (g Group) above() Group {
	parent := slices.Clone(g)
	for i, f := range parent {
		if f.Path != f.MountPoint {
			parent[i].Path = filepath.Dir(f.Path)
		}
	}
	return parent
}

func cpuLimit(dir string) float64 {
	both, err := read(dir, "cpu.max")
	quota, period, _ := strings.Cut(both, " ")
	if err != nil {
		// A file that is missing sets no limit.
		quota, _ = read(dir, "cpu.cfs_quota_us")
		period, _ = read(dir, "cpu.cfs_period_us")
	}
	if math.IsInf(parseLimit(quota), 1) {
		return math.Inf(1)
	}
	return parseLimit(quota) / parseLimit(period)
}

func limitIn(dir, file string) float64 {
	text, _ := read(dir, file) // A file that is missing sets no limit.
	return parseLimit(text)
}

// parseLimit returns +Inf for the three ways to write "no limit": max, -1, and nearly 2^63.
func parseLimit(text string) float64 {
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 && n < 1<<62 {
		return n
	}
	return math.Inf(1)
}

// memoryInUse leaves out cached files. It is infinite if it cannot be read.
func (f Folder) memoryInUse() float64 {
	file, prefix := "memory.usage_in_bytes", "total_"
	if f.unified() {
		file, prefix = "memory.current", ""
	}
	used := limitIn(f.Path, file)
	stat, _ := read(f.Path, "memory.stat") // Without it, cached files count as in use.
	for line := range strings.Lines(stat) {
		if key, value, _ := strings.Cut(line, " "); key == prefix+"active_file" || key == prefix+"inactive_file" {
			used -= parseLimit(strings.TrimSpace(value))
		}
	}
	return used
}
