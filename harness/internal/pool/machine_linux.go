package pool

import (
	"errors"
	"math"
	"runtime"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/podstall/podstall/harness/internal/cluster/local/cgroups"
)

func allowedCPUs() float64 { return min(float64(runtime.NumCPU()), cgroups.OwnLimits().CPUs) }

// ReadCPU counts only the CPUs that this process may run on. It fails where there is no /proc.
func ReadCPU() (reading CPU, err error) {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return reading, err
	}
	stat, err := fs.Stat()
	var allowed unix.CPUSet
	// Some containers have a /proc that lists only their own CPUs, with new numbers.
	all := len(stat.CPU) <= runtime.NumCPU() || unix.SchedGetaffinity(0, &allowed) != nil
	for number, cpu := range stat.CPU {
		if all || allowed.IsSet(int(number)) {
			busy := cpu.User + cpu.Nice + cpu.System + cpu.IRQ + cpu.SoftIRQ + cpu.Steal
			reading.Machine.Total += busy + cpu.Idle + cpu.Iowait
			reading.Machine.Busy += busy
		}
	}
	if limits := cgroups.OwnLimits(); !math.IsInf(limits.CPUs, 1) {
		now := time.Duration(time.Now().UnixNano())
		reading.Container = Load{Total: limits.CPUs * now.Seconds(), Busy: limits.CPUTime.Seconds()}
	}
	return reading, err
}

// freeMemory is the bytes that new programs can have without swapping, and within the container's limit.
func freeMemory() (int64, error) {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	info, err := fs.Meminfo()
	if err != nil || info.MemAvailableBytes == nil {
		return 0, errors.Join(errors.New("the kernel does not tell how much memory is free"), err)
	}
	return int64(max(0, min(float64(*info.MemAvailableBytes), cgroups.OwnLimits().FreeMemory))), nil
}
