package diagnose

import (
	"embed"
	"io/fs"
	"os"
	"sync"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
)

// The rules that the facts or several analyzers name.
const (
	throttling    = "kubelet-api-throttling"
	missingObject = "missing-object"
	staleNotFound = "stale-not-found"
	nodeDenial    = "node-authorizer-denial"
	slowPull      = "image-pull-slow"
	gateShut      = "readiness-gate-shut"
	cacheTimeout  = "cache-timeout"
	unknown       = "unknown"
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
