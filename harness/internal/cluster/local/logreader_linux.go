package local

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/local/machine"
)

func (c *running) OpenLog(_ context.Context, p cluster.Process, offset int64) (io.ReadCloser, error) {
	h, err := c.host(p.Machine)
	if err != nil {
		return nil, err
	}
	log, err := os.Open(machine.LogFile(h.scratch, p.Component))
	if err != nil {
		return nil, err
	}
	if _, err := log.Seek(offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	return log, nil
}
