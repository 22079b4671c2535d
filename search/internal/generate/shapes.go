package generate

import (
	"fmt"
	"strings"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/podstall/podstall/scenarios"
)

// objectUses is the table of the ways in which a pod can depend on other objects.
func objectUses() []option {
	return []option{
		{5, func(d *draft) { d.batch.Secrets = d.objects(scenarios.MountCSI) }},
		{4, func(d *draft) { d.batch.ConfigMaps = d.objects(scenarios.MountVolume) }},
		{5, func(d *draft) {
			if d.batch.PVCs.Count = pick(d, 1, 1, 2); d.chance(0.75) {
				d.batch.PVCs.Driver = scenarios.DriverCSI
			}
		}},
		{1, func(d *draft) { d.batch.ServiceAccountToken = true }},
		{1, func(d *draft) {
			d.batch.PullSecrets = scenarios.References{Count: 1, Repeat: pick(d, 0, 3)}
			d.pullImage()
		}},
	}
}

func (d *draft) objects(alsoAs scenarios.Mount) scenarios.Objects {
	o := scenarios.Objects{Mount: pick(d, "", "", "", alsoAs, "projected", "subPath", "subPath", "env")}
	o.Count = pick(d, 1, 1, 1, 2)
	d.apply([]option{
		{5, func(*draft) {}},
		{1, func(*draft) { o.Immutable = true }},
		{2, func(*draft) { o.Optional = true }},
		{1, func(*draft) { o.Content = pick(d, scenarios.ContentBinary, scenarios.ContentEmpty) }},
		{1, func(*draft) { o.Keys, o.Size = pick(d, 2, 300), 3000 }},
		{1, func(*draft) { o.Size = pick(d, 1, 100_000) }},
	}, 1)
	return o
}

// shapes is the table of what a pod can be. Every row must be valid for the API
// server, whichever rows came before it.
func shapes() []option {
	return []option{
		{5, (*draft).addInitContainer},
		{6, (*draft).addSidecar},
		{2, func(d *draft) { d.program("helper", func(*scenarios.Program) {}) }},
		{6, func(d *draft) { d.addProbe(d.anyContainer(true)) }},
		{6, func(d *draft) { d.stopSlowly(d.anyContainer(true)) }},
		{4, func(d *draft) { d.addHook(d.anyContainer(true)) }},
		{4, func(d *draft) {
			d.program(d.anyContainer(false), func(p *scenarios.Program) {
				p.ExitAfter, p.ExitCode = new(d.seconds(0, 12)), pick(d, 0, 0, 1, 137)
			})
		}},
		{1, func(d *draft) { d.program(d.anyContainer(false), func(p *scenarios.Program) { p.Crashes = 1 }) }},
		{4, func(d *draft) {
			if d.bare() || d.batch.Kind == scenarios.KindJob {
				d.template.Spec.WithRestartPolicy(pick(d, core.RestartPolicyNever, core.RestartPolicyOnFailure))
			}
		}},
		{3, func(d *draft) {
			d.batch.Kind = pick(d, scenarios.KindStaticPod, scenarios.KindStaticPod, scenarios.KindJob)
			spec := d.template.Spec
			if spec.RestartPolicy == nil && spec.ActiveDeadlineSeconds == nil && d.chance(0.5) {
				d.batch.Kind = pick(d, scenarios.KindDeployment, scenarios.KindStatefulSet)
			}
		}},
		{1, func(d *draft) {
			if d.bare() {
				d.template.Spec.WithActiveDeadlineSeconds(pick[int64](d, 1, 6, 15))
			}
		}},
		{2, (*draft).pullImage},
		{3, (*draft).addVolume},
		{5, func(d *draft) { d.apply(unusualValues(), 1) }},
	}
}

