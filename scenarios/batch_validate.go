package scenarios

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The limits of one trial.
const (
	maxBatches = 1000
	// maxBatchName leaves room for an ordinal in a CronJob's 52 characters.
	maxBatchName      = 40
	maxTrialPods      = 100_000
	maxNamespaces     = 10_000
	maxObjectsPerPod  = 5000
	maxObjectGroups   = 200
	maxTrialObjects   = 1_000_000
	maxObjectSize     = 1 << 20
	maxTrialBytes     = 8 << 30
	maxReadinessGates = 100
	minLaunchRate     = 0.0001
	maxBatchWait      = Duration(7 * 24 * time.Hour)
	maxVolumeFiles    = 1_000_000
)

// checkedBatches remembers, by index, the last batch that was found valid. Most
// of a scenario's batches are the same in all of its variants.
type checkedBatches map[int]*Batch

func (c checkedBatches) validate(i int, b *Batch, path *field.Path) field.ErrorList {
	if reflect.DeepEqual(c[i], b) {
		return nil
	}
	errs := b.validate(path)
	if len(errs) == 0 {
		c[i] = b
	}
	return errs
}

func (s *Scenario) validateBatches(checked checkedBatches) field.ErrorList {
	path := field.NewPath("batches")
	if len(s.Batches) == 0 {
		return field.ErrorList{field.Required(path, "a scenario needs at least one batch of pods")}
	}
	if len(s.Batches) > maxBatches {
		return field.ErrorList{field.TooMany(path, len(s.Batches), maxBatches)}
	}
	var errs field.ErrorList
	pools := map[objectPool]objectUse{}
	// first holds the index of the first batch of each name.
	first := make(map[string]int, len(s.Batches))
	for i := range slices.Backward(s.Batches) {
		first[s.Batches[i].Name] = i
	}
	for i := range s.Batches {
		b, path := &s.Batches[i], path.Index(i)
		errs = append(errs, checked.validate(i, b, path)...)
		errs = append(errs, s.validateBatchNames(i, first, path)...)
		errs = append(errs, b.validatePools(pools, path)...)
		if s.Manages(b.Name) && b.Kind == KindStatefulSet && b.Separate() {
			errs = append(errs, field.Forbidden(path,
				"the operator manages this batch as one StatefulSet, so it takes no rate or churn, "+
					"and its secrets and ConfigMaps need sharing: batch"))
		}
	}
	if len(errs) > 0 {
		// Totals of counts that are out of range would mean nothing.
		return errs
	}
	return s.validateBatchTotals(path)
}

func (b *Batch) validate(path *field.Path) field.ErrorList {
	errs := slices.Concat(
		validateObjectName(path.Child("name"), b.Name),
		validateCount(path.Child("pods"), b.Pods, 1, maxTrialPods),
		validateWait(path.Child("after"), b.After, maxBatchWait),
	)
	if b.Selector != "" {
		return append(errs, b.validateSelector(path)...)
	}
	errs = slices.Concat(errs,
		validateChoice(path.Child("kind"), b.Kind),
		validateCount(path.Child("namespaces"), b.Namespaces, 1, maxNamespaces),
		validateCount(path.Child("readinessGates"), b.ReadinessGates, 0, maxReadinessGates),
		b.validateObjects(path), b.Image.validate(path.Child("image")),
		// NaN is refused too.
		invalidIf(b.Rate != 0 && !(b.Rate >= minLaunchRate), path.Child("rate"), b.Rate,
			"must be at least 0.0001 pods a second, or 0 for all at once"),
	)
	if b.Kind == KindCronJob {
		if _, err := b.NextRun(time.Now()); err != nil {
			errs = append(errs, field.Invalid(path.Child("schedule"), b.Schedule, err.Error()))
		}
	} else if b.Schedule != "" {
		errs = append(errs, field.Forbidden(path.Child("schedule"), "needs kind: CronJob"))
	}
	if b.Churn != nil {
		errs = append(errs, validateCount(path.Child("churn", "cycles"), b.Churn.Cycles, 1, maxTrialPods)...)
		errs = append(errs, validateWait(path.Child("churn", "lifetime"), b.Churn.Lifetime, maxBatchWait)...)
	}
	if err := b.checkTemplate(); err != nil {
		errs = append(errs, field.Invalid(path.Child("podTemplate"), field.OmitValueType{}, err.Error()))
	}
	return append(errs, validatePrograms(path.Child("programs"), b.Programs)...)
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
		return time.Time{}, errors.New("the schedule names a day that never comes")
	}
	// Adding to t keeps its monotonic reading.
	return t.Add(next.Sub(t)), nil
}

