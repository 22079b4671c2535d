package scenarios

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios/internal/document"
)

// An Injection is a fault in a service that the kubelet, containerd or the API server
// calls, or in the connection to it. It says where the fault applies, what it does and when.
type Injection struct {
	Target Target `json:"target" class:"plain"`
	// Match narrows the fault to some of the target's calls.
	Match Match `json:"match,omitzero"`
	// Delay is added to each call.
	Delay Duration `json:"delay,omitempty" class:"plain"`
	// Error fails each call, after any delay.
	Error Refusal `json:"error,omitempty" class:"text"`
	// Mute keeps each call open, and delivers nothing.
	Mute bool `json:"mute,omitempty" class:"plain"`
	// Bandwidth is the bytes a second that the matching pulls share.
	Bandwidth Size `json:"bandwidth,omitempty" class:"plain"`
	// At is when the fault begins, from the launch or from When.
	At Duration `json:"at,omitempty" class:"plain"`
	// When names an event that must come first.
	When *Event `json:"when,omitempty"`
	// For is how long it lasts; 0 is until the end.
	For Duration `json:"for,omitempty" class:"plain"`
	// Share is the fraction of the calls that the fault applies to, picked by the seed; 0 is all.
	Share float64 `json:"share,omitempty" class:"plain,positive"`
	// Avoidable accepts a trial in which the fault applied to no call, as in a control variant.
	Avoidable bool `json:"avoidable,omitempty" class:"plain"`
}

// HasEffect reports whether the fault does anything to a call.
func (f Injection) HasEffect() bool { return f.Delay > 0 || f.Error != "" || f.Mute || f.Bandwidth > 0 }

// A Match picks calls. A field that is left out matches all calls. The exception is the
// call of a registry, CSI driver or network plugin: by default it is the one that starts a pod.
type Match struct {
	// Client is who calls the API server: kubelet, operator, scheduler or controller-manager.
	Client string `json:"client,omitempty" class:"plain"`
	// Verb is a request's verb, such as list or watch.
	Verb string `json:"verb,omitempty" class:"plain"`
	// Resource is what it asks for, such as secrets or pods/status.
	Resource string `json:"resource,omitempty" class:"text"`
	// Server is an API server, counted from 1.
	Server int `json:"server,omitempty" class:"plain,positive"`
	// Call is a call of the target's own protocol, such as NodePublishVolume.
	Call string `json:"call,omitempty" class:"plain"`
	// Batch picks the calls about that batch's pods and objects.
	Batch string `json:"batch,omitempty" class:"batch"`
}

// A Refusal is an HTTP status such as 429, or the text of an error.
type Refusal string

// Status returns the HTTP status, if r is one.
func (r Refusal) Status() (int, bool) {
	status, err := strconv.Atoi(string(r))
	return status, err == nil
}

// A Target is where a fault is injected.
type Target string

// The targets.
const (
	TargetAPI      Target = "api"
	TargetEtcd     Target = "etcd"
	TargetRegistry Target = "registry"
	TargetCSI      Target = "csi"
	TargetCNI      Target = "cni"
	TargetWebhook  Target = "webhook"
	TargetRuntime  Target = "runtime"
)

// faultKinds is the table of faults. Every fault also takes target, at, when, for and avoidable.
func faultKinds() kinds[Injection] {
	const effects = " match.batch delay error share"
	return kinds[Injection]{
		{name: string(TargetAPI), takes: "match.client match.verb match.resource match.server mute" + effects,
			meaning: "the connections from clients to the API server", check: checkRequest},
		{name: string(TargetEtcd), takes: "match.server match.verb match.resource mute delay error share",
			meaning: "the connection from an API server to etcd", check: checkStorage},
		{name: string(TargetRegistry), takes: "match.call bandwidth" + effects, check: checkRegistry,
			meaning: "the registry that serves each batch's `image`"},
		{name: string(TargetCSI), takes: "match.call" + effects, check: checkCSI,
			meaning: "the CSI driver behind `driver: csi` and `mount: csi`"},
		{name: string(TargetCNI), takes: "match.call" + effects, check: checkCall("ADD DEL"),
			meaning: "a network plugin, chained before the real one"},
		{name: string(TargetWebhook), takes: effects,
			meaning: "an admission webhook for the trial's pods"},
		{name: string(TargetRuntime), takes: "match.call" + effects, check: checkCall(runtimeCalls),
			meaning: "a proxy between the kubelet and containerd"},
	}
}

const (
	apiClients   = "kubelet operator scheduler controller-manager"
	apiVerbs     = "get list watch create update patch delete"
	apiResources = `configmaps cronjobs csidrivers csinodes deployments endpoints events jobs leases namespaces nodes
		nodes/status persistentvolumeclaims persistentvolumes pods pods/binding pods/status replicasets runtimeclasses
		secrets serviceaccounts serviceaccounts/token services statefulsets storageclasses volumeattachments`
	csiCalls = `Register ControllerPublishVolume ControllerUnpublishVolume
		NodeStageVolume NodeUnstageVolume NodePublishVolume NodeUnpublishVolume`
	runtimeCalls = `RunPodSandbox StopPodSandbox RemovePodSandbox PodSandboxStatus ListPodSandbox CreateContainer
		StartContainer StopContainer RemoveContainer ListContainers ContainerStatus Status Version ExecSync
		PullImage ImageStatus ListImages`
	// match.batch does not work with nodeWideCalls, and works only with batchResources.
	nodeWideCalls  = "Register ListPodSandbox ListContainers Status Version ListImages"
	batchResources = "pods secrets configmaps persistentvolumeclaims persistentvolumes"
)

