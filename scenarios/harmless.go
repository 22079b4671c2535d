package scenarios

import "k8s.io/apimachinery/pkg/util/validation/field"

// A rule calls refuse with each part of a JSON value that it does not allow.
type rule func(value any, at *field.Path, refuse func(*field.Path, any))

func nothing(value any, at *field.Path, refuse func(*field.Path, any)) { refuse(at, value) }

func harmlessFeatureGates() rule     { return nothing }
func harmlessKubeletConfig() rule    { return nothing }
func harmlessKubeletFlags() rule     { return nothing }
func harmlessAPIServerFlags() rule   { return nothing }
func harmlessContainerdConfig() rule { return nothing }
func harmlessPodTemplate() rule      { return nothing }
