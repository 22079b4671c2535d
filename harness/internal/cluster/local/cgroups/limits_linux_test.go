package cgroups

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestTheTightestLimitsCount(t *testing.T) {
	none := math.Inf(1)
	v1 := map[string]string{"cpu": "cpu/job/step", "cpuacct": "cpuacct/job/step", "memory": "memory/job"}
	for name, c := range map[string]struct {
		folders, files map[string]string
		want           Limits
	}{
		"v2 without limits": {map[string]string{"": "v2/job"}, map[string]string{
			"v2/job/cpu.max": "max 100000", "v2/job/memory.max": "max", "v2/job/memory.current": "5",
		}, Limits{none, 0, none, none}},
		"v2 in a container": {map[string]string{"": "v2/podstall"}, map[string]string{
			"v2/cpu.max": "150000 100000", "v2/cpu.stat": "usage_usec 7000000\nuser_usec 1",
			"v2/memory.max": "1000", "v2/memory.current": "900", "v2/memory.stat": "anon 600\nactive_file 100\ninactive_file 200",
			"v2/podstall/cpu.max": "400000 100000", "v2/podstall/cpu.stat": "usage_usec 1",
			"v2/podstall/memory.max": "max", "v2/podstall/memory.high": "800", "v2/podstall/memory.current": "10",
		}, Limits{1.5, 7 * time.Second, 800, 400}},
		"v1 without limits": {v1, map[string]string{
			"cpu/job/cpu.cfs_quota_us": "-1", "cpu/job/cpu.cfs_period_us": "100000",
			"memory/job/memory.limit_in_bytes": "9223372036854771712",
		}, Limits{none, 0, none, none}},
		"v1 below a limited group": {v1, map[string]string{
			"cpu/job/cpu.cfs_quota_us": "25000", "cpu/job/cpu.cfs_period_us": "50000", "cpuacct/job/cpuacct.usage": "3000000000",
			"memory/memory.limit_in_bytes": "1000", "memory/memory.usage_in_bytes": "700",
			"memory/memory.stat": "inactive_file 1\ntotal_inactive_file 200",
		}, Limits{0.5, 3 * time.Second, 1000, 500}},
	} {
		root := t.TempDir()
		for file, text := range c.files {
			file = filepath.Join(root, file)
			if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text+"\n"), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		var g Group
		for controller, path := range c.folders {
			f := Folder{MountPoint: filepath.Join(root, "v2"), Path: filepath.Join(root, path)}
			if controller != "" {
				f.MountPoint, f.Controllers = filepath.Join(root, controller), []string{controller}
			}
			g = append(g, f)
		}
		if got := g.limits(); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
