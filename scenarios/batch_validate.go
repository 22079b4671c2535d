package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// checkedBatches remembers, by index, the last batch that was found valid. Most
// of a scenario's batches are the same in all of its variants.
type checkedBatches map[int]*Batch

func (s *Scenario) validateBatches(at place, checked checkedBatches) {
	if at.requiredIf(len(s.Batches) == 0, "a scenario needs at least one batch of pods") ||
		at.tooMany(len(s.Batches), MaxBatches) {
		return
	}
	pools := map[objectPool]Group{}
	// named holds the first batch of each name.
	earlier, named := map[string]bool{}, make(map[string]*Batch, len(s.Batches))
	for i := range slices.Backward(s.Batches) {
		named[s.Batches[i].Name] = &s.Batches[i]
	}
	for i := range s.Batches {
		b, at := &s.Batches[i], at.index(i)
		if !reflect.DeepEqual(checked[i], b) {
			if b.validate(at); !at.failed() {
				checked[i] = b
			}
		}
		at.child("name").duplicateIf(b.Name != "" && earlier[b.Name], b.Name)
		at.child("afterReady").invalidIf(b.AfterReady != "" && !earlier[b.AfterReady], b.AfterReady,
			"must name an earlier batch")
		earlier[b.Name] = true
		b.validateFreeName(at.child("name"), named)
		b.validatePools(at, pools)
		at.refuseIf(s.Manages(b.Name) && b.Kind == KindStatefulSet && b.Separate(),
			"the operator manages this batch as one StatefulSet; remove its rate and churn, "+
				"and set `sharing: batch` on its secrets, ConfigMaps and image")
	}
	// Totals of counts that are out of range would mean nothing.
	if !at.failed() {
		s.validateBatchTotals(at)
	}
}

func (b *Batch) validate(at place) {
	validateObjectName(at.child("name"), b.Name)
	at.child("pods").count(b.Pods, 1, maxTrialPods)
	at.child("after").wait(b.After, maxBatchWait)
	if b.Selector != "" {
		b.validateSelector(at.child("selector"))
		return
	}
	at.child("kind").choice(b.Kind)
	at.child("namespaces").count(b.Namespaces, 1, maxNamespaces)
	at.child("readinessGates").count(b.ReadinessGates, 0, maxReadinessGates)
	b.validateObjects(at.enter(at.path))
	b.Image.validate(at.child("image"))
	// NaN is refused too.
	at.child("rate").invalidIf(b.Rate != 0 && !(b.Rate >= minLaunchRate), b.Rate,
		"must be at least 0.0001 pods a second, or 0 for all at once")
	at.child("schedule").refuseIf(b.Kind != KindCronJob && b.Schedule != "", "needs kind: CronJob")
	if b.Kind == KindCronJob {
		_, err := b.NextRun(time.Now())
		at.child("schedule").invalidIf(err != nil, b.Schedule, "%v", err)
	}
	if b.Churn != nil {
		at.child("churn").child("cycles").count(b.Churn.Cycles, 1, maxTrialPods)
		at.child("churn").child("lifetime").wait(b.Churn.Lifetime, maxBatchWait)
	}
	spec, err := b.patchedSpec()
	at.child("podTemplate").refuseIf(err != nil, "%v", err)
	validatePrograms(at.child("programs"), b.Programs, spec.InitContainers)
	if b.Kind == KindStaticPod {
		hasObjects := slices.ContainsFunc(b.Groups(), func(g Group) bool { return g.Count > 0 })
		at.refuseIf(hasObjects || b.ServiceAccountToken || refersToObjects(spec),
			"a static pod cannot use secrets, ConfigMaps, pull secrets, claims or a service account")
		at.refuseIf(b.Churn != nil || b.ReadinessGates+len(spec.ReadinessGates)+len(spec.SchedulingGates) > 0,
			"the API server does not control a static pod, so it takes no churn or gates; remove them")
	}
}

