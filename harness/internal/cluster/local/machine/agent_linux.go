package machine

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/podstall/podstall/harness/internal/cluster"
)

// none is a placeholder, because net/rpc requires an argument and a reply.
type none = bool

// LogFile is where a process's output goes, given its machine's scratch folder.
// Inside the machine, that folder is /var.
func LogFile(scratch, name string) string {
	return filepath.Join(scratch, "log", name+".log")
}

// An Exit says how a process ended.
type Exit struct {
	Status syscall.WaitStatus
	// Asked is set when Terminate ended it.
	Asked bool
}

func (e Exit) String() string {
	if e.Status.Signaled() {
		return "signal: " + e.Status.Signal().String()
	}
	return fmt.Sprintf("exit status %d", e.Status.ExitStatus())
}

// An agent is a machine's PID 1. Machine calls its exported methods through net/rpc.
type agent struct {
	hostname string
	detached atomic.Bool
	booted   bootState

	mu       sync.Mutex
	children map[string]*child
}

type child struct {
	pid   int
	exit  Exit
	ended chan struct{}
}

func (c *child) running() bool {
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

// reap collects the agent's own children, and the orphans that PID 1 inherits.
func (a *agent) reap() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if err != nil || pid == 0 {
			return
		}
		for _, c := range a.children {
			if c.pid == pid && c.running() {
				c.exit.Status = status
				close(c.ended)
			}
		}
	}
}

func (a *agent) Setup(config Config, _ *none) (err error) {
	a.hostname = config.Hostname
	if err := unix.Sethostname([]byte(config.Hostname)); err != nil {
		return err
	}
	if err := buildFileSystem(config); err != nil {
		return err
	}
	for path, data := range config.Files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
			return err
		}
	}
	for path, target := range config.Links {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink(target, path)); err != nil {
			return err
		}
	}
	for i, address := range config.Forward {
		// The listener is in the host's network, and the address in the machine's.
		file := os.NewFile(uintptr(firstListenerFD+i), "listener")
		listener, err := net.FileListener(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		go Relay(listener, func(net.Addr) (net.Conn, error) { return net.Dial("tcp", address) })
	}
	a.booted, err = currentState()
	return err
}

func (a *agent) Start(p Process, _ *none) error {
	log, err := os.OpenFile(LogFile("/var", p.Name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	files := []uintptr{0, log.Fd(), log.Fd()}
	pid, err := syscall.ForkExec(p.Args[0], p.Args, &syscall.ProcAttr{Env: p.Env, Files: files})
	if err != nil {
		return errors.Join(fmt.Errorf("starting %s: %w", p.Name, err), log.Close())
	}
	a.children[p.Name] = &child{pid: pid, ended: make(chan struct{})}
	return log.Close()
}

func (a *agent) child(name string) (*child, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if c, ok := a.children[name]; ok {
		return c, nil
	}
	return nil, fmt.Errorf("%s was never started", name)
}

func (a *agent) Wait(name string, exit *Exit) error {
	c, err := a.child(name)
	if err != nil {
		return err
	}
	<-c.ended
	*exit = c.exit
	return nil
}

// A Termination says how to end a process. SIGKILL follows after cluster.StopGrace.
type Termination struct {
	Name   string
	Signal syscall.Signal
}

func (a *agent) Terminate(t Termination, _ *none) error {
	c, err := a.child(t.Name)
	if err != nil {
		return err
	}
	for _, sig := range []unix.Signal{t.Signal, unix.SIGKILL} {
		if err := a.signal(c, sig); err != nil {
			return err
		}
		select {
		case <-c.ended:
			return nil
		case <-time.After(cluster.StopGrace):
		}
	}
	return fmt.Errorf("%s is still running after SIGKILL", t.Name)
}

func (a *agent) signal(c *child, sig unix.Signal) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !c.running() {
		return nil
	}
	c.exit.Asked = true
	return unix.Kill(c.pid, sig)
}

// eachRunning holds the lock, so that no process is reaped while it is looked at.
func (a *agent) eachRunning(visit func(name string, pid int) error) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for name, c := range a.children {
		if c.running() {
			err = errors.Join(err, visit(name, c.pid))
		}
	}
	return err
}

func (a *agent) Usage(_ none, usage *[]cluster.Usage) error {
	const tick = 10 * time.Millisecond // USER_HZ is 100 on every Linux port that we build for.
	return a.eachRunning(func(name string, pid int) error {
		proc, err := procfs.NewProc(pid)
		if err != nil {
			return err
		}
		stat, statErr := proc.Stat()
		status, statusErr := proc.NewStatus()
		ticks := int(stat.UTime+stat.STime) + stat.CUTime + stat.CSTime
		*usage = append(*usage, cluster.Usage{
			Machine: a.hostname, Component: name, CPU: time.Duration(ticks) * tick, Stopped: stat.State == "T",
			MemoryBytes: int64(status.VmRSS), PeakMemoryBytes: int64(status.VmHWM),
		})
		return errors.Join(statErr, statusErr)
	})
}

func (a *agent) ResetPeaks(_ none, _ *none) error {
	const resetPeak = "5" // See proc_pid_clear_refs(5).
	return a.eachRunning(func(_ string, pid int) error {
		return os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte(resetPeak), 0)
	})
}

func (a *agent) Mounts(_ none, count *int) error {
	table, err := os.ReadFile("/proc/self/mounts")
	*count = bytes.Count(table, []byte{'\n'})
	return err
}

func (a *agent) Detach(_ none, _ *none) error {
	a.detached.Store(true)
	return nil
}
