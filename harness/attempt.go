package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/pool"
	"github.com/podstall/podstall/harness/internal/trial"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/sudo"
	"github.com/podstall/podstall/scenarios"
)

// closeLimit bounds the clean-up, which goes on after an interruption.
const closeLimit = 10 * time.Minute

// An attempt takes one slot from no cluster to a stored trial.
type attempt struct {
	*runner
	slot   slot
	rounds int
	keep   bool
	draft  *results.Draft
	// seat is nil without a pool.
	seat     *pool.Seat
	cpuBound bool
	versions results.Versions
	// final is set when the trial is not to be repeated even if it is invalid:
	// the cluster is not what was asked for, or it was kept for the user.
	final bool
}

// name describes a slot in a message.
func (r *runner) name(s slot) string {
	return fmt.Sprintf("round %d of %s", s.round, r.manifest.Variants[s.variant].Name)
}

func (a *attempt) variant() *results.Variant { return &a.manifest.Variants[a.slot.variant] }

func (a *attempt) once(ctx context.Context) (t results.Trial, draft *results.Draft, final bool, err error) {
	t, err = a.inTurn(ctx)
	return t, a.draft, a.final, err
}

// inTurn waits for the pool, if there is one. A trial that ran in parallel with
// another is repeated alone if that may have changed its result.
func (a *attempt) inTurn(ctx context.Context) (t results.Trial, err error) {
	if a.Pool == nil {
		return a.inNewDraft(ctx)
	}
	s := a.variant().Scenario
	kind, err := json.Marshal(scenarios.Scenario{
		Cluster: s.Cluster, Batches: s.Batches, Steps: s.Steps, Faults: s.Faults, Manifests: s.Manifests,
	})
	if err != nil {
		return t, err
	}
	for alone := false; ; alone = true {
		if a.seat, err = a.Pool.Admit(ctx, string(kind), alone); err != nil {
			return t, err
		}
		a.cpuBound = false
		t, err = a.inNewDraft(ctx)
		if a.cpuBound {
			a.seat.MarkCPUBound()
		}
		a.seat.Leave()
		slowed := a.seat.Shared() && (a.cpuBound || t.Saturated)
		if err != nil || !slowed || a.StopEarly && wasInTime(s.Symptom, &t) {
			return t, err
		}
		a.Observer.Note(a.name(a.slot) + " competed with other trials for the CPUs, and is repeated alone")
		if _, err := a.draft.SetAside(); err != nil {
			return t, err
		}
	}
}

// wasInTime reports whether a trial's pods kept the symptom's time limit. A lack of CPU time cannot cause that.
func wasInTime(symptom *scenarios.Symptom, t *results.Trial) bool {
	return symptom.HasTimeLimit() && symptom.Log == "" && t.Reproduced != nil && !*t.Reproduced
}

func (a *attempt) inNewDraft(ctx context.Context) (t results.Trial, err error) {
	if a.draft, err = a.folder.Begin(); err != nil {
		return t, err
	}
	if t, err = a.onFreshCluster(ctx); err != nil {
		// A draft that is set aside is not counted, so --resume repeats the trial.
		if dir, asideErr := a.draft.SetAside(); asideErr == nil {
			a.Observer.Note("the logs of the unfinished trial are in " + dir)
		}
		return t, err
	}
	t.Variant, t.Round = a.variant().Name, a.slot.round
	t.Notes = append(t.Notes, a.trialNotes...)
	a.draft.Attach(&t)
	err = trial.Judge(&a.variant().Scenario, &t)
	return t, err
}

func (a *attempt) onFreshCluster(ctx context.Context) (t results.Trial, err error) {
	a.report(Progress{Activity: "starting the cluster"})
	wait, stagger := jitter(a.manifest.Seed, a.slot.round, &a.variant().Scenario)
	began := time.Now()
	request := cluster.Request{
		Stagger: stagger, Seed: faultSeed(a.manifest.Seed, a.slot.round), Logs: a.draft,
		Crowded: a.Crowded, Yields: a.Crowded || a.seat.Shared(),
	}
	c, err := a.blueprints[a.slot.variant].Start(ctx, request)
	if ctx.Err() == nil && err != nil && !errors.As(err, new(cluster.Refusal)) {
		t.Invalidate("the cluster did not start: " + err.Error())
		return t, nil
	} else if err != nil {
		return t, err
	}
	up := time.Since(began) - min(slices.Max(stagger), spread(c.Access().Nodes))

	a.seat.Up(wait)
	t, err = a.measure(ctx, c, wait)
	t.ClusterUpSeconds = new(up.Seconds())
	if err == nil {
		// An interruption can look like a broken cluster; it must not be stored as one.
		err = ctx.Err()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeLimit)
	defer cancel()
	if keeper, ok := c.(cluster.Keeper); ok && a.keep && err == nil {
		a.final = true
		return t, a.leaveUp(ctx, keeper, c.Access())
	}
	return t, errors.Join(err, c.Close(ctx))
}

func (a *attempt) measure(ctx context.Context, c cluster.Cluster, wait time.Duration) (t results.Trial, err error) {
	a.versions = results.Versions{}
	load := newLoadMeter(c, a.manifest.Parallel, a.seat)
	t, err = trial.Run(ctx, trial.Spec{
		Scenario: &a.variant().Scenario, Cluster: c, Evidence: a.draft,
		Verify: func(ctx context.Context, client kubernetes.Interface) error {
			return a.readBack(ctx, client, c.Access())
		},
		Wait: wait, StopEarly: a.StopEarly, NoEvidence: a.NoEvidence, Profile: a.Profile,
		Progress: func(p trial.Progress) {
			if !p.Launched {
				a.report(Progress{Activity: "setting up"})
				return
			}
			a.seat.Launched()
			load.sample()
			a.report(Progress{Progress: p})
		},
	})
	t.Versions, t.Saturated = a.versions, load.saturated()
	a.cpuBound = t.Valid && load.cpuBound()
	return t, err
}

func (a *attempt) leaveUp(ctx context.Context, keeper cluster.Keeper, access cluster.Access) error {
	if err := keeper.Keep(ctx); err != nil {
		return err
	}
	prefix := ""
	if _, _, ok := sudo.Caller(); ok {
		prefix = "sudo "
	}
	a.Observer.Note(fmt.Sprintf("the cluster of %s is still up\n"+
		"  reach it:  %skubectl --kubeconfig %s get pods -A\n  end it:    %spodstall clean %s",
		a.variant().Name, prefix, access.Kubeconfig, prefix, cmp.Or(access.Name, "--kept")))
	return nil
}

func (a *attempt) report(p Progress) {
	p.Variant, p.Round, p.Rounds = a.variant().Name, a.slot.round, a.rounds
	a.Observer.Progress(p)
}

// spread is the time from the first kubelet's start to the last one's. It shows
// whether the provider staggered them, which does not count as time to start the cluster.
func spread(nodes []cluster.Node) time.Duration {
	var starts []time.Time
	for _, n := range nodes {
		if !n.KubeletStarted.IsZero() {
			starts = append(starts, n.KubeletStarted)
		}
	}
	if len(starts) == 0 {
		return 0
	}
	return slices.MaxFunc(starts, time.Time.Compare).Sub(slices.MinFunc(starts, time.Time.Compare))
}
