package reports

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/words"
	kindconfigs "github.com/podstall/podstall/kind-configs"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// scriptFile is the same in every export. It reads all that depends on the scenario from plan.txt, as data.
const scriptFile = "repro.sh"

// beyondScript names the parts of a scenario that only podstall can carry out or judge.
func beyondScript(vr *variant) (parts []string) {
	s := vr.pinned()
	add := func(used bool, part string) {
		if used {
			parts = append(parts, part)
		}
	}
	c, y := s.Cluster, cmp.Or(s.Symptom, new(scenarios.Symptom))
	add(len(s.Faults) > 0, "faults")
	add(s.Operator != nil, "operator")
	add(len(s.Images)+len(s.Manifests) > 0 || !kindconfigs.IsBuiltIn(c.KindConfig), "own files")
	add(c.Containerd != "" || strings.Contains(string(c.Kubernetes), "="), "choice of containerd or control plane")
	// podstall gives such a kubelet the cgroup driver and the flags of its own time.
	image, node := release.TraitsOf(string(c.Kubernetes)), release.TraitsOf(vr.versions().Kubelet)
	add(image.SystemdCgroups && node.Minor > 0 && !node.SystemdCgroups, "settings for a kubelet before 1.24")
	add(c.APIServers > 1 || c.CacheTTL > 0, "apiServers or cacheTTL")
	add(y.Below != "" || y.Metric != "" && !scriptMeasures(y.Metric), "symptom on "+string(y.Metric))
	add(y.Violates != "", "check of invariants ("+y.Violates+")")
	gated := lists.Map(s.AllGates(), func(g scenarios.Gate) quantity.Name { return g.Metric })
	add(s.Symptom == nil && len(gated) > 0 && !slices.ContainsFunc(gated, scriptMeasures), "gated quantities")
	for _, b := range s.Batches {
		add(b.Image != nil, "image registry")
		add(b.UsesCSI(), "CSI driver")
		add(b.Kind == scenarios.KindStaticPod, "static pods")
		add(b.Churn != nil, "churn")
		add(b.ReadinessGates > 0, "readiness gates")
		add(b.Selector != "", "selector")
		// kind has other names for its nodes, so such pods would never start.
		add(strings.Contains(string(b.PodTemplate), `"node-`), "names of nodes")
	}
	for _, step := range s.Steps {
		add(step.Do == scenarios.RestartAPIServer || step.Do == scenarios.RebootNode, string(step.Do)+" step")
	}
	return parts
}

// decisive matches the fields whose stand-ins would decide the script's verdict: no pod
// starts with one as its command, and no log has one as the symptom's text.
var decisive = regexp.MustCompile(`\.(command|args)$|^symptom\.log$`)

// whyNoScript is empty if the export has a script. It covers all variants, as a
// control is of no use without the variant that has the bug.
func (v *view) whyNoScript() string {
	if parts := lists.FlatMap(v.variants, beyondScript); len(parts) > 0 {
		return fmt.Sprintf("This needs podstall. A script for plain kind cannot provide its %s.",
			words.And(lists.Unique(parts)))
	}
	if lost := lists.Filter(v.redactor.Lost(), decisive.MatchString); len(lost) > 0 {
		return fmt.Sprintf("There is no script for plain kind, because it needs the values of %s. "+
			"An export with --keep-values has one.", words.And(lost))
	}
	return ""
}

func scriptMeasures(name quantity.Name) bool {
	return slices.Contains([]quantity.Name{
		quantity.Started, quantity.Ready, quantity.Deleted, quantity.ReadyFlips, quantity.Restarts,
	}, name)
}

var oneRelease = regexp.MustCompile(`^\d+\.\d+\.\d+$`)

// pinned is the scenario with the releases that its trials had, which "1.21" or an existing cluster leave open.
func (vr *variant) pinned() *scenarios.Scenario {
	s, read := vr.Scenario, vr.versions()
	if oneRelease.MatchString(read.Kubernetes) {
		s.Cluster.Kubernetes = scenarios.Version(read.Kubernetes)
	}
	if _, _, own := s.Cluster.Kubelet.Folder(); !own && oneRelease.MatchString(read.Kubelet) {
		s.Cluster.Kubelet = scenarios.Version(read.Kubelet)
	}
	return &s
}

// kubeletFolder is where the script looks for a kubelet that kind's image does not hold.
func kubeletFolder(c scenarios.Cluster) string {
	if c.KubeletVersion() == c.Kubernetes {
		return ""
	}
	name, folder, _ := c.Kubelet.Folder()
	return cmp.Or(folder, "./builds/"+name)
}

// scriptInputs are the files of a variant's folder that the script reads.
func scriptInputs(folder string, s *scenarios.Scenario) []exported {
	objects := manifests.New(s, manifests.Site{Image: manifests.Busybox})
	files := []exported{
		{filepath.Join(folder, "kind.yaml"), copyOf(kindconfigs.Plain(s.Cluster, release.NodeImage))},
		{filepath.Join(folder, "setup.yaml"), objects.WriteSetup},
		{filepath.Join(folder, "pods.yaml"), objects.WriteLaunch},
		{filepath.Join(folder, "plan.txt"), copyOf([]byte(planOf(s, objects)), nil)},
	}
	for i, step := range s.Steps {
		if step.Of != "" {
			write := func(w io.Writer) error { return objects.WriteReferred(w, step) }
			files = append(files, exported{filepath.Join(folder, stepFile(i)), write})
		}
	}
	return files
}