// unusualValues is the table of fields that few pods set, and of valid values that few would think of.
func unusualValues() []option {
	return []option{
		{2, func(d *draft) { d.setGrace(pick[int64](d, 0, 1, 2)) }},
		{1, func(d *draft) { d.batch.ReadinessGates = 1 }},
		{1, func(d *draft) { d.template.Spec.WithShareProcessNamespace(true) }},
		{1, func(d *draft) { d.template.Spec.WithHostname(strings.Repeat("h", 63)).WithSubdomain("sub") }},
		{1, func(d *draft) {
			d.template.Spec.WithHostAliases(corev1.HostAlias().WithIP("::1").WithHostnames("a.invalid", "a.invalid"))
		}},
		{2, func(d *draft) {
			d.template.Spec.WithSecurityContext(corev1.PodSecurityContext().
				WithRunAsUser(pick[int64](d, 0, 1000, 1<<31-1)).WithFSGroup(pick[int64](d, 0, 2000)))
		}},
		{1, func(d *draft) {
			d.container(d.anyContainer(false)).
				WithSecurityContext(corev1.SecurityContext().WithReadOnlyRootFilesystem(true))
		}},
		{2, func(d *draft) {
			memory := resource.MustParse(pick(d, "32Mi", "33554433"))
			limits := core.ResourceList{"cpu": resource.MustParse("1"), "memory": memory}
			requests := core.ResourceList{"cpu": resource.MustParse(pick(d, "0", "1m"))}
			d.container(d.anyContainer(false)).
				WithResources(corev1.ResourceRequirements().WithLimits(limits).WithRequests(requests))
		}},
		{2, func(d *draft) {
			c := d.container(d.anyContainer(false))
			variable := corev1.EnvVar().WithName(fmt.Sprintf("a.b-%d", len(c.Env)))
			if d.chance(0.5) {
				c.WithEnv(variable.WithValue(pick(d, "$(UNSET)", "$$(x)=y", "é\n\t", strings.Repeat("x", 300))))
			} else {
				c.WithEnv(variable.WithValueFrom(corev1.EnvVarSource().WithFieldRef(d.podField("status.podIP"))))
			}
		}},
		{1, func(d *draft) {
			d.container(d.anyContainer(false)).WithTerminationMessagePolicy("FallbackToLogsOnError")
		}},
	}
}

func (d *draft) podField(alsoPath string) *corev1.ObjectFieldSelectorApplyConfiguration {
	return corev1.ObjectFieldSelector().WithFieldPath(pick(d, "metadata.uid", "metadata.labels['none']", alsoPath))
}

func (d *draft) addInitContainer() {
	name := fmt.Sprintf("init-%d", len(d.template.Spec.InitContainers)+1)
	d.template.Spec.WithInitContainers(corev1.Container().WithName(name))
	d.batch.Programs[name] = scenarios.Program{ExitAfter: new(pick(d, 0, d.seconds(1, 8), d.seconds(1, 8)))}
}

// addSidecar adds an init container that keeps running. It often has a probe or a hook, and company.
func (d *draft) addSidecar() {
	if !d.has(29) {
		d.addInitContainer()
		return
	}
	name := fmt.Sprintf("sidecar-%d", len(d.template.Spec.InitContainers)+1)
	d.template.Spec.WithInitContainers(corev1.Container().WithName(name).WithRestartPolicy("Always"))
	d.batch.Programs[name] = scenarios.Program{}
	pick(d, d.addProbe, d.addProbe, d.addHook, d.stopSlowly, func(string) {})(name)
	if d.chance(0.4) {
		pick(d, d.addInitContainer, d.addSidecar)()
	}
}

