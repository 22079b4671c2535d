package mysql

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/podstall/podstall/scenarios"
)

const (
	membershipFinalizer = "mysql.oracle.com/membership"
	membershipInfo      = "mysql.oracle.com/membership-info"
)

// managed leaves out the real operator's pods, which have the same label: the
// mock would declare their servers ready.
func managed(pod *corev1.Pod) bool {
	return pod.Labels[scenarios.LabelDatabase] != "" && pod.Labels["app.kubernetes.io/managed-by"] != "mysql-operator"
}

// A database is one cluster of servers.
type database = types.NamespacedName

func databaseOf(pod *corev1.Pod) database {
	return database{Namespace: pod.Namespace, Name: pod.Labels[scenarios.LabelDatabase]}
}

// ordinal is a pod's number in its StatefulSet, or -1.
func ordinal(pod *corev1.Pod) int {
	n, err := strconv.Atoi(pod.Name[strings.LastIndexByte(pod.Name, '-')+1:])
	if err != nil {
		return -1
	}
	return n
}

// A podPatch is a strategic merge patch.
type podPatch struct {
	Metadata metadataPatch    `json:"metadata"`
	Status   corev1.PodStatus `json:"status,omitzero"`
}

type metadataPatch struct {
	// UID keeps a late patch off a newer pod of the same name.
	UID              types.UID         `json:"uid"`
	Annotations      map[string]string `json:"annotations,omitempty"`
	AddFinalizers    []string          `json:"finalizers,omitempty"`
	RemoveFinalizers []string          `json:"$deleteFromPrimitiveList/finalizers,omitempty"`
}

func openGate(ctx context.Context, pods typedcorev1.PodInterface, pod *corev1.Pod, gate corev1.PodConditionType) error {
	now := metav1.Now()
	open := corev1.PodCondition{Type: gate, Status: corev1.ConditionTrue, LastProbeTime: now, LastTransitionTime: now}
	status := corev1.PodStatus{Conditions: []corev1.PodCondition{open}}
	return patchPod(ctx, pods, pod, podPatch{Status: status}, "status")
}

func patchPod(ctx context.Context, pods typedcorev1.PodInterface, pod *corev1.Pod, p podPatch, sub ...string) error {
	p.Metadata.UID = pod.UID
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	_, err = pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, data, metav1.PatchOptions{}, sub...)
	return err
}
