package mysql

import (
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/scenarios"
)

// groups is what the databases themselves remember: which pod first joined
// under each ordinal, and each server's state.
type groups struct {
	mu      sync.Mutex
	members map[database]map[int]types.UID
	servers map[types.UID]server
}

type server struct {
	pod   *corev1.Pod
	state scenarios.MemberState
}

func newGroups() *groups {
	return &groups{members: map[database]map[int]types.UID{}, servers: map[types.UID]server{}}
}

func (g *groups) setState(pod *corev1.Pod, state scenarios.MemberState) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.servers[pod.UID] = server{pod.DeepCopy(), state}
}

func (g *groups) state(pod *corev1.Pod) scenarios.MemberState {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.servers[pod.UID].state
}

func (g *groups) view() map[types.UID]server {
	g.mu.Lock()
	defer g.mu.Unlock()
	return maps.Clone(g.servers)
}

func (g *groups) add(pod *corev1.Pod) {
	g.mu.Lock()
	defer g.mu.Unlock()
	db := databaseOf(pod)
	if g.members[db] == nil {
		g.members[db] = map[int]types.UID{}
	}
	if _, known := g.members[db][ordinal(pod)]; !known {
		g.members[db][ordinal(pod)] = pod.UID
	}
}

func (g *groups) exists(db database) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.members[db]) > 0
}

func (g *groups) firstMember(db database, ordinal int) (types.UID, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	uid, known := g.members[db][ordinal]
	return uid, known
}
