package machine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/local/cgroups"
)

// Config describes a machine. It sees the host's files, read-only, but has its
// own /run, /var/lib and /var/log, and keeps to itself what it writes in /tmp.
type Config struct {
	Hostname string
	// Scratch is a host folder that backs /var/lib and /var/log.
	Scratch string
	// Cgroup must exist. It becomes the root of the machine's hierarchies.
	Cgroup cgroups.Group
	// Folders maps places below /run to host folders, bound read-only.
	Folders map[string]string
	// Files are written with mode 0600. Those below /run never reach a disk.
	Files map[string][]byte
	// Links maps places below /run to what they are symbolic links to.
	Links map[string]string
	// Forward lists addresses inside, which Machine.Forwarded then reaches.
	Forward []string
}

// A Process is a program to run on a machine, which knows it by Name.
type Process struct {
	Name string
	Args []string
	Env  []string
}

// A Machine is the parent's handle on an agent.
type Machine struct {
	// Forwarded maps each of Config.Forward to an address on the host's loopback.
	Forwarded map[string]string

	cmd    *exec.Cmd
	agent  *rpc.Client
	output bytes.Buffer
	exited chan struct{}
}

// Start makes a machine that runs nothing yet.
func Start(ctx context.Context, config Config) (*Machine, error) {
	m := &Machine{Forwarded: map[string]string{}, exited: make(chan struct{})}
	conn, err := m.spawn(config.Forward)
	if err != nil {
		return nil, err
	}
	m.agent = rpc.NewClient(conn)
	err = config.Cgroup.Add(m.PID())
	if err == nil {
		// This byte tells the agent that it is in its cgroup, and counts its listeners.
		_, err = conn.Write([]byte{byte(len(config.Forward))})
	}
	if err == nil {
		err = m.do(ctx, "Setup", config)
	}
	if err != nil {
		m.Stop()
		if bytes.Contains(m.output.Bytes(), []byte(agentFlag)) {
			return nil, errors.New("to run local clusters, call harness.Init first thing in main or TestMain")
		}
		return nil, fmt.Errorf("setting up %s: %w %s", config.Hostname, err, m.output.Bytes())
	}
	return m, nil
}

func (m *Machine) spawn(forward []string) (conn net.Conn, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours := os.NewFile(uintptr(pair[0]), "agent")
	inherited := []*os.File{os.NewFile(uintptr(pair[1]), "parent")}
	defer func() {
		for _, f := range append(inherited, ours) {
			err = errors.Join(err, f.Close())
		}
	}()
	for _, address := range forward {
		// The agent serves this socket, but it belongs to the host's network. So the machine needs no
		// interface on the host.
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		m.Forwarded[address] = listener.Addr().String()
		file, err := listener.File()
		if err := errors.Join(err, listener.Close()); err != nil {
			return nil, err
		}
		inherited = append(inherited, file)
	}
	m.cmd = &exec.Cmd{
		Path: self, Args: []string{agentName, agentFlag, stageEnter},
		Dir: "/", Env: []string{}, ExtraFiles: inherited, Stderr: &m.output,
		SysProcAttr: &syscall.SysProcAttr{
			// In its own session the agent does not receive Ctrl-C, so the parent can save the logs first.
			Setsid: true,
			Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID |
				unix.CLONE_NEWUTS | unix.CLONE_NEWIPC,
		},
	}
	if err := m.cmd.Start(); err != nil {
		return nil, fmt.Errorf("making namespaces: %w", err)
	}
	go func() {
		_ = m.cmd.Wait() // It normally ends by SIGKILL. If it dies sooner, the next call fails.
		close(m.exited)
	}()
	return net.FileConn(ours)
}

// PID is the host's number for the machine's first process.
func (m *Machine) PID() int { return m.cmd.Process.Pid }

// Start starts a process. Its output is appended to LogFile.
func (m *Machine) Start(ctx context.Context, p Process) error { return m.do(ctx, "Start", p) }

// Wait returns once the process has ended.
func (m *Machine) Wait(ctx context.Context, name string) (Exit, error) {
	return call[Exit](ctx, m, "Wait", name)
}

// Terminate ends the process and waits for that.
func (m *Machine) Terminate(ctx context.Context, t Termination) error {
	return m.do(ctx, "Terminate", t)
}

// KillAll sends SIGKILL to all of the machine's processes at once.
func (m *Machine) KillAll(ctx context.Context) error { return m.do(ctx, "KillAll", none(false)) }

// Reset follows KillAll. It waits for the processes to end, removes their mounts and
// what they added to /run, and gives the machine a new boot ID.
func (m *Machine) Reset(ctx context.Context) error { return m.do(ctx, "Reset", none(false)) }

// Path returns the host's path to a file in the machine. Absolute symbolic links in it resolve on the host.
func (m *Machine) Path(inside string) string {
	return fmt.Sprintf("/proc/%d/root%s", m.PID(), inside)
}

// InNetwork calls open in the machine's network namespace. The sockets that open creates stay in
// that namespace. It must not create them in another goroutine.
func (m *Machine) InNetwork(open func() error) error {
	ns, err := netns.GetFromPid(m.PID())
	if err != nil {
		return err
	}
	var opening sync.WaitGroup
	opening.Go(func() {
		// If the thread cannot come back, it stays locked and runs no other goroutine.
		runtime.LockOSThread()
		var home netns.NsHandle
		if home, err = netns.Get(); err != nil {
			return
		}
		if err = netns.Set(ns); err == nil {
			err = open()
		}
		// It may be the main thread, which never ends and would keep the machine's network alive.
		back := netns.Set(home)
		if back == nil {
			runtime.UnlockOSThread()
		}
		err = errors.Join(err, back, home.Close())
	})
	opening.Wait()
	return errors.Join(err, ns.Close())
}

// Usage lists the running processes that were started through Start.
func (m *Machine) Usage(ctx context.Context) ([]cluster.Usage, error) {
	return call[[]cluster.Usage](ctx, m, "Usage", none(false))
}

// ResetPeaks makes the PeakMemoryBytes of those processes count from now.
func (m *Machine) ResetPeaks(ctx context.Context) error { return m.do(ctx, "ResetPeaks", none(false)) }

// Mounts counts the machine's mounts.
func (m *Machine) Mounts(ctx context.Context) (int, error) {
	return call[int](ctx, m, "Mounts", none(false))
}

// Detach lets the machine outlive this process. Removing its cgroup ends it.
func (m *Machine) Detach(ctx context.Context) error {
	if err := m.do(ctx, "Detach", none(false)); err != nil {
		return err
	}
	return m.agent.Close()
}

// Stop ends the machine and all in it.
func (m *Machine) Stop() {
	// These fail only if the agent has already ended.
	_, _ = m.cmd.Process.Kill(), m.agent.Close()
	select {
	case <-m.exited:
	case <-time.After(10 * time.Second):
		// A frozen container is blocking the exit. Removing the cgroup thaws it.
	}
}

// do calls a method of the agent that has no reply.
func (m *Machine) do(ctx context.Context, method string, args any) error {
	_, err := call[none](ctx, m, method, args)
	return err
}

func call[Reply any](ctx context.Context, m *Machine, method string, args any) (Reply, error) {
	var reply, zero Reply
	select {
	case done := <-m.agent.Go(agentName+"."+method, args, &reply, make(chan *rpc.Call, 1)).Done:
		return reply, done.Error
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
}
