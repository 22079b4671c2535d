package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/scenarios"
)

func newOperatorCommand() *cobra.Command {
	var options harness.OperatorOptions
	cmd := &cobra.Command{
		Use:   "operator --namespace NS",
		Short: "Run the mock operator on its own, in one namespace",
		Long: `Run the mock MySQL operator against any cluster until interrupted, with its log
on standard output.

It manages the namespace's pods that have the label ` + scenarios.LabelDatabase + `, other
than those of the real MySQL operator, and opens their readiness gates
` + scenarios.GateConfigured + ` and ` + scenarios.GateReady + `.

Like a real operator it puts finalizers on pods, so delete them while it runs.`,
		Example: `  podstall operator --kubeconfig test.kubeconfig --namespace shop
  podstall operator --namespace shop --fault hung-holder --fault-pod 1 --retry-delay 1s`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Log = cmd.OutOrStdout()
			return harnessError(harness.RunOperator(cmd.Context(), options))
		},
	}
	flags, settings := cmd.Flags(), &options.Settings
	settings.SetDefaults()
	// This default follows --retry-delay, so it is set once that is known.
	settings.HoldLock = 0
	duration := func(d *scenarios.Duration, name, usage string) {
		flags.DurationVar((*time.Duration)(d), name, d.Std(), usage)
	}
	flags.StringVar(&options.Cluster.Kubeconfig, "kubeconfig", "", "kubeconfig `file` (default as for kubectl)")
	flags.StringVar(&options.Cluster.Context, "context", "", "`name` of the kubeconfig's context")
	flags.StringVarP(&options.Namespace, "namespace", "n", "", "the only `namespace` to read or change")
	flags.IntVar(&settings.Workers, "workers", settings.Workers, "size of the handlers' thread pool")
	flags.IntVar(&settings.WorkerLimit, "worker-limit", 0, "`number` of pods that are handled at a time (default all)")
	duration(&settings.RetryDelay, "retry-delay", "wait after losing the lock; other delays scale with it")
	duration(&settings.HoldLock, "hold-lock", "length of a healthy join (default a fifth of --retry-delay)")
	duration(&settings.CallTimeout, "call-timeout", "deadline on calls (default none)")
	duration(&settings.LockExpiry, "lock-expiry", "age at which a lock can be taken over (default never)")
	duration(&settings.WatchTimeout, "watch-timeout", "reopen the watch this often (default never)")
	flags.StringVar((*string)(&settings.Fault.Kind), "fault", string(settings.Fault.Kind),
		"`kind` to inject: hung-holder, nested-retries, leaked-lock, mute-watch or failing-delete")
	flags.IntVar(&settings.Fault.Pod, "fault-pod", 0, "`ordinal` of the pod that the fault applies to")
	duration(&settings.Fault.After, "fault-after", "enable the fault after this long")
	return cmd
}