func (d *draft) addProbe(name string) {
	if d.batch.Programs[name].Probe != "" {
		return
	}
	// Each answer starts a process, which a node full of cases could not afford every second.
	c, settings := d.container(name), corev1.Probe().WithPeriodSeconds(3)
	d.program(name, func(p *scenarios.Program) {
		switch p.Probe = pick(d, scenarios.ProbeReadiness, "readiness", "startup", "startup", "liveness"); {
		case p.Probe == scenarios.ProbeStartup:
			c.StartupProbe, p.PassAfter = settings, d.wait(0, 12)
		case p.Probe == scenarios.ProbeLiveness:
			c.LivenessProbe, p.FailAfter = settings, pick(d, 0, d.seconds(2, 12))
		case d.chance(0.5):
			c.ReadinessProbe, p.PassAfter, p.FailAfter = settings, d.wait(0, 6), pick(d, 0, d.seconds(8, 20))
		default:
			c.ReadinessProbe = settings
		}
	})
}

func (d *draft) stopSlowly(name string) {
	d.program(name, func(p *scenarios.Program) { p.StopAfter = pick(d, d.wait(2, 20), scenarios.Never) })
	d.setGrace(pick[int64](d, 5, 15, 25))
	// Both happen while a pod stops, so they are worth trying together.
	if d.chance(0.5) {
		pick(d, d.addProbe, d.addHook)(name)
	}
}

// hookSleep is the longest sleep hook. The API server allows none that is longer than the grace period.
const hookSleep = 3

func (d *draft) setGrace(seconds int64) {
	if strings.Contains(string(patchOf(d.template)), `"sleep"`) {
		seconds = max(seconds, hookSleep)
	}
	d.template.Spec.WithTerminationGracePeriodSeconds(seconds)
}

func (d *draft) addHook(name string) {
	p, start := d.batch.Programs[name], d.chance(0.4)
	if d.container(name).Lifecycle != nil || p.PostStart != 0 || p.PreStop != 0 {
		return
	}
	sleep := corev1.LifecycleHandler().WithSleep(corev1.SleepAction().WithSeconds(pick[int64](d, 1, hookSleep)))
	switch native := d.has(30) && d.chance(0.4); {
	case native && start:
		d.container(name).WithLifecycle(corev1.Lifecycle().WithPostStart(sleep))
	case native:
		d.container(name).WithLifecycle(corev1.Lifecycle().WithPreStop(sleep))
	case start:
		p.PostStart = d.wait(1, 8)
	default:
		p.PreStop = d.wait(1, 20)
	}
	d.batch.Programs[name] = p
	if grace := d.template.Spec.TerminationGracePeriodSeconds; grace != nil {
		d.setGrace(*grace)
	} else if p.PreStop != 0 {
		d.setGrace(pick[int64](d, 5, 15))
	}
}

func (d *draft) pullImage() {
	d.batch.Image = &scenarios.Image{Size: 1 << 20, Layers: pick(d, 1, 3)}
	if d.chance(0.3) {
		d.container(d.anyContainer(false)).WithImagePullPolicy(core.PullAlways)
	}
}

// addVolume adds a volume that needs no other object, at times inside another volume.
func (d *draft) addVolume() {
	spec := d.template.Spec
	name := fmt.Sprintf("extra-%d", len(spec.Volumes)+1)
	volume, mount := corev1.Volume().WithName(name), corev1.VolumeMount().WithName(name).WithMountPath("/"+name)
	switch d.IntN(4) {
	case 0:
		file := corev1.DownwardAPIVolumeFile().WithPath("a/b..c").WithFieldRef(d.podField("metadata.annotations"))
		volume.WithDownwardAPI(corev1.DownwardAPIVolumeSource().WithItems(file))
	case 1:
		volume.WithEmptyDir(corev1.EmptyDirVolumeSource().WithMedium("Memory").WithSizeLimit(resource.MustParse("1Mi")))
	default:
		volume.WithEmptyDir(corev1.EmptyDirVolumeSource())
		mount.SubPath = pick(d, nil, new("a/b"), new("with space"))
	}
	spec.WithVolumes(volume)
	if d.chance(0.85) {
		d.container(d.anyContainer(false)).WithVolumeMounts(mount)
	}
}
