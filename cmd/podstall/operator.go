package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/reports"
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
			operator, err := harness.NewOperator(options)
			if err != nil {
				return err
			}
			if err := operator.Run(cmd.Context()); err != nil {
				return exitError{reports.ExitBroken, err}
			}
			return nil
		},
	}
	flags, settings := cmd.Flags(), &options.Settings
	settings.SetDefaults()
	duration := func(d *scenarios.Duration, name string, initial scenarios.Duration, usage string) {
		flags.DurationVar((*time.Duration)(d), name, initial.Std(), usage)
	}
	flags.StringVar(&options.Kubeconfig, "kubeconfig", "", "kubeconfig `file` (default as for kubectl)")
	flags.StringVar(&options.Context, "context", "", "`name` of the kubeconfig's context")
	flags.StringVarP(&options.Namespace, "namespace", "n", "", "the only `namespace` to read or change")
	flags.IntVar(&settings.Workers, "workers", settings.Workers, "size of the handlers' thread pool")
	flags.IntVar(&settings.WorkerLimit, "worker-limit", 0, "`number` of pods that are handled at a time (default all)")
	duration(&settings.RetryDelay, "retry-delay", settings.RetryDelay, "wait after losing the lock; other delays scale with it")
	duration(&settings.HoldLock, "hold-lock", 0, "length of a healthy join (default a fifth of --retry-delay)")
	duration(&settings.CallTimeout, "call-timeout", 0, "deadline on calls (default none)")
	duration(&settings.LockExpiry, "lock-expiry", 0, "age at which a lock can be taken over (default never)")
	duration(&settings.WatchTimeout, "watch-timeout", 0, "reopen the watch this often (default never)")
	flags.StringVar((*string)(&settings.Fault.Kind), "fault", string(settings.Fault.Kind),
		"`kind` to inject: hung-holder, nested-retries, leaked-lock, mute-watch or failing-delete")
	flags.IntVar(&settings.Fault.Pod, "fault-pod", 0, "`ordinal` of the pod that meets the fault")
	duration(&settings.Fault.After, "fault-after", 0, "arm the fault after this long")
	return cmd
}
