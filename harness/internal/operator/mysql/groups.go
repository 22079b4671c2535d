package mysql

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// groups is what the databases themselves remember: which pod first joined
// under each ordinal.
type groups struct {
	mu      sync.Mutex
	members map[database]map[int]types.UID
}

func newGroups() *groups { return &groups{members: map[database]map[int]types.UID{}} }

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
