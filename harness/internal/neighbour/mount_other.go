//go:build !linux

package neighbour

import "errors"

// The driver runs only in local clusters, which need Linux.

func bind(_, _ string) error         { return errors.ErrUnsupported }
func mountMemory(string) error       { return errors.ErrUnsupported }
func setReadOnly(string, bool) error { return errors.ErrUnsupported }
func unmount(string) error           { return errors.ErrUnsupported }
