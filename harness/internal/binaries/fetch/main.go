// Fetch fills podstall's cache ahead of tests that run with no network, and
// prints the folder of each COMPONENT or COMPONENT@VERSION that it is given.
package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/scenarios"
)

func main() {
	if err := fetch(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func fetch(ctx context.Context, args []string) error {
	store, err := binaries.Open(binaries.Options{Note: func(text string) { fmt.Fprintln(os.Stderr, text) }})
	if err != nil {
		return err
	}
	for _, arg := range args {
		component, version, _ := strings.Cut(arg, "@")
		set, err := store.Get(ctx, binaries.Component(component), scenarios.Version(version))
		if err != nil {
			return err
		}
		fmt.Println(set.Dir)
	}
	return nil
}
