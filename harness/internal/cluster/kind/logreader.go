package kind

import (
	"context"
	"errors"
	"io"

	"github.com/podstall/podstall/harness/internal/cluster"
)

func (c *running) OpenLog(ctx context.Context, p cluster.Process, offset int64) (io.ReadCloser, error) {
	n, err := c.worker(p.Machine)
	if err != nil {
		return nil, err
	}
	r, w := io.Pipe()
	go func() { w.CloseWithError(c.record.engine.pipe(ctx, nil, w, n.logCommand(p.Component)...)) }()
	if _, err := io.CopyN(io.Discard, r, offset); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}
