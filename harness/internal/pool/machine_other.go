//go:build !linux

package pool

import "errors"

// ReadCPU needs Linux. Elsewhere a pool has one seat.
func ReadCPU() (CPU, error)      { return CPU{}, errors.ErrUnsupported }
func freeMemory() (int64, error) { return 0, errors.ErrUnsupported }
func allowedCPUs() float64       { return 1 }
