package read

import (
	"cmp"
	"math"
	"strings"
)

// A Runtime follows pods through the logs of containerd. The zero value is empty.
type Runtime struct {
	// Pods holds each pod's calls, by UID.
	Pods map[string]*Calls
	// Pulls are in the order in which they began. They do not name their pods.
	Pulls []*Pull
	// These are by the runtime's IDs.
	sandboxes  map[string]*Calls
	containers map[string]*Container
	// pulling holds the pulls that have not ended, by image.
	pulling map[string][]*Pull
}

// Calls are when the runtime was asked for a pod, in Unix seconds; zero is not seen.
type Calls struct {
	// Asked is the first request for a sandbox, and Made the first success.
	Asked, Made float64
	// Tries counts the requests for a sandbox.
	Tries int
	// Containers are in the order in which they were first asked for.
	Containers []*Container
}

// A Container is when one was first asked for, and when it first started.
type Container struct{ Asked, Started float64 }

// A Pull is one call of PullImage. To is zero if it was not seen to end.
type Pull struct {
	Image    string
	From, To float64
	Failed   bool
}

// Add takes a line of the log.
func (r *Runtime) Add(line string) {
	head, message, _ := strings.Cut(line, ` msg="`)
	call, _, _ := strings.Cut(message, " ")
	at := isoTime(head)
	if math.IsNaN(at) {
		return
	}
	if r.Pods == nil {
		r.Pods, r.sandboxes = map[string]*Calls{}, map[string]*Calls{}
		r.containers, r.pulling = map[string]*Container{}, map[string][]*Pull{}
	}
	failed := strings.Contains(head, "level=error")
	switch call {
	case "PullImage":
		image := strings.Clone(wordAfter(message, " "))
		if open := r.pulling[image]; !failed && !strings.Contains(message, " returns ") {
			pull := &Pull{Image: image, From: at}
			r.Pulls, r.pulling[image] = append(r.Pulls, pull), append(open, pull)
		} else if len(open) > 0 {
			open[0].To, open[0].Failed, r.pulling[image] = at, failed, open[1:]
		}
	case "CreateContainer":
		// A restart is another attempt, and no part of the pod's start.
		pod := r.sandboxes[wordAfter(message, "within sandbox ")]
		if pod == nil || failed || number(field(strings.ToLower(message), "attempt")) > 0 {
			return
		}
		if id := wordAfter(message, "returns container id "); id == "" {
			pod.Containers = append(pod.Containers, &Container{Asked: at})
		} else if n := len(pod.Containers); n > 0 {
			// The kubelet makes a pod's containers one at a time.
			r.containers[strings.Clone(id)] = pod.Containers[n-1]
		}
	case "StartContainer":
		c := r.containers[wordAfter(message, " for ")]
		if c != nil && strings.Contains(message, "returns successfully") {
			c.Started = at
		}
	case "RunPodSandbox", "RunPodsandbox":
		uid := cmp.Or(wordAfter(message, "Uid:"), wordAfter(message, "uid:"))
		if r.Pods[uid] == nil {
			r.Pods[strings.Clone(uid)] = &Calls{Asked: at}
		}
		switch pod, id := r.Pods[uid], wordAfter(message, "returns sandbox id "); {
		case pod.Made != 0 || failed:
		case id != "":
			pod.Made, r.sandboxes[strings.Clone(id)] = at, pod
		default:
			pod.Tries++
		}
	}
}
