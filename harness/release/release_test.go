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

func TestOneEtcdAndRuncServeEveryRelease(t *testing.T) {
	// kubeadm 1.35 to 1.37 needs this etcd, and containerd 2.3.4 recommends this runc.
	for got, least := range map[string]string{DefaultEtcd[0]: "3.5.24", DefaultRunc[0]: "1.4.3"} {
		if version.MustParseGeneric(got).LessThan(version.MustParseGeneric(least)) {
			t.Errorf("the default is %s, want %s or later", got, least)
		}
	}
}

func TestWhatEndedIn2026(t *testing.T) {
	kubernetes, day := "1.34.3", time.Date(2026, 11, 7, 0, 0, 0, 0, time.UTC)
	if !Kubernetes.Ended(kubernetes, day) || !Containerd.Ended("2.2.10", day) || Containerd.Ended("2.4.0", day) {
		t.Errorf("on %v, %s and containerd 2.2 have ended, and containerd 2.4 has not", day, kubernetes)
	}
}

func TestBackportsBoundTheKnownBugs(t *testing.T) {
	for _, c := range []struct{ issue, affected, unaffected string }{
		{"115459", "1.27.16", "1.28.0"},
		{"123968", "1.23.14", "1.23.15"},
		{"123968", "1.24.3", "1.24.4"},
		{"120126", "1.22.9", "1.22.8"},
		{"105642", "1.24.13", "1.24.14"},
	} {
		bug, _ := BugAt("https://github.com/kubernetes/kubernetes/issues/" + c.issue)
		if !bug.Releases.Include(c.affected) || bug.Releases.Include(c.unaffected) {
			t.Errorf("%+v: the releases are %v", c, bug.Releases)
		}
	}
}
