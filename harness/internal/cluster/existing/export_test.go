package existing

import "time"

// Impersonate has the provider label its trials as another process would.
func (p *Provider) Impersonate(machine string, pid int) { p.owner = owner{machine, pid} }

// WaitForKubelets sets how long pods get before they are deleted by force.
func (p *Provider) WaitForKubelets(d time.Duration) { p.kubeletTimeout = d }

// WaitForPulls sets how long the nodes get to pull the image.
func (p *Provider) WaitForPulls(d time.Duration) { p.pullTimeout = d }