// Choices lists the allowed values.
func (Target) Choices() []string { return faultKinds().names() }

// defaultCall is the call that a fault applies to if it names none. Each pod makes
// this call once, so that a delay of 12 s makes a pod 12 s late.
func (f Injection) defaultCall() string {
	if f.Target == TargetRegistry && f.Bandwidth > 0 {
		return "blob"
	}
	return map[Target]string{TargetRegistry: "manifest", TargetCSI: "NodePublishVolume", TargetCNI: "ADD"}[f.Target]
}

// validateFault allows a fault with no effect, because it is the control for a fault with one.
func (s *Scenario) validateFault(at place, f Injection) {
	row := faultKinds().validateFields(at, "target", string(f.Target), f, "at when for avoidable")
	if at.failed() {
		return
	}
	s.validateEvent(at.child("when"), f.When)
	s.validateMatchedBatch(at.child("match.batch"), f.Match)
	at.child("delay").wait(f.Delay, maxRunWait)
	at.child("at").wait(f.At, maxRunWait)
	at.child("for").wait(f.For, maxRunWait)
	s.Cluster.validateServer(at.child("match.server"), f.Match.Server)
	at.child("share").refuseIf(!(f.Share >= 0 && f.Share <= 1), "must be from 0 to 1; 0.5 is half of the calls")
	at.child("bandwidth").refuseIf(f.Bandwidth < 0, "must not be negative")
	at.child("mute").refuseIf(f.Mute && (f.Delay != 0 || f.Error != ""),
		"a muted call gets no answer; remove delay and error, or remove mute")
	status, isStatus := f.Error.Status()
	at.child("error").refuseIf(isStatus && (status < http.StatusBadRequest || status > 599),
		"must be an HTTP status from 400 to 599, or the text of an error")
	at.child("error").refuseIf(len(f.Error) > maxErrorLength || !document.IsOneLine(string(f.Error)),
		"must be one line of at most %d characters", maxErrorLength)
	if row.check != nil {
		row.check(s, at.enter(at.path), f)
	}
}

// OfBatches reports whether the match names no resource, or one that can belong to a batch.
func (m Match) OfBatches() bool {
	resource, _, _ := strings.Cut(m.Resource, "/")
	return resource == "" || slices.Contains(strings.Fields(batchResources), resource)
}

func (s *Scenario) validateMatchedBatch(at place, m Match) {
	if b := s.referredBatch(at, m.Batch); b != nil {
		at.refuseIf(b.Selector != "", "this batch has a selector, so its pods' names are not known; remove match.batch")
		at.refuseIf(slices.Contains(strings.Fields(nodeWideCalls), m.Call),
			"%s is about the whole node and no single pod; remove match.batch", m.Call)
		at.refuseIf(!m.OfBatches(), "a batch has no %s, only %s", m.Resource, words.And(strings.Fields(batchResources)))
	}
}

func checkRequest(s *Scenario, at place, f Injection) {
	at.child("match.client").among(f.Match.Client, strings.Fields(apiClients))
	at.child("match.verb").among(f.Match.Verb, strings.Fields(apiVerbs))
	// Manifests may install an operator, and define resources of their own.
	if len(s.Manifests) == 0 {
		at.child("match.client").refuseIf(f.Match.Client == "operator" && s.Operator == nil,
			"the scenario has no operator; add `operator`, or choose another client")
		at.child("match.resource").among(f.Match.Resource, strings.Fields(apiResources))
	}
}

// checkStorage allows less than checkRequest: an etcd call does not show the kind of write, or a subresource.
func checkStorage(s *Scenario, at place, f Injection) {
	at.child("match.verb").among(f.Match.Verb, strings.Fields("get list watch update"))
	at.child("match.resource").refuseIf(strings.Contains(f.Match.Resource, "/"),
		"etcd holds whole objects, so name the resource without its subresource")
	if !at.failed() {
		checkRequest(s, at, f)
	}
}

func checkCall(calls string) func(*Scenario, place, Injection) {
	return func(_ *Scenario, at place, f Injection) {
		at.child("match.call").among(f.Match.Call, strings.Fields(calls))
	}
}

func checkRegistry(s *Scenario, at place, f Injection) {
	checkCall("manifest blob")(s, at, f)
	at.child("target").refuseIf(!slices.ContainsFunc(s.Batches, func(b Batch) bool { return b.Image != nil }),
		"no pod pulls from the registry; give a batch an image, such as image: {size: 20Mi}")
}

func checkCSI(s *Scenario, at place, f Injection) {
	checkCall(csiCalls)(s, at, f)
	at.child("target").refuseIf(!slices.ContainsFunc(s.Batches, func(b Batch) bool { return b.UsesCSI() }),
		"no pod uses the driver; give a batch pvcs with driver: csi, or secrets with mount: csi")
}
