package capture

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"
	kubeletconfig "k8s.io/kubelet/config/v1beta1"
)

const maxListDepth = 8

// A span is like a json.RawMessage, but it points into the decoded text and does not copy it.
type span []byte

func (s *span) UnmarshalJSON(text []byte) error {
	*s = text
	return nil
}

// An envelope is enough of a document to tell what it is.
type envelope struct {
	metav1.TypeMeta
	Items         span                                `json:"items"`
	Objects       span                                `json:"objects"`
	KubeletConfig *kubeletconfig.KubeletConfiguration `json:"kubeletconfig"`
	ServerVersion *version.Info                       `json:"serverVersion"`
}

// readValue reads one JSON value. implied is the type for a list's item that has no apiVersion and kind.
func (in *Input) readValue(value []byte, implied metav1.TypeMeta, depth int) error {
	var e envelope
	switch {
	case depth > maxListDepth:
		return fmt.Errorf("lists are nested deeper than the limit of %d", maxListDepth)
	case len(value) == 0 || string(value) == "null":
		return nil
	case value[0] == '[':
		e = envelope{TypeMeta: metav1.TypeMeta{Kind: "List"}, Items: value}
	case value[0] == '{':
		if err := json.Unmarshal(value, &e); err != nil {
			return err
		}
		e.TypeMeta = cmp.Or(e.TypeMeta, implied)
	}

	group, _, _ := strings.Cut(e.APIVersion, "/")
	switch {
	case strings.HasSuffix(e.Kind, "List") && e.Items != nil:
		return in.readItems(e.Items, itemType(e.TypeMeta), depth)
	case group == "kustomize.config.k8s.io":
		return errors.New("it is a kustomization, which changes the objects beside it; render it first: " +
			"kubectl kustomize FOLDER | podstall capture -")
	case e.Kind == "Template" && e.Objects != nil:
		return errors.New("it is an OpenShift template; render it first: " +
			"oc process --local -f FILE | podstall capture -")
	case e.KubeletConfig != nil:
		in.KubeletConfig = e.KubeletConfig
	case e.ServerVersion != nil:
		in.ServerVersion = e.ServerVersion.GitVersion
	case e.Kind == "":
		in.foreign++
	case isCustom(group):
		set(&in.custom, e.Kind, in.custom[e.Kind]+1)
	default:
		return in.readObject(e.Kind, value)
	}
	return nil
}

func itemType(list metav1.TypeMeta) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: list.APIVersion, Kind: strings.TrimSuffix(list.Kind, "List")}
}

// isCustom reports whether an API group is not one of Kubernetes' own. The suffix is
// not enough: Spark's operator uses sparkoperator.k8s.io.
func isCustom(group string) bool {
	name, _ := strings.CutSuffix(group, ".k8s.io")
	return strings.Contains(group, ".") && !slices.Contains([]string{
		"admissionregistration", "apiextensions", "apiregistration", "certificates", "coordination", "discovery",
		"events", "flowcontrol.apiserver", "networking", "node", "rbac.authorization", "resource",
		"scheduling", "storage",
	}, name)
}

func (in *Input) readItems(list []byte, implied metav1.TypeMeta, depth int) error {
	var items []span
	if err := json.Unmarshal(list, &items); err != nil {
		return err
	}
	for i, item := range items {
		if err := in.readValue(item, implied, depth+1); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return nil
}

// readObject ignores the apiVersion: the fields that matter here are the same
// in the beta versions that old charts use.
func (in *Input) readObject(kind string, value []byte) error {
	kinds := []runtime.Object{
		&corev1.Pod{}, &corev1.ReplicationController{}, &corev1.Node{}, &corev1.ConfigMap{}, &corev1.ServiceAccount{},
		&corev1.PersistentVolume{}, &appsv1.Deployment{}, &appsv1.ReplicaSet{}, &appsv1.DaemonSet{},
		&appsv1.StatefulSet{}, &batchv1.Job{}, &batchv1.CronJob{}, &autoscalingv1.HorizontalPodAutoscaler{},
		&admissionv1.MutatingWebhookConfiguration{}, &admissionv1.ValidatingWebhookConfiguration{},
	}
	for _, object := range kinds {
		if strings.EqualFold(kind, reflect.TypeOf(object).Elem().Name()) {
			if err := json.Unmarshal(value, object); err != nil {
				return fmt.Errorf("not a valid %s: %w", kind, err)
			}
			in.Add(object)
			return nil
		}
	}
	switch strings.ToLower(kind) {
	case "secret":
		return in.readSecret(value)
	case "persistentvolumeclaim", "namespace": // The scenario makes its own.
	default:
		in.otherKinds++
	}
	return nil
}

// readSecret measures values without decoding them. People replace them with invalid
// text before they share a manifest, and no error may quote one.
func (in *Input) readSecret(value []byte) error {
	var secret struct {
		Metadata         struct{ Namespace, Name string }
		Immutable        bool
		Data, StringData map[string]json.RawMessage
	}
	if json.Unmarshal(value, &secret) != nil {
		return errors.New("not a valid Secret: it needs metadata, and data that maps keys to values")
	}
	p := payload{size: size{keys: len(secret.Data) + len(secret.StringData)}, immutable: secret.Immutable}
	for _, encoded := range secret.Data {
		p.bytes += len(bytes.Trim(encoded, `"=`)) * 3 / 4
	}
	for _, quoted := range secret.StringData {
		var text string
		if json.Unmarshal(quoted, &text) != nil {
			text = string(quoted)
		}
		p.bytes += len(text)
	}
	set(&in.payloads, objectKey{kindSecret, secret.Metadata.Namespace, secret.Metadata.Name}, p)
	return nil
}
