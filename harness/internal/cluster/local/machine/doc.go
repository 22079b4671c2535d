// Package machine runs programs as if on a host of their own: in fresh mount,
// network, PID, UTS, IPC and cgroup namespaces.
//
// A machine's PID 1 is this executable, started again as an agent. The agent takes requests over a
// socket, and exits when the socket closes, even if its parent was killed. The kernel then removes
// every process, mount and interface inside.
package machine
