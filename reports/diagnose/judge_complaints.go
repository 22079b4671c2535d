package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// judgeComplaints names the causes that say their own name in an error.
func (q *inquiry) judgeComplaints() {
	for _, c := range []complaint{objectMissing, noNodeFits, pullFailed, sandboxFailed, nodeDenied, serverRefused} {
		// What one node does wrong is a finding for that node.
		groups := map[string][]*trouble{}
		passing := 0
		for _, t := range q.complaints {
			switch {
			case t.complaint != c:
			case !q.matters(t):
				passing += t.count
			case c == sandboxFailed || c == nodeDenied:
				groups[t.node] = append(groups[t.node], t)
			default:
				groups[""] = append(groups[""], t)
			}
		}
		for _, group := range inOrder(groups) {
			q.blame(c, group)
		}
		if len(groups) == 0 && passing > 0 && !q.timed {
			q.note(fmt.Sprintf("%s of %s: too few or too brief to be a cause", some(passing, "message"), c))
		}
	}
}

func (c complaint) String() string {
	return [...]string{
		cacheTimeout: "a cache that timed out", mountTimeout: "volumes that timed out", objectMissing: "an object that was not found",
		nodeDenied: "a denial by the node authorizer", serverRefused: "a request that the API server refused or dropped",
		noNodeFits: "a pod that fitted no node", pullFailed: "a failed pull", sandboxFailed: "a failed sandbox",
	}[c]
}

// podRetry is about how often a kubelet tries again to start a pod.
const podRetry = 15

// matters reports whether a trouble lasted, and for a fair part of some wait.
func (q *inquiry) matters(t *trouble) bool {
	if !q.timed {
		// An error that no healthy start makes needs less time, if the log ends with it.
		n, abnormal := q.nodes[t.node], t.complaint != nodeDenied && t.complaint != serverRefused
		return t.lasting(lastingSeconds) || abnormal && n != nil && n.logged && t.lasting(2*slowAfter) && n.logEnd-t.last < podRetry
	}
	return slices.ContainsFunc(q.victims(t), func(p *pod) bool {
		// The scheduler says so once, and keeps quiet until something changes.
		if t.complaint == noNodeFits && p.forNode >= max(2*slowAfter, material*p.waitIn(toStart)) {
			return true
		}
		ongoing := t.standing || t.open && p.stuckIn(toStart) && t.count >= t.complaint.patience()
		return ongoing || t.count >= lastingCount && t.span() >= max(slowAfter, material*p.waitIn(toStart))
	})
}

// victims returns the waiting pods that a trouble befell. A node that may not
// or cannot reach the API server fails all of its pods, and names few.
func (q *inquiry) victims(t *trouble) []*pod {
	if t.complaint == nodeDenied || t.complaint == serverRefused {
		return q.starting(t.node)
	}
	var pods []*pod
	for name := range t.pods {
		if p := q.pods[name]; p != nil && (p.stuckIn(toStart) || p.waitIn(toStart) >= slowAfter) {
			pods = append(pods, p)
		}
	}
	return pods
}

func (q *inquiry) blame(c complaint, group []*trouble) {
	first := group[0]
	node, longest, count := first.node, 0.0, 0
	var subjects []string
	struck, seen, named := map[*pod]bool{}, map[string]bool{}, map[string]string{}
	for _, t := range group {
		if t.node != node {
			node = ""
		}
		longest, count = max(longest, t.span()), count+t.count
		if !seen[t.subject] {
			seen[t.subject], subjects = true, append(subjects, t.subject)
		}
		maps.Copy(named, t.pods)
		for _, p := range q.victims(t) {
			struck[p] = true
		}
	}
	pods := where(q.waiting, func(p *pod) bool { return struck[p] })
	weight := longest
	for _, p := range pods {
		weight = max(weight, p.waitIn(toStart))
	}

	names := slices.Sorted(maps.Keys(named))
	var d *draft
	find := func(cause Cause, component, node string) (who, arg string) {
		d = q.find(cause, component, node, max(weight, 1))
		if len(names) == 0 {
			return "a pod", unnamedPod
		}
		return d.names(names), d.podArg(named[names[0]], names[0])
	}
	objects := func() string {
		return series(mapped(subjects[:min(len(subjects), namedAtMost)], func(s string) string {
			kind, name, _ := strings.Cut(s, " ")
			return d.name(kind) + " " + d.name(name)
		}), len(subjects))
	}
	switch c {
	case objectMissing:
		who, arg := find(MissingObject, "workload", "")
		d.Summary = fmt.Sprintf("The start of %s waits for something that does not exist: %s.", who, objects())
		d.Check = "kubectl describe pod " + arg
		if kind, name, _ := strings.Cut(first.subject, " "); kind != "key" {
			d.Check = "kubectl get " + kind + " " + d.podArg(named[cmp.Or(names...)], name)
		}
		d.ruleOut(KubeletAPIThrottling, "the lookup was answered, and the answer was that there is no such thing")
	case noNodeFits:
		who, arg := find(Unschedulable, "kube-scheduler", "")
		d.Summary = fmt.Sprintf("The scheduler found no node that fits %s.", who)
		d.Check = "kubectl describe pod " + arg
		d.ruleOut(KubeletAPIThrottling, "no kubelet has a part in the wait for a node")
	case pullFailed:
		who, arg := find(ImagePull, "container runtime", node)
		d.Summary = fmt.Sprintf("The image of %s cannot be pulled.", who)
		d.Check = "kubectl describe pod " + arg
		d.ruleOut(SandboxFailure, "an image is pulled only once the pod has its volumes and its sandbox")
	case sandboxFailed:
		who, arg := find(SandboxFailure, "container runtime", node)
		d.Summary = fmt.Sprintf("The container runtime or its network plugin fails to make a sandbox for %s.", who)
		d.Check = "kubectl describe pod " + arg
		d.ruleOut(MissingObject, "the kubelet asks for a sandbox only once the pod's volumes are mounted")
	case nodeDenied:
		find(NodeAuthorizerDenial, "kube-apiserver", node)
		d.Summary = fmt.Sprintf("The API server's node authorizer keeps refusing the kubelet what its pods need: %s.", objects())
		identity := cmp.Or(d.name(wordAfter(first.line, "between node ")), d.nodeArg())
		if q.timed && d.Node != "" && identity != d.Node {
			d.say("The kubelet of %s authenticates as the node %s.", d.Node, identity)
		}
		d.Check = "kubectl auth can-i get secret/SECRET -n NAMESPACE --as system:node:" + identity + " --as-group system:nodes"
		d.ruleOut(KubeletAPIThrottling, "the requests reached the API server, which answered Forbidden")
	default:
		find(APIServerSlow, "kube-apiserver", node)
		d.Summary = "The API server keeps turning the kubelet's requests away, or lets them time out."
		q.describeServer(d)
	}
	switch {
	case count > 1 && longest > 0:
		d.say("The error was reported at least %s times, and went on for %s.", whole(count), atLeast(longest))
	case first.standing:
		d.say("It is what the pod's status says now.")
	default:
		d.say("Nothing that follows the error shows that the pod got past it.")
	}
	d.explain(toStart, pods)
	for _, t := range group[:min(len(group), namedAtMost)] {
		d.quote(t.line)
	}
	// Its volumes time out as well, which needs no finding of its own.
	for _, name := range names {
		q.pod(name).explained[toStart] = true
	}
}
