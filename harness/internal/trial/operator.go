package trial

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/operator"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// startOperator runs the scenario's operator, if it has one, and its steps.
func startOperator(ctx context.Context, s *stage) (finish, error) {
	if err := checkSteps(s); err != nil {
		return nil, cluster.Refusal{Err: err}
	}
	if s.Scenario.Operator == nil {
		return startSteps(ctx, s, nil), nil
	}
	if command := s.Scenario.Operator.Command; len(command) > 0 {
		if _, err := exec.LookPath(command[0]); err != nil {
			return nil, cluster.Refusal{Err: fmt.Errorf("operator.command: %w; give the program and each argument as items of a list", err)}
		}
	}
	log, err := s.Evidence.Create(results.LogName("host", "operator"))
	if err != nil {
		return nil, err
	}
	op, err := newOperator(s, log)
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}

	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		if err := op.Run(ctx); err != nil {
			s.fail(fmt.Errorf("the operator failed: %w", err))
		}
	})
	running.Go(func() {
		select {
		case <-s.launched:
			op.Launch(s.start)
		case <-ctx.Done():
		}
	})
	finishSteps := startSteps(ctx, s, op)

	return func(ctx context.Context, t *results.Trial) error {
		// Stopping the operator frees its threads and its locks, so look first.
		err := errors.Join(finishSteps(ctx, t), recordOperator(s, op, t))
		stop()
		running.Wait()
		return errors.Join(err, log.Close())
	}, nil
}

func newOperator(s *stage, log io.Writer) (*operator.Operator, error) {
	settings := *s.Scenario.Operator
	var namespaces []string
	for batch, in := range s.namespaces {
		if len(settings.Command) > 0 || s.Scenario.Manages(batch) {
			namespaces = append(namespaces, in...)
		}
	}
	slices.Sort(namespaces)
	return operator.New(operator.Options{
		Settings:   settings,
		Namespaces: slices.Compact(namespaces),
		Config:     s.access.Config,
		Kubeconfig: s.access.Kubeconfig,
		Log:        log,
	})
}

func recordOperator(s *stage, op *operator.Operator, t *results.Trial) error {
	if settings := s.Scenario.Operator; len(settings.Command) > 0 {
		if settings.Fault.Kind != scenarios.FaultNone {
			t.Notes = append(t.Notes, fmt.Sprintf("operator.command ran in place of the mock, so the fault %s was injected only if that program reads PODSTALL_OPERATOR", settings.Fault.Kind))
		}
		return nil
	}
	t.Operator = op.Record(s.start.Add(time.Duration(t.Seconds * float64(time.Second))))
	var threads bytes.Buffer
	if err := op.DumpThreads(&threads); err != nil {
		return err
	}
	return s.Evidence.Copy(results.OperatorThreads, &threads)
}
