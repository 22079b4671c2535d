// Command podstall reproduces slow and stuck pod starts on real kubelets.
package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/reports"
)

func main() {
	harness.Init()
	// client-go logs failures that it also returns, such as a cancelled request.
	klog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// An exitError chooses the exit code; any other error is bad usage or input.
// With a nil err, nothing more is printed.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:     "podstall",
		Short:   "Reproduce slow and stuck pod starts on real kubelets",
		Version: harness.Version(),
		Example: `  sudo podstall run quickstart
  podstall list
  podstall diagnose kubelet.log`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		newRunCommand(args), newBisectCommand(), newShrinkCommand(), newCapacityCommand(), newAdviseCommand(),
		newListCommand(), newSchemaCommand(), newVersionsCommand(), newDoctorCommand(), newCleanCommand(),
		newHuntCommand(), newUpgradeCommand(), newOperatorCommand(),
	)
	for _, cmd := range []*cobra.Command{
		newValidateCommand(), newShowCommand(), newReportCommand(), newCompareCommand(), newDiagnoseCommand(),
		newCaptureCommand(), newTrendCommand(),
	} {
		endOnSignal(cmd)
		root.AddCommand(cmd)
	}
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return reports.ExitOK
	}
	if text := err.Error(); text != "" {
		root.PrintErrln("podstall:", printable(text))
	}
	if ctx.Err() != nil {
		return reports.ExitInterrupted
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	return reports.ExitUsage
}

// endOnSignal has a command that only reads and computes return as soon as it is
// interrupted. Those that start clusters or fetch binaries clean up first.
func endOnSignal(cmd *cobra.Command) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		done := make(chan error, 1)
		go func() { done <- run(cmd, args) }()
		select {
		case err := <-done:
			return err
		case <-cmd.Context().Done():
			return errors.New("interrupted")
		}
	}
}
