package release

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/kind/pkg/apis/config/defaults"

	"github.com/podstall/podstall/scenarios/manifests"
)

func TestEtcdProgressFlag(t *testing.T) {
	for release, experimental := range map[string]bool{"3.5.16": true, "3.6.0": false, "3.7.1": false} {
		if flag := EtcdProgressFlag(release); strings.HasPrefix(flag, "experimental-") != experimental {
			t.Errorf("etcd %s gets --%s", release, flag)
		}
	}
}

func TestEndOfLife(t *testing.T) {
	day := time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC)
	for version, want := range map[string]bool{"1.18.8": true, "1.33.4": true, "1.33.1-eks-1": true, "1.34.3": false, "1.99.0": false, "-": false} {
		if got := Kubernetes.Ended(version, day); got != want {
			t.Errorf("%s: ended is %t", version, got)
		}
	}
	// 1.7 and 2.0 have long-term support, and outlive 2.1.
	if later := day.AddDate(0, 0, 3); Containerd.Ended("1.7.24", later) || Containerd.Ended("2.0.1", later) || Containerd.Ended("2.1.4", day) || !Containerd.Ended("2.1.4", later) {
		t.Error("containerd's releases did not end in their own order")
	}
}

func TestNodeImage(t *testing.T) {
	_, newest, _ := strings.Cut(defaults.Image, ":v")
	if got := stockImages[len(stockImages)-1]; got != newest {
		t.Errorf("the newest image is %s, but kind's default is %s", got, newest)
	}
	if image, _ := NodeImage(version.MustParseGeneric("1.99.4")); image != "kindest/node:v1.99.0" {
		t.Errorf("an unknown release got %s", image)
	}
}

func TestTheStockImageHoldsTheDefaultBusybox(t *testing.T) {
	if !strings.Contains(manifests.Busybox, ":"+DefaultBusybox+"-") {
		t.Errorf("%s does not hold busybox %s", manifests.Busybox, DefaultBusybox)
	}
}
