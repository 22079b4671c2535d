package local

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/harness/internal/cluster/local/machine"
	"github.com/podstall/podstall/harness/internal/retry"
)

// ownExecutable is podstall inside a machine, wherever it lies on the host.
const ownExecutable = "/proc/1/exe"

// addAddonFiles adds to a machine's config the files that its addons need.
func (c *running) addAddonFiles(config *machine.Config) (err error) {
	env := addon.Env{Scenario: c.design.scenario, Machine: config.Hostname, Seed: c.request.Seed}
	for _, a := range c.design.addons {
		if a.RunsOn(config.Hostname) && err == nil {
			config.Links[addon.Program(a.Name)] = ownExecutable
			config.Files[addon.KubeconfigFile] = c.admin.kubeconfig(c.design.servers.observer.address())
			config.Files[addon.EnvFile], err = json.Marshal(env)
		}
	}
	return err
}

// startAddons returns once a machine's addons are ready.
func (c *running) startAddons(ctx context.Context, h *host) error {
	var started []string
	for _, a := range c.design.addons {
		if !a.RunsOn(h.name) || a.Serve == nil {
			continue
		}
		p := machine.Process{Name: a.Name, Args: []string{addon.Program(a.Name)}, Env: environment()}
		_ = os.Remove(h.Path(addon.ReadyFile(a.Name))) // It exists only after a reboot.
		if err := c.supervise(ctx, h, p); err != nil {
			return err
		}
		started = append(started, a.Name)
	}
	for _, name := range started {
		if err := retry.Until(ctx, name+" on "+h.name, func(context.Context) error {
			_, err := os.Stat(h.Path(addon.ReadyFile(name)))
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (c *running) Launch(at time.Time) error {
	if len(c.design.scenario.Faults) == 0 {
		return nil
	}
	return c.announce(addon.LaunchFile, at)
}

func (c *running) Trigger(fault int, at time.Time) error {
	return c.announce(addon.EventFile(fault), at)
}

func (c *running) announce(file string, at time.Time) error {
	stamp := at.AppendFormat(nil, time.RFC3339Nano)
	return c.eachHost(func(h *host) error { return os.WriteFile(h.Path(file), stamp, 0o600) })
}

func (c *running) Unmet() (unmet []int) {
	for i := range c.design.scenario.Faults {
		if !slices.ContainsFunc(c.hosts(), func(h *host) bool {
			_, err := os.Stat(h.Path(addon.AppliedFile(i)))
			return err == nil
		}) {
			unmet = append(unmet, i)
		}
	}
	return unmet
}
