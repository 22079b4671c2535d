package harness_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
)

// This stores a run, and applies a gate of your choice. It needs root, and harness.Init() first in
// TestMain. search.Judge applies the scenario's own gates; docs/reference/go.md shows it in a whole test.
func ExampleRun() {
	plan, err := scenarios.Load("quickstart", scenarios.Set("cluster.kubernetes", "1.33.4", "1.34.3"))
	if err != nil {
		log.Fatal(err)
	}
	out, err := os.MkdirTemp("", "podstall-results-")
	if err != nil {
		log.Fatal(err)
	}
	run, err := harness.Run(context.Background(), plan, harness.Options{Out: out})
	if err != nil {
		log.Fatal(err)
	}
	result, err := compare.Run(run, compare.DefaultGate())
	if err != nil {
		log.Fatal(err)
	}
	if result.Verdict != compare.Pass {
		log.Fatal(result.Reason)
	}
	fmt.Println(result.Reason)
}
