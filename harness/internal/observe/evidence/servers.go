package evidence

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// hasOneServer reports whether the cluster is known to have a single API server.
// Otherwise the one that answers has seen only a part of the watches and requests.
func (r *reader) hasOneServer(ctx context.Context) bool {
	count, err := r.countServers(ctx)
	if err == nil && count != 1 {
		err = fmt.Errorf("%d share one address", count)
	}
	if err != nil {
		r.fail("every API server, so their figures are lower bounds", err)
	}
	return err == nil
}

func (r *reader) countServers(ctx context.Context) (count int, _ error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	// From Kubernetes 1.26 each server holds a lease, even behind a load balancer.
	identity := metav1.ListOptions{LabelSelector: "apiserver.kubernetes.io/identity=kube-apiserver"}
	leases, err := r.client.CoordinationV1().Leases(metav1.NamespaceSystem).List(ctx, identity)
	if err != nil {
		return 0, err
	} else if len(leases.Items) > 0 {
		return len(leases.Items), nil
	}
	endpoints, err := r.client.CoreV1().Endpoints(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return 0, err
	}
	for _, subset := range endpoints.Subsets {
		count += len(subset.Addresses)
	}
	return count, nil
}