func stepFile(i int) string { return fmt.Sprintf("step-%d.yaml", i+1) }

// A cue is an action of the script, at a time after an event.
type cue struct {
	after  scenarios.Event
	at     scenarios.Duration
	action string
}

// planOf has a line for each setting that is set, and then one for each cue.
func planOf(s *scenarios.Scenario, objects *manifests.Builder) string {
	var plan strings.Builder
	set := func(key, value string) {
		if value != "" {
			fmt.Fprintln(&plan, key, strings.ReplaceAll(value, "\n", " "))
		}
	}
	y := cmp.Or(s.Symptom, new(scenarios.Symptom))
	set("kubernetes", string(s.Cluster.Kubernetes))
	if folder := kubeletFolder(s.Cluster); folder != "" {
		set("kubelet", folder+"/kubelet")
	}
	set("image", manifests.Busybox)
	set("timeout", fmt.Sprint(int(s.Timeout.Seconds())))
	set("expected", strings.Join(promises(y), " "))
	set("log", y.Log)
	set("among", y.Batch)
	set("matches", fmt.Sprint(y.Pods))
	above, _ := y.Bounds()
	names := []quantity.Name{quantity.Ready, quantity.Deleted, y.Metric}
	for i, limit := range []float64{y.NotReadyAfter.Seconds(), y.NotDeletedAfter.Seconds(), above} {
		if limit > 0 || i == 2 && y.Metric != "" {
			set("limit", fmt.Sprint(names[i], " ", limit))
		}
	}
	var cues []cue
	for _, b := range s.Batches {
		set("batch", fmt.Sprint(b.Name, " ", b.Pods))
		after := scenarios.Step{AfterReady: b.AfterReady}.Origin()
		if b.Rate == 0 {
			cues = append(cues, cue{after, b.After, "create " + manifests.BatchLabel + "=" + b.Name})
			continue
		}
		for _, unit := range objects.Units(&b) {
			only := fmt.Sprintf("create %s=%s,%s=%s", manifests.BatchLabel, b.Name, manifests.UnitLabel, unit.Name)
			cues = append(cues, cue{after, b.After + scenarios.Duration(unit.Offset), only})
		}
	}
	for i, step := range s.Steps {
		deletesFirst := func(other scenarios.Step) bool {
			return other.Do == scenarios.DeleteObjects && other.Of == step.Of &&
				(other.Origin() != step.Origin() || other.At <= step.At)
		}
		if step.Do == scenarios.CreateObjects && !slices.ContainsFunc(s.Steps, deletesFirst) {
			set("withhold", stepFile(i))
		}
		for range max(1, step.Times) {
			cues = append(cues, cuesOf(s, step, stepFile(i))...)
			step.At += step.Every
		}
	}
	slices.SortStableFunc(cues, func(a, b cue) int { return cmp.Compare(a.at, b.at) })
	for _, c := range cues {
		// The names of containers and nodes are free text. Escaped, each stays one word.
		event := joined(":", url.PathEscape(c.after.Container), string(c.after.Event))
		origin := cmp.Or(joined("/", c.after.Batch, event), "launch")
		set("after", fmt.Sprintf("%s %.3f %s", origin, c.at.Seconds(), c.action))
	}
	return plan.String()
}

// cuesOf gives a step the arguments that the script's function act takes.
func cuesOf(s *scenarios.Scenario, step scenarios.Step, file string) []cue {
	args, node := []string{string(step.Do)}, cmp.Or(url.PathEscape(step.Node), "all")
	switch component, restarts := strings.CutPrefix(string(step.Do), "restart-"); {
	case restarts:
		stop, unit := "stop ", node+" "+component
		if step.Kill {
			stop = "kill "
		}
		return []cue{{step.Origin(), step.At, stop + unit}, {step.Origin(), step.At + step.Down, "start " + unit}}
	case step.Do == scenarios.LabelNode:
		args = append(args, node)
		for _, key := range slices.Sorted(maps.Keys(step.Labels)) {
			if args = append(args, key+"-"); step.Labels[key] != nil {
				args[len(args)-1] = key + "=" + *step.Labels[key]
			}
		}
	case step.Of != "":
		args = append(args, file, string(step.Of))
	case step.Batch != "":
		grace, prefix := "-1", ""
		if step.Force || step.Grace != nil {
			grace = fmt.Sprint(cmp.Or(step.Grace, new(scenarios.Duration)).Seconds())
		}
		if kind := s.Batch(step.Batch).Kind; kind == scenarios.KindPod || kind == scenarios.KindStatefulSet {
			prefix = step.Batch + "-"
		}
		args = append(append(args, step.Batch, grace), lists.Map(step.Pods, func(i int) string {
			return fmt.Sprint(prefix, i)
		})...)
	}
	return []cue{{step.Origin(), step.At, strings.Join(args, " ")}}
}
