// Package diagnose answers "where do I look?". It names the component and the
// cause of slow or stuck pods, from a stored trial, a look at a live namespace,
// or files as people paste them.
//
// All three are first reduced to the same facts, and one set of rules judges
// those. The rules never see a scenario or its injected fault.
package diagnose

// A Cause is the stable name of a reason why pods wait.
type Cause string

// The causes. Unknown is for evidence that fits none of them, or several.
const (
	KubeletAPIThrottling Cause = "kubelet-api-throttling"
	SecretCacheRelist    Cause = "secret-cache-relist"
	PVCLookupQueue       Cause = "pvc-lookup-queue"
	KubeletCPUBound      Cause = "kubelet-cpu-bound"
	MissingObject        Cause = "missing-object"
	NodeAuthorizerDenial Cause = "node-authorizer-denial"
	APIServerSlow        Cause = "apiserver-slow"
	Unschedulable        Cause = "unschedulable"
	ImagePull            Cause = "image-pull"
	SandboxFailure       Cause = "sandbox-failure"
	OperatorLockHeld     Cause = "operator-lock-held"
	OperatorLockLeaked   Cause = "operator-lock-leaked"
	OperatorPoolStarved  Cause = "operator-pool-starved"
	OperatorSilent       Cause = "operator-silent"
	Unknown              Cause = "unknown"
)

// A Diagnosis holds findings, strongest first, and none when all is well.
type Diagnosis struct {
	Findings []Finding `json:"findings"`
	// Notes say what could not be read, and what was seen but is no cause.
	Notes []string `json:"notes,omitempty"`
}

// A Finding is one cause and the case for it. Its strings hold names and
// messages from the cluster, so whoever prints them must escape them.
type Finding struct {
	Cause Cause `json:"cause"`
	// Component is where to look. It is empty if the evidence does not say.
	Component string `json:"component,omitempty"`
	// Node is set when the cause lies on one node, and its name is known.
	Node string `json:"node,omitempty"`
	// Variant and Rounds are set by Run, and list the trials that show the cause.
	Variant string `json:"variant,omitempty"`
	Rounds  []int  `json:"rounds,omitempty"`
	// Summary is one plain sentence.
	Summary string `json:"summary"`
	// Estimate marks a finding that was calculated, as nothing could be measured.
	Estimate bool `json:"estimate,omitempty"`
	// Evidence holds the figures, a sentence each, and Lines quotes logs and events.
	Evidence []string    `json:"evidence"`
	Lines    []string    `json:"lines,omitempty"`
	RuledOut []Exclusion `json:"ruledOut,omitempty"`
	Remedies []Remedy    `json:"remedies,omitempty"`
	// Check is a shell command with which to see the same by hand.
	Check string `json:"check,omitempty"`
	// Next says what to collect in order to learn more.
	Next []string `json:"next,omitempty"`
	// Names are the pods, namespaces and other objects that the finding mentions.
	Names []string `json:"names,omitempty"`
}

// An Exclusion is a cause that the evidence contradicts.
type Exclusion struct {
	Cause Cause  `json:"cause"`
	Why   string `json:"why"`
}

// A Remedy is something to do, and where its help ends.
type Remedy struct {
	Do    string `json:"do"`
	Limit string `json:"limit"`
}
