package evidence

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podstall/podstall/harness/podstate"
	"github.com/podstall/podstall/harness/results"
)

// podPage is small, as a pod with hundreds of volumes is large.
const podPage = 100

// eachPod visits the pods of a namespace, or of all if that is empty.
func (r *reader) eachPod(ctx context.Context, namespace, fieldSelector string, visit func(*corev1.Pod)) error {
	options := metav1.ListOptions{FieldSelector: fieldSelector, Limit: podPage}
	for {
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		page, err := r.client.CoreV1().Pods(namespace).List(ctx, options)
		cancel()
		if err != nil {
			return err
		}
		for i := range page.Items {
			visit(&page.Items[i])
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return nil
		}
	}
}

// A survey is what one pass over some namespaces' pods found.
type survey struct {
	at      time.Time
	waiting []results.WaitingPod
	nodes   map[string]*podstate.Census
}

func (r *reader) survey(ctx context.Context, namespaces ...string) (survey, error) {
	s := survey{at: time.Now().UTC(), nodes: map[string]*podstate.Census{}}
	for _, namespace := range namespaces {
		err := r.eachPod(ctx, namespace, "", func(pod *corev1.Pod) {
			if w, ok := podstate.Waiting(pod, s.at); ok {
				s.waiting = append(s.waiting, w)
			}
			if s.nodes[pod.Spec.NodeName] == nil {
				s.nodes[pod.Spec.NodeName] = new(podstate.Census)
			}
			s.nodes[pod.Spec.NodeName].Add(pod)
		})
		if err != nil {
			return survey{}, err
		}
	}
	return s, nil
}
