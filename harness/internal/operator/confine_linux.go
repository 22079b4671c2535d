package operator

import "syscall"

// confinements lists ways to hold a command's descendants together, best first.
// A PID namespace needs root, and also holds those that leave the process group.
func confinements() []*syscall.SysProcAttr {
	return []*syscall.SysProcAttr{{Setpgid: true, Cloneflags: syscall.CLONE_NEWPID}, {Setpgid: true}}
}
