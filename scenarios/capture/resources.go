package capture

import (
	"fmt"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podstall/podstall/scenarios/manifests"
)

// fitResources makes the pods fit one small machine, which all test nodes share.
func fitResources(batches []*batch, n *notes) {
	fit(batches, corev1.ResourceCPU, "1", "100m", "1m", n)
	fit(batches, corev1.ResourceMemory, "2Gi", "64Mi", "1Mi", n)
	fit(batches, corev1.ResourceEphemeralStorage, "1Gi", "64Mi", "1Mi", n)
}

// fit divides all requests by one number, so that they add up to at most room. It rounds them to whole
// units. It raises limits to leastLimit, because with less, a container or a probe starts too slowly.
func fit(batches []*batch, name corev1.ResourceName, room, leastLimit, unit string, n *notes) {
	most, least, step := resource.MustParse(room), resource.MustParse(leastLimit), resource.MustParse(unit)
	var all []corev1.ResourceRequirements
	var total float64
	for _, b := range batches {
		for _, c := range manifests.Containers(&b.shape.Spec) {
			r := &c.Resources
			if limit := r.Limits[name]; limit.Sign() > 0 {
				// A request defaults to the limit, and the two stay equal to keep the pod's QoS class.
				request, given := r.Requests[name]
				follows := !given || request.Equal(limit)
				if limit.Cmp(least) < 0 {
					n.count(fmt.Sprintf("%s limits below %s: they are raised to that", name, leastLimit), b.Pods)
					limit, r.Limits[name] = least, least
				}
				if follows {
					set(&r.Requests, name, limit)
				}
			}
			if request := r.Requests[name]; request.Sign() > 0 {
				all, total = append(all, *r), total+request.AsApproximateFloat64()*float64(b.Pods)
			}
		}
	}
	divisor := math.Ceil(total/most.AsApproximateFloat64() - 1e-9)
	if divisor <= 1 {
		return
	}
	n.add(fmt.Sprintf("the full %s requests: each is divided by %.0f, so that they total at most %s",
		name, divisor, room))
	for _, r := range all {
		request, scaled := r.Requests[name], step.DeepCopy()
		scaled.Mul(max(1, int64(request.AsApproximateFloat64()/step.AsApproximateFloat64()/divisor+1e-9)))
		r.Requests[name] = scaled
		if !request.Equal(r.Limits[name]) {
			continue
		}
		if scaled.Cmp(least) >= 0 {
			r.Limits[name] = scaled
		} else {
			n.add(fmt.Sprintf("some %s requests that equal their limits: a Guaranteed pod may be Burstable here", name))
		}
	}
}
