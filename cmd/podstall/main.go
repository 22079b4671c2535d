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
	cobra.EnableCommandSorting = false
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
	addCommands(root, args)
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

// addCommands groups the commands by the job that they help with.
func addCommands(root *cobra.Command, commandLine []string) {
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Run a scenario", newRunCommand(commandLine), newListCommand(),
		endOnSignal(newShowCommand()), endOnSignal(newValidateCommand()), endOnSignal(newReportCommand()))
	group("Find out why pods are slow or stuck",
		endOnSignal(newDiagnoseCommand()), endOnSignal(newCaptureCommand()), newAdviseCommand(), newCapacityCommand())
	group("Decide whether to upgrade",
		newUpgradeCommand(), endOnSignal(newCompareCommand()), endOnSignal(newTrendCommand()))
	group("Find and report a kubelet bug", newHuntCommand(), newShrinkCommand(), newBisectCommand())
	group("Set up this machine", newDoctorCommand(), newVersionsCommand(), newCleanCommand())
	root.AddCommand(newSchemaCommand(), newOperatorCommand())
}

// endOnSignal makes a command that only reads and computes return as soon as it is
// interrupted. Those that start clusters or fetch binaries clean up first.
func endOnSignal(cmd *cobra.Command) *cobra.Command {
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
	return cmd
}
