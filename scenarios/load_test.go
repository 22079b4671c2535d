package scenarios

import "testing"

func TestBuiltinsLoad(t *testing.T) {
	for _, name := range Builtins() {
		t.Run(name, func(t *testing.T) {
			plan, err := Load(name)
			if err != nil {
				t.Fatal(err)
			}
			if err := plan.Validate(); err != nil {
				t.Error(err)
			}
			if plan.Scenario.Name != name || plan.Scenario.Description == "" {
				t.Errorf("name %q and description %q; want the file's name and a description", plan.Scenario.Name, plan.Scenario.Description)
			}
		})
	}
}