func (b *Batch) validateSelector(path *field.Path) field.ErrorList {
	selector, err := labels.Parse(b.Selector)
	errs := invalidIf(err != nil || selector.Empty(), path.Child("selector"), b.Selector,
		"must be a label selector such as app=web,tier!=cache")
	// The defaults of a batch that creates its pods do no harm here.
	rest := *b
	rest.Name, rest.Selector, rest.Pods, rest.After, rest.AfterReady = "", "", 0, 0, ""
	if rest.Kind == KindPod {
		rest.Kind = ""
	}
	if rest.Namespaces == 1 {
		rest.Namespaces = 0
	}
	if !reflect.ValueOf(rest).IsZero() {
		errs = append(errs, field.Forbidden(path.Child("selector"),
			"a batch with a selector creates nothing, so it takes only name, pods, after and afterReady"))
	}
	return errs
}

func (b *Batch) validateObjects(path *field.Path) field.ErrorList {
	uses := b.uses()
	if len(uses) > maxObjectGroups {
		return field.ErrorList{field.Forbidden(path,
			fmt.Sprintf("a batch may have at most %d groups of objects", maxObjectGroups))}
	}
	var errs field.ErrorList
	total := 0
	for _, u := range uses {
		errs = append(errs, u.validate(u.path(path))...)
		total += u.Count * max(1, u.SubPaths, u.Repeat)
	}
	if len(errs) == 0 && total > maxObjectsPerPod {
		errs = append(errs, field.Forbidden(path,
			fmt.Sprintf("each pod would have %d references to objects, and the limit is %d", total, maxObjectsPerPod)))
	}
	return errs
}

func (u objectUse) validate(path *field.Path) field.ErrorList {
	errs := slices.Concat(
		validateCount(path.Child("count"), u.Count, 0, maxObjectsPerPod),
		validateCount(path.Child("shared"), u.Shared, 0, maxObjectsPerPod),
		validateCount(path.Child("subPaths"), u.SubPaths, 0, maxObjectsPerPod),
		validateCount(path.Child("size"), u.Size, 0, maxObjectSize),
		validateCount(path.Child("repeat"), u.Repeat, 0, maxObjectsPerPod),
		validateCount(path.Child("files"), u.Files, 0, maxVolumeFiles),
		validateChoice(path.Child("sharing"), u.Sharing),
		validateChoice(path.Child("mount"), u.Mount),
		validateChoice(path.Child("driver"), u.Driver),
		refuseIf(u.Repeat != 0 && u.kind != PullSecrets, path.Child("repeat"),
			"is only for pullSecrets; to mount an object many times, use mount: subPath and subPaths"),
		refuseIf(u.Driver != "" && u.kind != Claims, path.Child("driver"),
			"is only for pvcs; for inline volumes, use mount: csi"),
		refuseIf(u.Files != 0 && u.Driver != DriverCSI, path.Child("files"),
			"is only for pvcs with driver: csi, as the kubelet applies no fsGroup to a host path"),
		refuseIf(u.Mount == MountCSI && u.kind != Secrets, path.Child("mount"), "csi is only for secrets"),
	)
	if u.Pool != "" {
		errs = append(errs, validateObjectName(path.Child("pool"), u.Pool)...)
	}
	if u.group > 0 && len(u.Also) > 0 {
		errs = append(errs, field.Forbidden(path.Child("also"), "groups do not nest: list them all in the outer also"))
	}
	return errs
}

