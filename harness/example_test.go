package harness_test

import (
	"context"
	"fmt"
	"log"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
)

// This gates an upgrade. It needs root, and harness.Init() first in TestMain.
func ExampleRun() {
	plan, err := scenarios.Load("quickstart", scenarios.Set("cluster.kubernetes", "1.33.4", "1.34.3"))
	if err != nil {
		log.Fatal(err)
	}
	run, err := harness.Run(context.Background(), plan, harness.Options{Out: "results"})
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
