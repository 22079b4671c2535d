package mysql

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/scenarios"
)

// monitor is the one thread that follows every database, and opens the ready gate of
// each ONLINE member. It takes no lock, so a hung holder cannot keep such a pod unready.
func (h *handlers) monitor(ctx context.Context) {
	done := map[types.UID]bool{}
	for retry.Sleep(ctx, h.pace.of(time.Second)) == nil {
		for uid, s := range h.groups.view() {
			if done[uid] || s.state != scenarios.MemberOnline {
				continue
			}
			pods := h.pods.Pods(s.pod.Namespace)
			// A needless patch would wake on_pod_event, which needs the lock.
			now, err := pods.Get(ctx, s.pod.Name, metav1.GetOptions{})
			if err == nil && now.UID == uid && !isTrue(now, scenarios.GateReady) {
				err = announce(ctx, pods, now)
			}
			done[uid] = err == nil || apierrors.IsNotFound(err)
		}
	}
}
