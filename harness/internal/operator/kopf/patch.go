package kopf

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
)

// A patch gathers what one cycle changes, as the two parts of a merge patch.
type patch struct{ metadata, status dict }

func (p *patch) annotate(key string, v value) { p.metadata.set(v, "annotations", key) }

func (p *patch) setFinalizers(finalizers []string) {
	list := []value{}
	for _, f := range finalizers {
		list = append(list, f)
	}
	p.metadata.set(list, "finalizers")
}

func (p *patch) store(handler string, r progress) error {
	text, err := compactJSON(r)
	p.annotate(annotationPrefix+handler, text)
	p.status.set(r.withNulls(), "kopf", "progress", handler)
	return err
}

func (p *patch) purge(pod *corev1.Pod, handler string) { p.remove(pod, annotationPrefix+handler) }

// touch changes the pod only so that the watch brings it back.
func (p *patch) touch(now time.Time) {
	p.annotate(touchKey, FormatTime(now))
	p.status.set(FormatTime(now), "kopf", "dummy")
}

func (p *patch) remove(pod *corev1.Pod, key string) {
	if _, ok := pod.Annotations[key]; ok {
		p.annotate(key, nil)
	}
}

// apply sends each part of a patch to its own endpoint, and warns of whatever
// the replies lack. A pod's status keeps no unknown field, so that is often.
func (o *Operator) apply(ctx context.Context, pod *corev1.Pod, p patch) error {
	var lost []value
	for _, part := range []struct {
		field, subresource string
		body               dict
	}{{"metadata", "", p.metadata}, {"status", "status", p.status}} {
		if len(part.body) == 0 {
			continue
		}
		sent := dict{{part.field, part.body}}
		reply, err := o.send(ctx, pod, part.subresource, sent)
		if apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
		lost = append(lost, inconsistencies(nil, sent, reply)...)
	}
	if len(lost) > 0 {
		Logger{journal: o.log}.Warningf("Patching failed with inconsistencies: %s", repr(tuple(lost)))
	}
	return nil
}

// send returns the reply untyped: decoding it as a Pod would itself drop the
// fields in question.
func (o *Operator) send(ctx context.Context, pod *corev1.Pod, subresource string, document dict) (value, error) {
	body, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	data, err := request(ctx, o.log, objectsLogger, "PATCH "+pod.Name, func() ([]byte, error) {
		result := o.client.RESTClient().Patch(types.MergePatchType).Namespace(pod.Namespace).Resource("pods").
			Name(pod.Name).SubResource(subresource).Body(body).Do(ctx)
		data, _ := result.Raw() // Error decodes the server's message; Raw does not.
		return data, result.Error()
	})
	if err != nil {
		return nil, err
	}
	var reply value
	err = json.Unmarshal(data, &reply)
	return reply, err
}
