// Package local runs real clusters as plain processes, with no container engine
// and no registry. The control plane and every node is a machine: a set of
// namespaces in a capped cgroup, joined to the others by a private network that
// leads nowhere else.
package local
