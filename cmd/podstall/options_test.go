package main

import (
	"testing"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/scenarios"
)

func TestAPoolIsTheDefaultOnlyWhereItIsSafe(t *testing.T) {
	for _, c := range []struct {
		scenario string
		args     []string
		want     bool
	}{
		{"secret-stall", nil, true},
		{"secret-stall", []string{"--parallel", "1"}, false},
		{"quickstart", nil, false},
		{"delete-while-mounting", nil, false},
		{"delete-while-mounting", []string{"--parallel", "auto"}, true},
	} {
		cmd, f := &cobra.Command{}, &harnessFlags{}
		f.register(cmd)
		f.poolByDefault(cmd, hasTimeLimit)
		plan, err := scenarios.Load(c.scenario)
		if err == nil {
			err = cmd.ParseFlags(append(c.args, "--provider", "local"))
		}
		if err != nil {
			t.Fatal(err)
		}
		o, display, err := f.resolve(cmd, plan, "test")
		if err != nil {
			t.Fatal(err)
		}
		if display.Close(); (o.Pool != nil) != c.want {
			t.Errorf("%s %v: the pool is %v", c.scenario, c.args, o.Pool)
		}
	}
}
