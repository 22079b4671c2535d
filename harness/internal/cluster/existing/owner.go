package existing

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"
)

// The labels of a trial's namespaces.
const (
	managedByLabel = "app.kubernetes.io/managed-by"
	trialLabel     = "podstall/trial"
	machineLabel   = "podstall/machine"
	processLabel   = "podstall/process"
)

const (
	// namePrefix begins the name of every namespace that podstall makes. A
	// namespace without it is never removed, whatever labels it was given.
	namePrefix = "podstall"
	// abandonedAfter is the age at which a trial of another machine counts as dead.
	abandonedAfter = 24 * time.Hour
)

// An owner is the process that a trial's namespaces belong to.
type owner struct {
	// machine is the same for processes that can see each other.
	machine string
	pid     int
}

func thisProcess() owner {
	// Whatever cannot be read is left out: a Mac has only the first.
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	pids, _ := os.Readlink("/proc/self/ns/pid")
	sum := sha256.Sum256([]byte(host + string(boot) + pids))
	return owner{machine: fmt.Sprintf("%x", sum[:8]), pid: os.Getpid()}
}

// newLabels returns labels that no other trial has.
func (o owner) newLabels() map[string]string {
	return map[string]string{
		managedByLabel: "podstall",
		trialLabel:     rand.String(12),
		machineLabel:   o.machine,
		processLabel:   strconv.Itoa(o.pid),
	}
}

// abandoned reports whether no run can still be using a namespace.
func (o owner) abandoned(ns *corev1.Namespace, now time.Time) bool {
	if ns.Labels[machineLabel] != o.machine {
		return ns.DeletionTimestamp != nil || now.Sub(ns.CreationTimestamp.Time) > abandonedAfter
	}
	pid, err := strconv.Atoi(ns.Labels[processLabel])
	return err == nil && pid > 0 && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

// leftovers splits podstall's namespaces into those of dead runs and the rest.
func (p *Provider) leftovers(ctx context.Context) (abandoned, inUse []corev1.Namespace, err error) {
	all, err := p.namespaces(ctx, managedByLabel+"=podstall,"+trialLabel)
	if err != nil {
		return nil, nil, p.unreachable(err)
	}
	for _, ns := range all {
		if p.owner.abandoned(&ns, time.Now()) {
			abandoned = append(abandoned, ns)
		} else {
			inUse = append(inUse, ns)
		}
	}
	return abandoned, inUse, nil
}

// Clean removes the namespaces of runs that were killed, and returns their names.
func (p *Provider) Clean(ctx context.Context) (removed []string, err error) {
	if _, err := p.checkPermissions(ctx, cleanupNeeds); err != nil {
		return nil, err
	}
	abandoned, inUse, err := p.leftovers(ctx)
	if err != nil {
		return nil, err
	}
	if names := strings.Join(namesOf(inUse), " "); names != "" {
		p.options.Note("keeping namespaces whose run may still be active; if it is not, " +
			"run `kubectl delete --wait=false namespace " + names + "` and clean again")
	}
	if err := p.remove(ctx, abandoned); err != nil {
		return nil, err
	}
	for _, name := range namesOf(abandoned) {
		removed = append(removed, "namespace "+name)
	}
	return removed, nil
}
