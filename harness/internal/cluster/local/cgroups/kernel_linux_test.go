//go:build cluster

package cgroups

import (
	"errors"
	"fmt"
	"os"
	"slices"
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
	file, want := "cpu.shares", "256"
	if Unified() {
		file, want = "cpu.weight", "25"
	}
	if err := inner.SetWeight(25); err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(inner, func(f Folder) bool { got, _ := read(f.Path, file); return got == want }) {
		t.Errorf("%s is not %s", file, want)
	}
}
