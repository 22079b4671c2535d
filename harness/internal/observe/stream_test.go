package observe

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

// A script stands in for a server at version 10, to give a break an exact length.
type script struct {
	typedcorev1.PodInterface
	watches func() watch.Interface
	resumed []string
}

func (s *script) List(context.Context, metav1.ListOptions) (*corev1.PodList, error) {
	return &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "10"}}, nil
}

func (s *script) Watch(_ context.Context, o metav1.ListOptions) (watch.Interface, error) {
	s.resumed = append(s.resumed, o.ResourceVersion)
	return s.watches(), nil
}

func version(v string) change { return func(p *corev1.Pod) { p.ResourceVersion = v } }

func TestUpdateAfterABreak(t *testing.T) {
	for name, test := range map[string]struct {
		// silent is how long the first watch says nothing before it closes.
		silent time.Duration
		news   *corev1.Pod
		late   bool
	}{
		"a short break":                {tolerance / 2, podWith("1", ready, version("9")), false},
		"a connection that died first": {time.Minute, podWith("1", ready, version("9")), true},
		"held-up news that is no time": {time.Minute, podWith("1", version("9")), false},
		"news from after the break":    {time.Minute, podWith("1", ready, version("11")), false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				first, second := watch.NewRaceFreeFake(), watch.NewRaceFreeFake()
				first.Add(podWith("1", version("8")))
				second.Modify(test.news)
				time.AfterFunc(test.silent, first.Stop)
				time.AfterFunc(time.Hour, func() { cancel(); second.Stop() })

				server := &script{watches: func() watch.Interface { return second }}
				err := (&stream{outages: new(Outages), api: server, pods: batchOf(1, false)}).follow(ctx, first)
				if errors.As(err, new(lateError)) != test.late || len(server.resumed) != 1 || server.resumed[0] != "8" {
					t.Errorf("got %v after resuming from %q; want late %t, from 8", err, server.resumed, test.late)
				}
			})
		})
	}
}

func TestWatchThatKeepsClosingIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &stream{outages: new(Outages), api: &script{watches: watch.NewEmptyWatch}, pods: batchOf(1, false), heard: time.Now()}
		if err := s.follow(t.Context(), watch.NewEmptyWatch()); !strings.Contains(err.Error(), "kept closing") {
			t.Errorf("got %v", err)
		}
	})
}
