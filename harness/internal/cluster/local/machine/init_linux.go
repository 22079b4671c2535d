package machine

import (
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"os/signal"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

const (
	self      = "/proc/self/exe"
	agentName = "podstall-machine"
	// A program that does not call Init rejects this flag and exits. Without the flag, a test binary
	// would run its tests again inside every machine.
	agentFlag  = "-podstall-machine"
	stageEnter = "enter"
	stageServe = "serve"

	controlFD       = 3
	firstListenerFD = 4
)

// Init returns at once, unless this process was started as a machine's agent.
func Init() {
	if len(os.Args) != 3 || os.Args[1] != agentFlag || os.Getpid() != 1 {
		return
	}
	if os.Args[2] == stageEnter {
		fmt.Fprintln(os.Stderr, enter())
		os.Exit(1)
	}
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// enter creates the cgroup namespace, after the parent has moved this process into the group that
// will be its root. Only the calling thread joins a new namespace, so that thread then calls exec.
func enter() error {
	var listeners [1]byte
	if n, err := unix.Read(controlFD, listeners[:]); n != 1 {
		return fmt.Errorf("waiting for the cgroup: %w", errors.Join(io.ErrUnexpectedEOF, err))
	}
	// A kept machine must not hold open a pipe that podstall's caller waits on. Before Linux 5.11 this
	// call fails, which does no other harm.
	_ = unix.CloseRange(firstListenerFD+uint(listeners[0]), ^uint(0)>>32, unix.CLOSE_RANGE_CLOEXEC)
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil {
		return fmt.Errorf("making the cgroup namespace: %w", err)
	}
	return unix.Exec(self, []string{agentName, agentFlag, stageServe}, nil)
}

func serve() error {
	unix.CloseOnExec(controlFD)
	unix.Umask(0o022)
	a := &agent{children: map[string]*child{}}
	deaths := make(chan os.Signal, 1)
	signal.Notify(deaths, unix.SIGCHLD)
	go func() {
		for range deaths {
			a.reap()
		}
	}()
	server := rpc.NewServer()
	if err := server.RegisterName(agentName, a); err != nil {
		return err
	}
	// ServeConn waits for unfinished calls even after the socket has closed, so the socket is read here.
	conn := os.NewFile(controlFD, "parent")
	calls, forward := io.Pipe()
	go server.ServeConn(struct {
		io.Reader
		io.WriteCloser
	}{calls, conn})
	_, _ = io.Copy(forward, conn) // However it ends, the parent is gone.
	for a.detached.Load() {
		time.Sleep(time.Hour)
	}
	return nil
}
