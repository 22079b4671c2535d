package scenarios_test

import (
	"fmt"

	"github.com/podstall/podstall/scenarios"
)

func ExampleLoad() {
	plan, err := scenarios.Load("quickstart",
		scenarios.Set("cluster.kubernetes", "1.26", "1.27"),
		scenarios.Set("batches.web.secrets.count", "100"),
	)
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, c := range plan.Cases {
		fmt.Println(c.Name+":", c.Scenario.Counts())
	}
	// Output:
	// 1.26: 3 pods, 300 secrets, 1 namespace
	// 1.27: 3 pods, 300 secrets, 1 namespace
}
