package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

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
			return cluster.Refuse("operator.command: %w; make the program and each argument a separate list item", err)
		}
	}
	log, err := r.Evidence.Create(results.LogName("host", "operator"))
	if err != nil {
		return err
	}
	admin := &cluster.Credentials{Config: r.access.Config, Kubeconfig: r.access.Kubeconfig}
	r.operator, err = operator.New(operator.Options{
		Settings: *r.Scenario.Operator, Namespaces: r.operatorNamespaces(), Log: log,
		Config: r.access.Config, Credentials: *cmp.Or(r.access.Operator, admin),
	})
	if err != nil {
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

func (r *run) operatorNamespaces() []string {
	namespaces := sets.New[string]()
	for _, batch := range r.Scenario.Batches {
		if len(r.Scenario.Operator.Command) > 0 || r.Scenario.Manages(batch.Name) {
			namespaces.Insert(r.workload.NamespacesOf(&batch)...)
		}
	}
	return sets.List(namespaces)
}

func (r *run) restartOperator(ctx context.Context, step scenarios.Step) error {
	if r.operator == nil {
		return r.deployed().Restart(ctx, step)
	}
	err := r.operator.Restart(ctx, step)
	r.schedule.Plan(time.Now().Add(step.Down.Std()))
	return err
}

// deployed returns the operator that the manifests create. It may have no pods at all.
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
	// Stopping the mock frees its threads and its locks, so record them first.
	if len(r.Scenario.Operator.Command) == 0 {
		r.result.Operator = r.operator.Record(r.start.Add(time.Duration(r.result.Seconds * float64(time.Second))))
		err = errors.Join(err, r.Evidence.Copy(results.OperatorThreads, strings.NewReader(r.operator.Threads())))
	}
	return errors.Join(err, r.stopOperator())
}
