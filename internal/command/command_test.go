package command

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestRunReturnsOnlyStandardOutput(t *testing.T) {
	c := Command{
		Name: "sh", Args: []string{"-c", `echo "$WORD $(cat) $PWD $0"; echo noise >&2`, "a; b"},
		Env: []string{"WORD=one"}, Stdin: strings.NewReader("two"), Dir: "/",
	}
	out, err := c.Run(t.Context())
	if want := "one two / a; b\n"; err != nil || string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}

func TestErrorKeepsArgumentsAndOutput(t *testing.T) {
	_, err := Run(t.Context(), "sh", "-c", "seq 100; echo why >&2; exit 3")
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 3 {
		t.Fatalf("got %v, want exit status 3", err)
	}
	text := err.Error()
	if !strings.HasPrefix(text, `sh -c 'seq 100; echo why >&2; exit 3': exit status 3`) || !strings.HasSuffix(text, "why") || strings.Contains(text, " 50\n") {
		t.Errorf("the message should have the arguments and only the output's end:\n%s", text)
	}
	if failure, _ := errors.AsType[*Error](err); !strings.HasPrefix(failure.Output, "1\n2\n") {
		t.Errorf("Output should be whole, but is %q", failure.Output)
	}
}

func TestCancellingEndsChildrenToo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, w := io.Pipe()
	var cancelled time.Time
	go func() {
		_, _ = bufio.NewReader(r).ReadString('\n')
		cancelled = time.Now()
		cancel()
	}()
	_, err := Command{Name: "sh", Args: []string{"-c", "sleep 60 & echo started; wait"}, Stdout: w}.Run(ctx)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want the context's error", err)
	}
	// A surviving child would hold the pipes until Run stopped waiting for it.
	if waited := time.Since(cancelled); waited >= waitDelay {
		t.Errorf("Run took %v to return, so sleep outlived the shell", waited)
	}
}
