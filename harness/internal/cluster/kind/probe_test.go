package kind

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func statLine(pid int, name, state string, started int) string {
	return fmt.Sprintf("%d (%s) %s 1 7 7 0 -1 4194560 9 9 0 0 100 20 3 4 20 0 12 0 %d 2048000 50 18446744073709551615", pid, name, state, started)
}

func TestParseSample(t *testing.T) {
	s, err := parseSample([]string{
		"90.50 4096",
		statLine(9, "kube-controller", "S", 900),
		statLine(7, "kube-controller", "S", 700),
		"VmHWM: 300",
		statLine(5, "kubelet", "Z", 500),
	})
	if err != nil || s.uptime != 90500*time.Millisecond {
		t.Fatalf("got %+v, %v", s, err)
	}
	want := process{pid: 7, name: "kube-controller", started: 7 * time.Second, cpu: 1270 * time.Millisecond, memory: 50 * 4096}
	want.peakMemory = 300 << 10
	if got, _ := s.oldest(controllerManager); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if _, alive := s.oldest(kubelet); alive {
		t.Error("a zombie counts as alive")
	}
}

// A pod's processes choose their own names.
func TestNoNameShiftsTheFields(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[() Z0-9a]{0,15}`).Draw(t, "name")
		if p, ok := parseStat(statLine(3, name, "R", 42), 4096); !ok || p.name != name || p.started != 42*clockTick {
			t.Fatalf("got %+v, %v", p, ok)
		}
	})
}

func FuzzParseSample(f *testing.F) {
	f.Add("1.5 4096\n" + statLine(1, "a) b", "S", 3))
	f.Fuzz(func(t *testing.T, text string) {
		s, _ := parseSample(strings.Split(text, "\n"))
		for _, p := range s.processes {
			if p.cpu < 0 || p.started < 0 {
				t.Errorf("got %+v", p)
			}
		}
	})
}
