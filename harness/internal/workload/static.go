package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/results"
)

// placeStatic puts a static pod's file on its node.
func (w *Workload) placeStatic(pod *corev1.Pod) error {
	file, err := w.staticFile(pod.Spec.NodeName, pod.Namespace, pod.Name)
	data, encodeErr := json.Marshal(pod)
	if err := cmp.Or(err, encodeErr); err != nil {
		return err
	}
	// The kubelet ignores a hidden file, so it never reads half of one.
	hidden := filepath.Join(filepath.Dir(file), "."+filepath.Base(file))
	return errors.Join(os.WriteFile(hidden, data, 0o600), os.Rename(hidden, file))
}

// RemoveStatic removes the file of the static pod that a mirror pod stands for, if it is still there.
func (w *Workload) RemoveStatic(mirror results.Pod) error {
	file, err := w.staticFile(mirror.Node, mirror.Namespace, strings.TrimSuffix(mirror.Name, "-"+mirror.Node))
	if err != nil {
		return err
	}
	if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (w *Workload) staticFile(node, namespace, name string) (string, error) {
	i := slices.IndexFunc(w.access.Nodes, func(n cluster.Node) bool { return n.Name == node && n.StaticPodDir != "" })
	if i < 0 {
		return "", cluster.Refuse("pod %s: the cluster has no node %q that takes static pods", name, node)
	}
	return filepath.Join(w.access.Nodes[i].StaticPodDir, namespace+"."+name+".json"), nil
}
