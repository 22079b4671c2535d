package diagnose

import (
	"embed"
	"io/fs"
	"os"
	"sync"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
)

// The rules that analyzers name. All others are known only by their files.
const (
	throttling     = "kubelet-api-throttling"
	relist         = "secret-cache-relist"
	claimQueue     = "pvc-lookup-queue"
	cpuBound       = "kubelet-cpu-bound"
	slowServer     = "apiserver-slow"
	missingObject  = "missing-object"
	staleNotFound  = "stale-not-found"
	nodeDenial     = "node-authorizer-denial"
	slowPull       = "image-pull-slow"
	gateShut       = "readiness-gate-shut"
	terminating    = "stuck-terminating"
	lockHeld       = "operator-lock-held"
	lockLeaked     = "operator-lock-leaked"
	poolStarved    = "operator-pool-starved"
	watchSilent    = "operator-silent"
	staleCache     = "secret-cache-stale"
	refetching     = "secret-cache-refetch"
	syncDelay      = "volume-sync-delay"
	readinessReset = "readiness-reset"
	versionAhead   = "resource-version-ahead"
	cacheTimeout   = "cache-timeout"
	unknown        = "unknown"
)

//go:embed rules/*.yaml
var embedded embed.FS

func ownRules() rule.Folder {
	files, _ := fs.Sub(embedded, "rules") // It fails only for a malformed name.
	return rule.Folder{Name: "rules", Files: files}
}

// builtIn returns podstall's own rules.
var builtIn = sync.OnceValue(func() *rule.Set {
	rules, err := rule.Load(ownRules())
	if err != nil {
		panic(err) // They are embedded, and every test reads them.
	}
	return rules
})

// loadRules returns podstall's own rules, and those in a folder if one is named.
func loadRules(dir string) (*rule.Set, error) {
	if dir == "" {
		return builtIn(), nil
	}
	return rule.Load(ownRules(), rule.Folder{Name: dir, Files: os.DirFS(dir)})
}