// refersToObjects reports whether a pod needs another object of the API.
func refersToObjects(spec corev1.PodSpec) bool {
	refers := len(spec.ImagePullSecrets) > 0 || spec.ServiceAccountName != ""
	for _, v := range spec.Volumes {
		refers = refers || v.Secret != nil || v.ConfigMap != nil || v.PersistentVolumeClaim != nil || v.CSI != nil ||
			v.Projected != nil && slices.ContainsFunc(v.Projected.Sources, func(p corev1.VolumeProjection) bool {
				return p.DownwardAPI == nil
			})
	}
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		refers = refers || len(c.EnvFrom) > 0 || slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool {
			return v.ValueFrom != nil && (v.ValueFrom.SecretKeyRef != nil || v.ValueFrom.ConfigMapKeyRef != nil)
		})
	}
	return refers
}

// NextRun returns the first time after t at which a CronJob batch is due.
func (b *Batch) NextRun(t time.Time) (time.Time, error) {
	// The parser would look a zone up in the host's files.
	if strings.Contains(b.Schedule, "TZ=") {
		return time.Time{}, errors.New("a schedule is in UTC and takes no time zone")
	}
	schedule, err := cron.ParseStandard(b.Schedule)
	if err != nil {
		return time.Time{}, fmt.Errorf(`must be a cron schedule such as "*/5 * * * *": %w`, err)
	}
	next := schedule.Next(t.UTC())
	if next.IsZero() {
		return time.Time{}, errors.New("the schedule names a day that never comes, such as 30 February")
	}
	// Adding to t keeps its monotonic reading.
	return t.Add(next.Sub(t)), nil
}

func (b *Batch) validateSelector(at place) {
	selector, err := labels.Parse(b.Selector)
	at.invalidIf(err != nil || selector.Empty(), b.Selector, "must be a label selector such as app=web,tier!=cache")
	// The default kind and number of namespaces are allowed too.
	rest := *b
	rest.Name, rest.Selector, rest.Pods, rest.After, rest.AfterReady = "", "", 0, 0, ""
	rest.Kind, rest.Namespaces = cmp.Or(rest.Kind, KindPod), cmp.Or(rest.Namespaces, 1)
	at.refuseIf(!reflect.DeepEqual(rest, Batch{Kind: KindPod, Namespaces: 1}),
		"a batch with a selector creates nothing, so it takes only name, pods, after and afterReady")
}

func (b *Batch) validateObjects(at place) {
	groups, total := b.Groups(), 0
	if at.refuseIf(len(groups) > maxObjectGroups, "a batch may have at most %d groups of objects", maxObjectGroups) {
		return
	}
	for _, g := range groups {
		g.validate(g.place(at))
		total += g.Count * max(1, g.SubPaths, g.Repeat)
	}
	at.refuseIf(!at.failed() && total > maxObjectsPerPod,
		"each pod would have %d references to objects, and the limit is %d", total, maxObjectsPerPod)
}

func (g Group) validate(at place) {
	at.child("count").count(g.Count, 0, maxObjectsPerPod)
	at.child("shared").count(g.Shared, 0, maxObjectsPerPod)
	at.child("subPaths").count(g.SubPaths, 0, maxObjectsPerPod)
	at.child("size").count(g.Size, 0, MaxObjectSize)
	at.child("repeat").count(g.Repeat, 0, maxObjectsPerPod)
	at.child("files").count(g.Files, 0, maxVolumeFiles)
	at.child("keys").count(g.Keys, 0, MaxObjectKeys)
	at.child("content").choice(g.Content)
	at.child("content").refuseIf(g.Content == ContentBinary && g.Mount == MountEnv,
		"an environment variable cannot hold binary content; use another mount")
	at.child("optional").refuseIf(g.Optional && g.Mount == MountCSI, "an inline CSI volume cannot be optional")
	at.child("sharing").choice(g.Sharing)
	at.child("mount").choice(g.Mount)
	at.child("driver").choice(g.Driver)
	at.child("repeat").refuseIf(g.Repeat != 0 && g.Kind != PullSecrets,
		"is only for pullSecrets; to mount an object many times, use mount: subPath and subPaths")
	at.child("driver").refuseIf(g.Driver != "" && g.Kind != Claims,
		"is only for pvcs; for inline volumes, use mount: csi")
	at.child("files").refuseIf(g.Files != 0 && g.Driver != DriverCSI,
		"is only for pvcs with driver: csi, because the kubelet does not apply an fsGroup to a host path")
	at.child("mount").refuseIf(g.Mount == MountCSI && g.Kind != Secrets, "csi is only for secrets")
	if g.Pool != "" {
		validateObjectName(at.child("pool"), g.Pool)
	}
	at.child("also").refuseIf(g.also > 0 && len(g.Also) > 0, "groups do not nest; list them all in the outer `also`")
}

