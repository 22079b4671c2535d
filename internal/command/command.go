// Package command is the one way to run a program to its end. Its errors keep
// the arguments and the output, so that a failure can be repeated by hand.
package command

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"
)

// waitDelay limits the wait for a child that has left the program's process
// group. Such a child could keep the output pipes open for ever.
const waitDelay = 5 * time.Second

// A Command is a program with its arguments. No shell reads them.
type Command struct {
	Name string
	Args []string
	// Env is added to this process's environment, and the variables named in Unset are removed from it.
	Env, Unset []string
	Dir        string
	Stdin      io.Reader
	// Stdout and Stderr, if set, take the output in place of Run's result and error.
	Stdout, Stderr io.Writer
	// User, if set, is who runs the program.
	User *syscall.Credential
}

// Run runs a program and returns its standard output.
func Run(ctx context.Context, name string, args ...string) ([]byte, error) {
	return Command{Name: name, Args: args}.Run(ctx)
}

// Run runs the command and returns its standard output. When ctx ends, so do
// the program and its children. The error is an *Error.
func (c Command) Run(ctx context.Context) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, c.Name, c.Args...)
	cmd.Dir, cmd.Stdin = c.Dir, c.Stdin
	cmd.Stdout, cmd.Stderr = cmp.Or[io.Writer](c.Stdout, &stdout), cmp.Or[io.Writer](c.Stderr, &stderr)
	cmd.Env = slices.DeleteFunc(append(os.Environ(), c.Env...), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(c.Unset, name)
	})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: c.User}
	dieWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = waitDelay

	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		output := strings.TrimSpace(stdout.String() + "\n" + stderr.String())
		return stdout.Bytes(), &Error{Args: cmd.Args, Output: output, Err: err}
	}
	return stdout.Bytes(), nil
}

// An Error is a program's failure.
type Error struct {
	// Args begin with the program's name.
	Args []string
	// Output is the standard output followed by the standard error.
	Output string
	Err    error
}

// shownLines is how much of the output's end an Error prints.
const shownLines = 12

func (e *Error) Error() string {
	text := fmt.Sprintf("%s: %v", shellescape.QuoteCommand(e.Args), e.Err)
	if e.Output == "" {
		return text
	}
	lines := strings.Split(e.Output, "\n")
	if len(lines) > shownLines {
		lines = append([]string{"..."}, lines[len(lines)-shownLines:]...)
	}
	return text + "\n    " + strings.Join(lines, "\n    ")
}

func (e *Error) Unwrap() error { return e.Err }
