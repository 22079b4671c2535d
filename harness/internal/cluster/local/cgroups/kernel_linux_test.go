//go:build cluster

package cgroups

import (
	"errors"
	"fmt"
	"os"
	"testing"
)

func TestLimitsOfARealGroup(t *testing.T) {
	parent, err := Parent(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	outer := parent.Child(fmt.Sprint("limits-test-", os.Getpid()))
	inner := outer.Child("inner")
	t.Cleanup(func() {
		if err := outer.Remove(); err != nil {
			t.Error(err)
		}
	})
	const memory = 64 << 20
	file := "cpu.cfs_quota_us"
	if Unified() {
		file = "cpu.max"
	}
	if err := errors.Join(outer.Make(), inner.Make(), outer.Cap(memory, 10), outer.set("cpu", file, "25000")); err != nil {
		t.Fatal(err)
	}
	if got := inner.limits(); got.CPUs != 0.25 || got.Memory != memory || got.FreeMemory < memory/2 || got.FreeMemory > memory {
		t.Errorf("got %+v", got)
	}
}
