// Package starters holds a scenario for each cause that a local cluster can provoke.
package starters

import "embed"

// Files are named CAUSE.yaml. docs/reference/rules.md describes them.
//
//go:embed *.yaml
var Files embed.FS
