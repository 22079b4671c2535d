package kopf

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
)

// A patch gathers what one cycle changes, as a merge patch.
type patch struct {
	Metadata struct {
		Annotations map[string]*string `json:"annotations,omitzero"`
		Finalizers  []string           `json:"finalizers,omitzero"`
	} `json:"metadata,omitzero"`
	Status struct {
		Kopf *status `json:"kopf"`
	} `json:"status,omitzero"`
}

// empty need not look at the status, which only mirrors annotations.
func (p *patch) empty() bool { return p.Metadata.Annotations == nil && p.Metadata.Finalizers == nil }

// annotate sets an annotation, or removes it if the value is nil.
func (p *patch) annotate(key string, value *string) {
	if p.Metadata.Annotations == nil {
		p.Metadata.Annotations = map[string]*string{}
	}
	p.Metadata.Annotations[key] = value
}

func (p *patch) remove(pod *corev1.Pod, key string) {
	if _, ok := pod.Annotations[key]; ok {
		p.annotate(key, nil)
	}
}

func (p *patch) store(handler string, r progress) error {
	text, err := compactJSON(r)
	p.annotate(annotationPrefix+handler, &text)
	p.Status.Kopf = &status{Progress: map[string]mirror{handler: {progress: r}}}
	return err
}

// touch changes the pod only so that the watch brings it back.
func (p *patch) touch() {
	now := FormatTime(time.Now())
	p.annotate(touchKey, &now)
	p.Status.Kopf = &status{Dummy: now}
}

// apply sends each part of a patch to its own endpoint, and warns if the reply
// lacks the status that was sent. A pod's status keeps no unknown field.
func (o *Operator) apply(ctx context.Context, pod *corev1.Pod, p patch) error {
	reply, err := o.send(ctx, pod, patch{Metadata: p.Metadata})
	if err == nil && p.Status.Kopf != nil {
		if reply, err = o.send(ctx, pod, patch{Status: p.Status}, "status"); err == nil && reply.Status.Kopf == nil {
			const lost = "Patching failed with inconsistencies: (('remove', ('status', 'kopf'), %s, None),)"
			Logger{journal: o.log}.Warningf(lost, p.Status.Kopf)
		}
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// send decodes the reply as a patch, as a Pod would itself drop the fields in question.
func (o *Operator) send(ctx context.Context, pod *corev1.Pod, p patch, subresource ...string) (reply patch, err error) {
	body, err := json.Marshal(p)
	if err != nil {
		return reply, err
	}
	data, err := request(ctx, o.log, objectsLogger, "PATCH "+pod.Name, func() ([]byte, error) {
		result := o.client.RESTClient().Patch(types.MergePatchType).Namespace(pod.Namespace).Resource("pods").
			Name(pod.Name).SubResource(subresource...).Body(body).Do(ctx)
		data, _ := result.Raw() // Error decodes the server's message; Raw does not.
		return data, result.Error()
	})
	if err == nil {
		err = json.Unmarshal(data, &reply)
	}
	return reply, err
}
