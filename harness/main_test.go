//go:build cluster

package harness

import (
	"testing"

	"github.com/podstall/podstall/harness/internal/clustertest"
)

func TestMain(m *testing.M) { clustertest.Main(m) }
