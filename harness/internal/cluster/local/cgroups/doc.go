// Package cgroups makes capped control groups below the caller's own, on either
// version of the hierarchy, and removes them again.
package cgroups
