package cluster

import (
	"context"
	"io"
)

// A LogReader shows the logs of a node's components while they run.
type LogReader interface {
	// OpenLog reads what has been logged so far, from a byte offset.
	OpenLog(ctx context.Context, p Process, offset int64) (io.ReadCloser, error)
}
