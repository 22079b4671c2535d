package trial

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/observe/evidence"
	"github.com/podstall/podstall/harness/results"
)

// lastLook bounds the final readings of an invalid trial. If its cluster is
// broken, each of them would otherwise wait for a timeout of its own.
const lastLook = 5 * time.Second

// startEvidence records metrics and profiles. What cannot be read is a note,
// and leaves the trial valid.
func startEvidence(ctx context.Context, s *stage) (finish, error) {
	if s.NoEvidence {
		return nothingToFinish, nil
	}
	subject := evidence.Trial{Client: s.client, Pods: s.pods, Files: s.Evidence}
	subject.Meter, _ = s.Cluster.(cluster.Meter)
	subject.Namespaces = slices.Concat(slices.Collect(maps.Values(s.namespaces))...)
	slices.Sort(subject.Namespaces)
	subject.Namespaces = slices.Compact(subject.Namespaces)
	for _, node := range s.access.Nodes {
		subject.Nodes = append(subject.Nodes, node.Name)
	}
	recorder := evidence.Begin(ctx, subject)

	ctx, stop := context.WithCancel(ctx)
	var following sync.WaitGroup
	following.Go(func() {
		select {
		case <-s.launched:
			recorder.Follow(ctx, s.start)
		case <-ctx.Done():
		}
	})
	return func(ctx context.Context, t *results.Trial) error {
		stop()
		following.Wait()
		select {
		case <-s.launched:
		default:
			return nil
		}
		if !t.Valid {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, lastLook)
			defer cancel()
		}
		e, notes, err := recorder.End(ctx, s.start)
		t.Notes = append(t.Notes, notes...)
		return errors.Join(err, s.Evidence.SetEvidence(e))
	}, nil
}