// validatePools checks that all users of a pool describe its objects alike.
func (b *Batch) validatePools(pools map[objectPool]objectUse, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for _, u := range b.uses() {
		if _, shared := u.Split(); u.Pool == "" || shared <= 0 {
			continue
		}
		if first, ok := pools[u.pool()]; !ok {
			pools[u.pool()] = u
		} else if first.Size != u.Size || first.Immutable != u.Immutable {
			errs = append(errs, field.Invalid(u.path(path).Child("pool"), u.Pool,
				fmt.Sprintf("its objects already have size: %d and immutable: %t; give the same here",
					first.Size, first.Immutable)))
		} else if first.driver() != u.driver() || first.Files != u.Files {
			errs = append(errs, field.Invalid(u.path(path).Child("pool"), u.Pool,
				fmt.Sprintf("its claims already have driver: %s and files: %d; give the same here",
					first.driver(), first.Files)))
		}
	}
	return errs
}

// validateBatchNames checks batch i against the others.
func (s *Scenario) validateBatchNames(i int, first map[string]int, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	b := &s.Batches[i]
	earlier := func(name string) bool {
		j, ok := first[name]
		return ok && j < i
	}
	if b.Name != "" && earlier(b.Name) {
		errs = append(errs, field.Duplicate(path.Child("name"), b.Name))
	}
	if b.AfterReady != "" && !earlier(b.AfterReady) {
		errs = append(errs, field.Invalid(path.Child("afterReady"), b.AfterReady, "must name an earlier batch"))
	}
	dash := strings.LastIndex(b.Name, "-")
	if j, ok := first[b.Name[:max(dash, 0)]]; ok {
		other := &s.Batches[j]
		n, err := strconv.Atoi(b.Name[dash+1:])
		if err == nil && n < other.Pods && other.Kind != KindPod && other.Separate() {
			errs = append(errs, field.Invalid(path.Child("name"), b.Name,
				fmt.Sprintf("batch %s gives this name to one of its %ss; choose another", other.Name, other.Kind)))
		}
	}
	return errs
}

func (s *Scenario) validateBatchTotals(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	limit := func(total, most int64, what string) {
		if total > most {
			errs = append(errs, field.Forbidden(path,
				fmt.Sprintf("a trial would have %d %s, and the limit is %d", total, what, most)))
		}
	}
	var pods int64
	for _, b := range s.Batches {
		pods += int64(b.Pods)
		if b.Churn != nil {
			pods += int64(b.Pods) * int64(b.Churn.Cycles)
		}
	}
	if limit(pods, maxTrialPods, "pods"); len(errs) > 0 {
		return errs
	}
	c := s.Counts()
	limit(int64(c.Secrets+c.ConfigMaps+c.Claims), maxTrialObjects, "secrets, ConfigMaps and claims")
	limit(c.Bytes, maxTrialBytes, "bytes in its secrets and ConfigMaps")
	var images, layers, files int64
	for i := range s.Batches {
		b := &s.Batches[i]
		own, shared := b.PVCs.Split()
		files += int64(b.PVCs.Files) * int64(own*b.Pods+shared*b.UsedNamespaces())
		imageBytes, imageLayers := b.imageTotals()
		images += imageBytes
		layers += imageLayers
	}
	limit(images, maxTrialImageBytes, "bytes in its images")
	limit(layers, maxTrialLayers, "layers in its images")
	limit(files*int64(min(s.Cluster.Nodes, maxNodes)), maxVolumeFiles, "files in its claims' volumes, over all nodes")
	return errs
}

func validateObjectName(path *field.Path, name string) field.ErrorList {
	if name == "" {
		return field.ErrorList{field.Required(path, "a batch needs a name, such as drivers")}
	}
	return invalidIf(len(name) > maxBatchName || len(validation.IsDNS1123Label(name)) > 0, path, name,
		fmt.Sprintf("must be at most %d lower-case letters, digits and inner dashes", maxBatchName))
}
