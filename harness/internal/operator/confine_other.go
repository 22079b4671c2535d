//go:build !linux

package operator

import "syscall"

func confinements() []*syscall.SysProcAttr { return []*syscall.SysProcAttr{{Setpgid: true}} }
