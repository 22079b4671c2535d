package operator

import "syscall"

// confinements lists the ways to keep track of a command's descendants, best first.
// A PID namespace needs root, and also contains those that leave the process group.
func confinements() []*syscall.SysProcAttr {
	return []*syscall.SysProcAttr{{Setpgid: true, Cloneflags: syscall.CLONE_NEWPID}, {Setpgid: true}}
}