// validatePools checks that all batches that use a pool describe its objects in the same way.
func (b *Batch) validatePools(at place, pools map[objectPool]Group) {
	for _, g := range b.Groups() {
		if _, shared := g.Split(); g.Pool == "" || shared <= 0 {
			continue
		}
		first, ok := pools[g.pool()]
		if !ok {
			pools[g.pool()] = g
			continue
		}
		at := g.place(at).child("pool")
		const same = "; a pool needs the same values everywhere"
		at.invalidIf(first.Size != g.Size || first.Immutable != g.Immutable, g.Pool,
			"its objects already have size: %d and immutable: %t"+same, first.Size, first.Immutable)
		content, keys := cmp.Or(first.Content, ContentText), max(1, first.Keys)
		at.invalidIf(content != cmp.Or(g.Content, ContentText) || keys != max(1, g.Keys), g.Pool,
			"its objects already have content: %s and keys: %d"+same, content, keys)
		at.invalidIf(!at.failed() && (first.driver() != g.driver() || first.Files != g.Files), g.Pool,
			"its claims already have driver: %s and files: %d"+same, first.driver(), first.Files)
	}
}

// validateFreeName refuses a name such as web-1 if the batch web gives it to a controller.
func (b *Batch) validateFreeName(at place, named map[string]*Batch) {
	dash := strings.LastIndex(b.Name, "-")
	if other, ok := named[b.Name[:max(dash, 0)]]; ok {
		n, err := strconv.Atoi(b.Name[dash+1:])
		at.invalidIf(err == nil && n < other.Pods && other.Kind != KindPod && other.Separate(), b.Name,
			"batch %s gives this name to one of its %ss; choose another", other.Name, other.Kind)
	}
}

func (s *Scenario) validateBatchTotals(at place) {
	exceeds := func(total, most int64, what string) bool {
		return at.refuseIf(total > most, "a trial would have %d %s, and the limit is %d", total, what, most)
	}
	var pods, images, layers, files int64
	for i := range s.Batches {
		b := &s.Batches[i]
		pods += int64(b.Pods) * int64(1+cmp.Or(b.Churn, &Churn{}).Cycles)
		own, shared := b.PVCs.Split()
		files += int64(b.PVCs.Files) * int64(own*b.Pods+shared*b.UsedNamespaces())
		if b.Image != nil {
			distinct := int64(1)
			if b.Image.Sharing == SharingPod {
				distinct = int64(b.Pods)
			}
			images += distinct * int64(b.Image.Size)
			layers += distinct * int64(b.Image.Layers)
		}
	}
	if exceeds(pods, maxTrialPods, "pods") {
		return
	}
	c := s.Counts()
	exceeds(int64(c.Secrets+c.ConfigMaps+c.Claims), maxTrialObjects, "secrets, ConfigMaps and claims")
	exceeds(c.Bytes, maxTrialBytes, "bytes in its secrets and ConfigMaps")
	exceeds(images, int64(MaxTrialImageBytes), "bytes in its images")
	exceeds(layers, maxTrialLayers, "layers in its images")
	exceeds(files*int64(min(s.Cluster.Nodes, MaxNodes)), maxVolumeFiles, "files in its claims' volumes, over all nodes")
}

func validateObjectName(at place, name string) {
	if !at.requiredIf(name == "", "a batch needs a name, such as drivers") {
		at.invalidIf(len(name) > maxBatchName || len(validation.IsDNS1123Label(name)) > 0, name,
			"must have at most %d lower-case letters, digits and dashes, with no dash at either end", maxBatchName)
	}
}
