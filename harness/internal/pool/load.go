package pool

import (
	"errors"

	"github.com/prometheus/procfs"
)

// CPU is the machine's time, in CPU seconds since some earlier moment.
type CPU struct{ Total, Busy float64 }

// ReadCPU fails where there is no /proc.
func ReadCPU() (CPU, error) {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return CPU{}, err
	}
	stat, err := fs.Stat()
	cpu := stat.CPUTotal
	busy := cpu.User + cpu.Nice + cpu.System + cpu.IRQ + cpu.SoftIRQ + cpu.Steal
	return CPU{Total: busy + cpu.Idle + cpu.Iowait, Busy: busy}, err
}

// freeMemory is the bytes that new programs can have without swapping.
func freeMemory() (int64, error) {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	info, err := fs.Meminfo()
	if err != nil || info.MemAvailableBytes == nil {
		return 0, errors.Join(errors.New("the kernel does not tell how much memory is free"), err)
	}
	return int64(*info.MemAvailableBytes), nil
}
