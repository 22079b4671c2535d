// Package local runs real clusters as plain processes, with no container engine and no registry.
// The control plane and each node is a machine: a set of namespaces in a cgroup with limits. A
// private network with no route to the outside connects the machines.
package local
