package main

import (
	"bufio"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/scenarios"
)

// harnessFlags are the flags of every command that runs trials.
type harnessFlags struct {
	options  harness.Options
	parallel string
	yes      bool
	// gainsFromPool, if set, tells the plans that run in a pool by default, where that is safe.
	gainsFromPool func(*scenarios.Plan) bool
}

func (f *harnessFlags) register(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	flags.StringVar((*string)(&o.Provider), "provider", string(harness.Auto),
		"`where` clusters run: auto, local, kind or existing")
	flags.StringVar(&o.Out, "out", "", "`folder` for the results (default podstall-results/NAME-TIME)")
	flags.BoolVar(&o.Resume, "resume", false, "finish what was interrupted in the --out folder")
	flags.Uint64Var(&o.Seed, "seed", 0, "`number` that decides the order of trials and their jitter (default random)")
	flags.StringVar(&f.parallel, "parallel", "1", "`number` of trials to run in parallel, or auto for as many as fit")
	flags.BoolVar(&o.AllowHostAccess, "allow-host-access", false,
		"allow the parts of a scenario that can reach this machine")
	flags.StringVar(&o.Image, "image", "", "kind: the node `image`; existing: the pods' image")
	addKubeconfigFlags(cmd, &o.Cluster)
	flags.StringVar(&o.Cluster.StorageClass, "storage-class", "",
		"existing: the storage `class` of claims (default the cluster's)")
	flags.StringToStringVar(&o.Cluster.NodeSelector, "node-selector", nil,
		"existing: run pods only on nodes with these `labels`, as pool=test")
	flags.BoolVar(&o.Cluster.AnyNode, "any-node", false,
		"existing: allow any node, although the run may stall your other pods there")
	flags.Float32Var(&o.Cluster.QPS, "qps", 0, "existing: the most API `requests` that podstall makes per second")
	flags.BoolVarP(&f.yes, "yes", "y", false, "existing: do not ask before creating objects")
}

// poolByDefault makes --parallel auto the default for the plans that gain from it, where it changes no result.
func (f *harnessFlags) poolByDefault(cmd *cobra.Command, gains func(*scenarios.Plan) bool) {
	flag := cmd.Flags().Lookup("parallel")
	f.gainsFromPool, flag.DefValue, flag.Usage = gains, "", flag.Usage+" (default auto where that changes no result, else 1)"
}

func hasTimeLimit(plan *scenarios.Plan) bool { return plan.Scenario.Symptom.HasTimeLimit() }

// resolve returns the options, with a folder called after name if none was
// given. Close the display before printing anything else.
func (f *harnessFlags) resolve(cmd *cobra.Command, plan *scenarios.Plan, name string) (harness.Options, *display, error) {
	o := f.options
	o.Provider = harness.Provider(strings.ToLower(string(o.Provider)))
	byDefault := !cmd.Flags().Changed("parallel") && f.gainsFromPool != nil && f.gainsFromPool(plan)
	if strings.EqualFold(f.parallel, "auto") || byDefault && harness.SuitsPool(plan, o) {
		o.Pool = harness.NewPool()
		o.Parallel = o.Pool.Size()
	} else if n, err := strconv.Atoi(f.parallel); err == nil {
		o.Parallel = n
	} else {
		return o, nil, fmt.Errorf("--parallel %q is not valid; give a number, or auto", f.parallel)
	}
	if o.Out == "" {
		if o.Resume {
			return o, nil, errors.New("--resume needs the folder to finish; add --out FOLDER")
		}
		o.Out = filepath.Join("podstall-results", name+time.Now().Format("-20060102-150405"))
	}
	d := newDisplay(cmd.ErrOrStderr())
	o.Observer = d
	o.Cluster.Confirm = func(summary string) bool {
		d.Note(summary)
		return f.yes || confirm(cmd)
	}
	return o, d, nil
}

func confirm(cmd *cobra.Command) bool {
	fmt.Fprint(cmd.ErrOrStderr(), "Go ahead? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		// Without a terminal this ends at once, with no answer: that is a no.
		line, err := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		if err != nil {
			fmt.Fprintln(cmd.ErrOrStderr())
		}
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case text := <-answer:
		return text == "y" || text == "yes"
	case <-cmd.Context().Done():
		return false
	}
}

// harnessError gives an error of the harness its exit code.
func harnessError(err error) error {
	if err == nil || harness.IsRefusal(err) {
		return err
	}
	return exitError{reports.ExitBroken, err}
}

func addKubeconfigFlags(cmd *cobra.Command, c *harness.ClusterOptions) {
	cmd.Flags().StringVar(&c.Kubeconfig, "kubeconfig", "", "existing: the kubeconfig `file` (default as for kubectl)")
	cmd.Flags().StringVar(&c.Context, "context", "", "existing: the kubeconfig context's `name`")
}
