package kind

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// probeScript answers a line of process ids with a header, their stat files,
// each followed by its peak memory, and an empty line. Its loop starts no process.
const probeScript = `cd /proc; page=$(getconf PAGESIZE)
while read -r pids; do
	read -r uptime idle <uptime; echo $uptime $page
	for pid in $pids; do {
		read -r stat <$pid/stat && printf '%s\n' "$stat" &&
			while read -r key size unit; do [ "$key" = VmHWM: ] && echo "$key $size" && break; done <$pid/status
	} 2>/dev/null; done
	echo
done`

const everyProcess = "[0-9]*"

// sample returns those of the processes that exist.
func (n *node) sample(ctx context.Context, pids string) (sample, error) {
	lines, err := n.probe.ask(ctx, pids)
	if err != nil {
		return sample{}, err
	}
	return parseSample(lines)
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
	started, cpu       time.Duration
	memory, peakMemory int64
	// stopped is set while a signal holds it.
	stopped bool
}

const (
	nameLength = 15
	// clockTick is the unit of times in /proc, on every architecture that kind runs on.
	clockTick = 10 * time.Millisecond
)

// oldest finds a program's main process. Its children have the same name until they exec.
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
	for i, line := range lines[1:] {
		if p, ok := parseStat(line, pageSize); ok {
			if next := i + 2; next < len(lines) {
				kibibytes, _ := strconv.ParseUint(strings.TrimPrefix(lines[next], "VmHWM: "), 10, 36) // 0 is none.
				p.peakMemory = int64(kibibytes) << 10
			}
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
		stopped: fields[3] == "T",
		cpu:     time.Duration(number(14)+number(15)+number(16)+number(17)) * clockTick,
		started: time.Duration(number(22)) * clockTick,
		memory:  number(24) * pageSize,
	}
	return p, ok
}
