package search_test

import (
	"context"
	"fmt"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

// The scenario needs gates or an expect, and quickstart has neither.
// docs/reference/go.md shows a whole test that passes a gate.
func ExampleJudge() {
	plan, err := scenarios.Load("quickstart")
	if err != nil {
		fmt.Println(err)
		return
	}
	result, err := search.Judge(context.Background(), plan, harness.Options{Out: "results"})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(result.Verdict == compare.Pass, result.Reason)
	// Output: the scenario has nothing to judge; add `gates` or `expect` to it
}
