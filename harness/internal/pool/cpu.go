package pool

import (
	"context"
	"time"

	"github.com/podstall/podstall/harness/internal/retry"
)

// A CPU is a reading of the machine's time, and of the time that podstall's container may use.
type CPU struct{ Machine, Container Load }

// A Load is in CPU seconds. It is zero for a container that has no limit.
type Load struct{ Total, Busy float64 }

// Since returns the load after an earlier reading: the machine's or the container's, whichever was fuller.
func (c CPU) Since(from CPU) Load {
	machine := Load{c.Machine.Total - from.Machine.Total, c.Machine.Busy - from.Machine.Busy}
	container := Load{c.Container.Total - from.Container.Total, c.Container.Busy - from.Container.Busy}
	if container.Busy*machine.Total > machine.Busy*container.Total {
		return container
	}
	return machine
}

// A window holds the latest readings of the machine's load.
type window struct {
	read     func() (CPU, error)
	length   time.Duration
	readings []CPU
}

const stepsPerWindow = 10

// advance waits for one step, and takes a reading.
func (w *window) advance(ctx context.Context) error {
	err := retry.Sleep(ctx, w.length/stepsPerWindow)
	if now, unread := w.read(); unread == nil {
		w.readings = append(w.readings[max(0, len(w.readings)-stepsPerWindow):], now)
	}
	return err
}

// busyAtMost is false until the window is full.
func (w *window) busyAtMost(share float64) bool {
	if len(w.readings) <= stepsPerWindow {
		return false
	}
	load := w.readings[stepsPerWindow].Since(w.readings[0])
	return load.Busy <= share*load.Total
}
