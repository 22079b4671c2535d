//go:build !linux

package local

import (
	"context"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/scenarios"
)

// Init does nothing where there are no local clusters.
func Init() {}

// Sweep has nothing to remove.
func Sweep(cluster.Sweep) ([]string, error) { return nil, nil }

// Usable returns the reason why the provider cannot run here.
func Usable() error {
	return cluster.Refuse("the local provider needs Linux; use --provider kind or existing")
}

// Doctor reports the same reason.
func Doctor(context.Context) []cluster.Finding {
	return []cluster.Finding{{Name: "system", Found: "not Linux", Fix: "use --provider kind or existing"}}
}

// New returns a provider that refuses every scenario.
func New(*binaries.Store) cluster.Provider { return provider{} }

type provider struct{}

func (provider) Check(context.Context, *scenarios.Scenario) (cluster.Outlook, error) {
	return cluster.Outlook{}, Usable()
}

func (provider) Prepare(context.Context, *scenarios.Scenario) (*cluster.Blueprint, error) {
	return nil, Usable()
}
