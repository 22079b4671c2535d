package kind

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
)

// A shell stays open in a node and answers each line that it is sent with some
// lines and an empty one. Starting a command in a container costs more CPU than
// a trial can spare every second.
type shell struct {
	mu                sync.Mutex
	requests, replies *os.File
	lines             *bufio.Scanner
	stop              func()
	// done is closed when the shell has ended.
	done chan struct{}
}

const (
	// replyTimeout is generous, as a node under test may be starved of CPU.
	replyTimeout = 2 * time.Minute
	// longestReply holds the largest secret, in base64.
	longestReply = 2 << 20
)

func startShell(e engine, container, script string) (*shell, error) {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), requests.Close())
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &shell{requests: requests, replies: replies, stop: stop, done: make(chan struct{})}
	s.lines = bufio.NewScanner(replies)
	s.lines.Buffer(nil, longestReply)
	go func() {
		defer close(s.done)
		// If the shell ends for any reason, ask reports that.
		_ = e.pipe(ctx, stdin, stdout, "exec", "--interactive", container, "sh", "-c", script)
		_, _ = stdin.Close(), stdout.Close()
	}()
	return s, nil
}

// ask always reads the whole reply, even if ctx ends. Otherwise the next call would read the rest of it.
func (s *shell) ask(ctx context.Context, request string) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := s.replies.SetReadDeadline(time.Now().Add(replyTimeout)); err != nil {
		return nil, err
	}
	// A failed write shows as the end of the replies.
	fmt.Fprintln(s.requests, request)
	var lines []string
	for s.lines.Scan() {
		if s.lines.Text() == "" {
			return lines, nil
		}
		lines = append(lines, s.lines.Text())
	}
	return nil, cmp.Or(s.lines.Err(), errors.New("its container has stopped"))
}

// close does nothing to a shell that was never started.
func (s *shell) close() error {
	if s == nil {
		return nil
	}
	// Closing its input ends the shell, so that it does not stay running in a kept cluster.
	err := s.requests.Close()
	select {
	case <-s.done:
	case <-time.After(5 * time.Second):
	}
	s.stop()
	<-s.done
	return errors.Join(err, s.replies.Close())
}
