package trial

import (
	"bytes"
	"cmp"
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

func (r *run) startOperator(ctx context.Context) error {
	if r.Scenario.Operator == nil {
		return nil
	}
	if command := r.Scenario.Operator.Command; len(command) > 0 {
		if _, err := exec.LookPath(command[0]); err != nil {
			return cluster.Refuse("operator.command: %w; give the program and each argument as items of a list", err)
		}
	}
	log, err := r.Evidence.Create(results.LogName("host", "operator"))
	if err != nil {
		return err
	}
	if r.operator, err = r.newOperator(log); err != nil {
		return errors.Join(err, log.Close())
	}
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		if err := r.operator.Run(ctx); err != nil {
			r.fail(fmt.Errorf("the operator failed: %w", err))
		}
	})
	r.stopOperator = func() error {
		stop()
		running.Wait()
		return log.Close()
	}
	return nil
}

func (r *run) newOperator(log io.Writer) (*operator.Operator, error) {
	settings := *r.Scenario.Operator
	var namespaces []string
	for i, batch := range r.Scenario.Batches {
		if len(settings.Command) > 0 || r.Scenario.Manages(batch.Name) {
			namespaces = append(namespaces, r.workload.NamespacesOf(&r.Scenario.Batches[i])...)
		}
	}
	slices.Sort(namespaces)
	admin := &cluster.Credentials{Config: r.access.Config, Kubeconfig: r.access.Kubeconfig}
	return operator.New(operator.Options{
		Settings:    settings,
		Namespaces:  slices.Compact(namespaces),
		Config:      r.access.Config,
		Credentials: *cmp.Or(r.access.Operator, admin),
		Log:         log,
	})
}

func (r *run) restartOperator(ctx context.Context, step scenarios.Step) error {
	if r.operator == nil {
		return r.deployed().Restart(ctx, step)
	}
	err := r.operator.Restart(ctx, step)
	r.schedule.Plan(time.Now().Add(step.Down.Std()))
	return err
}

// deployed is the operator that the manifests bring, which may have no pods at all.
func (r *run) deployed() operator.Deployed {
	return operator.Deployed{
		Client: r.client, Owners: r.workload.Owners(), Logs: r.Evidence, Retry: r.workload.Outages.Retry,
	}
}

func (r *run) finishOperator() error {
	// Like the components' logs, these are kept after an interruption too.
	err := r.deployed().KeepLogs(context.Background())
	if r.operator == nil {
		return err
	}
	// Stopping the operator frees its threads and its locks, so look first.
	return errors.Join(err, r.recordOperator(), r.stopOperator())
}

func (r *run) recordOperator() error {
	if len(r.Scenario.Operator.Command) > 0 {
		return nil
	}
	r.result.Operator = r.operator.Record(r.start.Add(time.Duration(r.result.Seconds * float64(time.Second))))
	var threads bytes.Buffer
	if err := r.operator.DumpThreads(&threads); err != nil {
		return err
	}
	return r.Evidence.Copy(results.OperatorThreads, &threads)
}
