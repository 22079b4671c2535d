package operator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// stopGrace is how long a command has between SIGTERM and SIGKILL.
const stopGrace = 3 * time.Second

// guardian runs its arguments and reports their exit status on descriptor 3. A line on its
// standard input sends SIGTERM to its process group, and the end of that input sends SIGKILL.
// Only podstall holds the other end of the input, so the group also ends if podstall is killed.
const guardian = `
{ trap : TERM; "$@" </dev/null 3>&-; echo $? >&3; } &
exec 3>&-
trap '' TERM
read -r _ && kill -TERM 0
read -r _
kill -KILL 0
`

// runCommand runs the user's operator until it fails or ctx ends. If the command exits with 0,
// as a launcher does, the processes that it started keep running.
func runCommand(ctx context.Context, options Options) error {
	env, err := environment(os.Environ(), options)
	if err != nil {
		return err
	}
	p, err := startGuarded(options.Settings.Command, env, options.Log)
	if err != nil {
		return fmt.Errorf("starting operator.command: %w", err)
	}
	select {
	case <-p.exited:
		if p.status != "0" {
			err := fmt.Errorf("operator.command ended with status %s; see the trial's operator.log", p.status)
			return errors.Join(err, p.stop(stopGrace))
		}
		<-ctx.Done()
	case <-ctx.Done():
	}
	if errors.Is(context.Cause(ctx), errKilled) {
		return p.stop(0)
	}
	return p.stop(stopGrace)
}

func environment(inherited []string, options Options) ([]string, error) {
	settings, err := json.Marshal(options.Settings)
	if err != nil {
		return nil, err
	}
	// If podstall itself runs in a pod, these variables would send a client to that
	// pod's cluster instead of the trial's.
	env := slices.DeleteFunc(inherited, func(v string) bool { return strings.HasPrefix(v, "KUBERNETES_SERVICE_") })
	return append(env,
		"KUBECONFIG="+options.Credentials.Kubeconfig,
		"PODSTALL_NAMESPACES="+strings.Join(options.Namespaces, " "),
		"PODSTALL_OPERATOR="+string(settings),
	), nil
}

// A guarded is a program under a guardian.
type guarded struct {
	shell  *exec.Cmd
	stdin  io.WriteCloser
	exited chan struct{}
	// status may be read once exited is closed.
	status string
}

func startGuarded(args, env []string, log io.Writer) (*guarded, error) {
	report, reporter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	g := &guarded{exited: make(chan struct{})}
	for _, attributes := range confinements() {
		g.shell = exec.Command("/bin/sh", append([]string{"-c", guardian, "operator.command"}, args...)...)
		g.shell.Env, g.shell.Stdout, g.shell.Stderr = env, log, log
		g.shell.ExtraFiles, g.shell.SysProcAttr = []*os.File{reporter}, attributes
		// A daemon that escaped could otherwise hold the log open for ever.
		g.shell.WaitDelay = time.Second
		if g.stdin, err = g.shell.StdinPipe(); err != nil {
			break
		}
		if err = g.shell.Start(); !errors.Is(err, syscall.EPERM) {
			break
		}
	}
	if err := errors.Join(err, reporter.Close()); err != nil {
		return nil, errors.Join(err, report.Close())
	}
	go func() {
		defer close(g.exited)
		defer report.Close() //nolint:errcheck // It was only read.
		if _, err := fmt.Fscan(report, &g.status); err != nil {
			g.status = "unknown"
		}
	}()
	return g, nil
}

// stop ends the program and all that it started, and waits until its log is complete.
// With no grace there is no SIGTERM.
func (g *guarded) stop(grace time.Duration) error {
	if grace > 0 {
		if _, err := io.WriteString(g.stdin, "\n"); err == nil {
			select {
			case <-g.exited:
			case <-time.After(grace):
			}
		}
	}
	closeErr := g.stdin.Close()
	err := g.shell.Wait()
	if _, killed := errors.AsType[*exec.ExitError](err); killed || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return errors.Join(closeErr, err)
}
