package scenarios

import (
	"cmp"
	"time"
)

// The defaults.
const (
	defaultKubernetes Version = "1.34.3"
	defaultTrials             = 6
	defaultTimeout            = Duration(10 * time.Minute)
)

func (s *Scenario) setDefaults() {
	s.setRunDefaults()
	s.Cluster.Kubernetes = cmp.Or(s.Cluster.Kubernetes, defaultKubernetes)
	s.Cluster.Nodes = cmp.Or(s.Cluster.Nodes, 1)
	if y := s.Symptom; y != nil && y.countsPods() {
		y.Pods = cmp.Or(y.Pods, 1)
	}
	s.setBatchDefaults()
	if s.Operator != nil {
		s.Operator.SetDefaults()
	}
	for i, f := range s.Faults {
		s.Faults[i].Match.Call = cmp.Or(f.Match.Call, f.usualCall())
	}
}

// setRunDefaults sets the defaults that depend on no other field.
func (s *Scenario) setRunDefaults() {
	s.Trials = cmp.Or(s.Trials, defaultTrials)
	s.Timeout = cmp.Or(s.Timeout, defaultTimeout)
	if s.Gate != nil {
		*s.Gate = s.Gate.WithDefaults()
	}
	for i, g := range s.Gates {
		s.Gates[i] = g.WithDefaults()
	}
}
