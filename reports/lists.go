package reports

import (
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

func mapped[A, B any](in []A, f func(A) B) []B {
	out := make([]B, len(in))
	for i, v := range in {
		out[i] = f(v)
	}
	return out
}

// gather joins the lists that f gives for each item.
func gather[A, B any](in []A, f func(A) []B) []B { return slices.Concat(mapped(in, f)...) }

// where returns the items that keep accepts.
func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// joined joins the texts that are not empty.
func joined(separator string, texts ...string) string {
	return strings.Join(where(texts, func(s string) bool { return s != "" }), separator)
}

// unique drops repeats and keeps the order.
func unique[T comparable](values []T) []T {
	seen := make(map[T]bool, len(values))
	return slices.DeleteFunc(slices.Clone(values), func(v T) bool {
		repeat := seen[v]
		seen[v] = true
		return repeat
	})
}

func inParallel[T any](items []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, item := range items {
		group.Go(func() error {
			do(item)
			return nil
		})
	}
	_ = group.Wait() // No task fails.
}
