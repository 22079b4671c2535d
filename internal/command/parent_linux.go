package command

import "syscall"

// dieWithParent ends the program when podstall is killed outright.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
