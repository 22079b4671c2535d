package kind

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// A probe reads a node's /proc through one shell that stays open. Starting a
// command in a container costs more CPU than a trial can spare every second.
type probe struct {
	requests, replies *os.File
	lines             *bufio.Scanner
	stop              func()
	// done is closed when the shell has ended.
	done chan struct{}
}

// probeScript answers a line of process ids with a header, their stat files and
// an empty line. Its loop starts no process.
const probeScript = `cd /proc; page=$(getconf PAGESIZE)
while read -r pids; do
	read -r uptime idle <uptime; echo $uptime $page
	for pid in $pids; do { read -r stat <$pid/stat && printf '%s\n' "$stat"; } 2>/dev/null; done
	echo
done`

const (
	everyProcess = "[0-9]*"
	// probeTimeout is generous, as a node under test may be starved of CPU.
	probeTimeout = 2 * time.Minute
)

func startProbe(e engine, container string) (*probe, error) {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), requests.Close())
	}
	ctx, stop := context.WithCancel(context.Background())
	p := &probe{requests: requests, replies: replies, lines: bufio.NewScanner(replies), stop: stop, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		// However the shell ends, read reports that its replies have.
		_ = errors.Join(e.pipe(ctx, stdin, stdout, "exec", "--interactive", container, "sh", "-c", probeScript), stdin.Close(), stdout.Close())
	}()
	return p, nil
}

// read returns those of the processes that exist. It finishes what it begins,
// whatever becomes of ctx, or the next reply would be this one's remainder.
func (p *probe) read(ctx context.Context, pids string) (sample, error) {
	if ctx.Err() != nil {
		return sample{}, context.Cause(ctx)
	}
	if err := p.replies.SetReadDeadline(time.Now().Add(probeTimeout)); err != nil {
		return sample{}, err
	}
	// A failed write shows as the end of the replies.
	fmt.Fprintln(p.requests, pids)
	var lines []string
	for p.lines.Scan() {
		if p.lines.Text() == "" {
			return parseSample(lines)
		}
		lines = append(lines, p.lines.Text())
	}
	return sample{}, cmp.Or(p.lines.Err(), errors.New("its container has stopped"))
}

func (p *probe) close() error {
	// The end of its input ends the shell, which a kept cluster should not hold.
	err := p.requests.Close()
	select {
	case <-p.done:
	case <-time.After(5 * time.Second):
	}
	p.stop()
	<-p.done
	return errors.Join(err, p.replies.Close())
}

// A sample is some of a node's processes at one moment.
type sample struct {
	uptime    time.Duration
	processes []process
}

type process struct {
	pid int64
	// name is cut to the kernel's length.
	name string
	// started counts from the boot of the node's host.
	started, cpu time.Duration
	memory       int64
}

const (
	nameLength = 15
	// clockTick is the unit of times in /proc, on every architecture that kind runs on.
	clockTick = 10 * time.Millisecond
)

// oldest passes over a program's children, which bear its name until they exec.
func (s sample) oldest(program string) (oldest process, ok bool) {
	for _, p := range s.processes {
		if p.name == program[:min(len(program), nameLength)] && (!ok || p.started < oldest.started) {
			oldest, ok = p, true
		}
	}
	return oldest, ok
}

func parseSample(lines []string) (sample, error) {
	var uptime float64
	var pageSize int64
	if len(lines) == 0 {
		return sample{}, errors.New("the probe's reply is empty")
	}
	if _, err := fmt.Sscan(lines[0], &uptime, &pageSize); err != nil {
		return sample{}, fmt.Errorf("the probe's reply begins with %q: %w", lines[0], err)
	}
	s := sample{uptime: time.Duration(uptime * float64(time.Second))}
	for _, line := range lines[1:] {
		if p, ok := parseStat(line, pageSize); ok {
			s.processes = append(s.processes, p)
		}
	}
	return s, nil
}

// parseStat reads /proc/PID/stat, numbering its fields as proc(5) does. It
// rejects a process that has exited and is yet to be reaped.
func parseStat(line string, pageSize int64) (process, bool) {
	pid, rest, _ := strings.Cut(line, " (")
	end := strings.LastIndex(rest, ") ")
	if end < 0 {
		return process{}, false
	}
	fields := append([]string{"", pid, rest[:end]}, strings.Fields(rest[end+2:])...)
	if len(fields) <= 24 || fields[3] == "Z" {
		return process{}, false
	}
	ok := true
	number := func(field int) int64 {
		n, err := strconv.ParseUint(fields[field], 10, 36)
		ok = ok && err == nil
		return int64(n)
	}
	p := process{
		pid:     number(1),
		name:    fields[2],
		cpu:     time.Duration(number(14)+number(15)+number(16)+number(17)) * clockTick,
		started: time.Duration(number(22)) * clockTick,
		memory:  number(24) * pageSize,
	}
	return p, ok
}
