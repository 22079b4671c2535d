package main

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/podstall/podstall/reports"
)

func TestASignalEndsACommandThatIsReading(t *testing.T) {
	for _, command := range []string{"diagnose", "capture"} {
		// Nothing is ever written, so the command itself cannot end.
		stdin, silent := io.Pipe()
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if code := execute(ctx, []string{command, "-"}, stdin, io.Discard, io.Discard); code != reports.ExitInterrupted {
			t.Errorf("%s exited with %d", command, code)
		}
		cancel()
		_ = silent.Close()
	}
}
