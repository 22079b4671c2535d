// Package lists has the operations on slices that the standard library lacks.
package lists

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Map returns f of each item. The result is never nil, so JSON shows an empty list.
func Map[A, B any](items []A, f func(A) B) []B {
	out := make([]B, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// FlatMap joins the lists that f gives for each item.
func FlatMap[A, B any](items []A, f func(A) []B) []B { return slices.Concat(Map(items, f)...) }

// Filter returns a new list of the items that keep accepts.
func Filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// Count counts the items of which something is true.
func Count[T any](items []T, is func(T) bool) (n int) {
	for _, item := range items {
		if is(item) {
			n++
		}
	}
	return n
}

// Unique drops repeats and keeps the order.
func Unique[T comparable](items []T) []T {
	seen := make(map[T]bool, len(items))
	return Filter(items, func(item T) bool {
		first := !seen[item]
		seen[item] = true
		return first
	})
}

// MapInParallel is Map on all processors.
func MapInParallel[A, B any](items []A, f func(A) B) []B {
	out := make([]B, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		group.Go(func() error {
			out[i] = f(item)
			return nil
		})
	}
	_ = group.Wait() // No task fails.
	return out
}

// InParallel calls do for each item, on all processors.
func InParallel[T any](items []T, do func(T)) {
	MapInParallel(items, func(item T) (none struct{}) {
		do(item)
		return none
	})
}
