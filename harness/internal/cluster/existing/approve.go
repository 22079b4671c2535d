package existing

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// Approve shows the user what the whole plan will create and where, and asks once. Nothing is written to the cluster
// before it has succeeded. It then removes what killed runs have left, which would add load to the same nodes.
func (p *Provider) Approve(ctx context.Context, plan *scenarios.Plan) error {
	sites := make([]site, len(plan.Cases))
	for i := range plan.Cases {
		var err error
		if sites[i], err = p.survey(ctx, &plan.Cases[i].Scenario); err != nil {
			return err
		}
	}
	leftovers, _, err := p.leftovers(ctx)
	if err != nil {
		return err
	}
	summary := p.summary(plan, sites, namesOf(leftovers))
	if p.options.Confirm == nil {
		return cluster.Refuse("%s\nnothing was created, because nobody confirmed this; pass --yes to confirm", summary)
	}
	if !p.options.Confirm(summary) {
		return cluster.Refuse("nothing was created, because the run was not confirmed; without a terminal, pass --yes")
	}
	p.mu.Lock()
	p.approved = true
	p.mu.Unlock()
	if err := p.remove(ctx, leftovers); err != nil {
		p.options.Note("warning: " + err.Error())
	}
	return context.Cause(ctx)
}

func (p *Provider) summary(plan *scenarios.Plan, sites []site, leftovers []string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Context %s\n", p.describeContext())
	trials := words.Count(plan.Scenario.Trials, "trial")
	if plan.Scenario.MaxTrials > plan.Scenario.Trials {
		trials = fmt.Sprintf("%d to %d trials", plan.Scenario.Trials, plan.Scenario.MaxTrials)
	}
	fmt.Fprintf(&b, "%s of each variant, at up to %g requests a second. Each trial creates, then removes:\n",
		trials, p.options.QPS)
	for i, c := range plan.Cases {
		site := sites[i]
		fmt.Fprintf(&b, "  %s: %s\n", c.Name, c.Scenario.Counts())
		fmt.Fprintf(&b, "    on %s (%s), with image %s", words.Count(len(site.nodes), "node"),
			describeSelector(site.selector), site.image)
		if site.class != "" {
			fmt.Fprintf(&b, " and storage class %s", site.class)
		}
		b.WriteString("\n")
		if n := len(site.lackingImage()); n > 0 {
			fmt.Fprintf(&b, "    and once, to pull that image, %s\n", words.Count(n, "more pod"))
		}
		if o := c.Scenario.Operator; o != nil && len(o.Command) > 0 {
			fmt.Fprintf(&b, "    %q runs with your credentials, and podstall cannot restrict it to these namespaces\n",
				o.Command[0])
		}
	}
	if len(leftovers) > 0 {
		fmt.Fprintf(&b, "First, these namespaces of killed runs are removed: %s\n", strings.Join(leftovers, ", "))
	}
	b.WriteString("Other pods on these nodes may be slow to start meanwhile.")
	return b.String()
}

func (p *Provider) describeContext() string {
	server := p.config.Host
	if u, err := url.Parse(server); err == nil {
		server = u.Redacted()
	}
	return fmt.Sprintf("%s (%s)", p.kubeconfig.CurrentContext, server)
}
