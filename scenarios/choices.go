package scenarios

import "reflect"

// An enum is a string type with a fixed set of values. The decoder accepts
// them in any letter case, and the JSON Schema lists them.
type enum interface{ Choices() []string }

// Choices lists the allowed values.
func (Kind) Choices() []string {
	return asStrings(KindPod, KindJob, KindCronJob, KindDeployment, KindStatefulSet, KindStaticPod)
}

// Choices lists the allowed values.
func (Sharing) Choices() []string { return asStrings(SharingPod, SharingBatch) }

// Choices lists the allowed values.
func (Mount) Choices() []string {
	return asStrings(MountVolume, MountProjected, MountEnv, MountSubPath, MountCSI)
}

// Choices lists the allowed values.
func (Content) Choices() []string { return asStrings(ContentText, ContentBinary, ContentEmpty) }

// Choices lists the allowed values.
func (Driver) Choices() []string { return asStrings(DriverHostPath, DriverCSI) }

// Choices lists the allowed values.
func (ObjectKind) Choices() []string { return asStrings(Secrets, ConfigMaps, PullSecrets, Claims) }

// Choices lists the allowed values.
func (Probe) Choices() []string { return asStrings(ProbeReadiness, ProbeStartup, ProbeLiveness) }

// Choices lists the allowed values.
func (Expectation) Choices() []string { return asStrings(ExpectReproduced, ExpectAbsent) }

func asStrings[T ~string](values ...T) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	return words
}

// choicesOf returns nil for a type that is not an enum.
func choicesOf(t reflect.Type) []string {
	if e, ok := reflect.Zero(t).Interface().(enum); ok {
		return e.Choices()
	}
	return nil
}
