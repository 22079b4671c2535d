package scenarios

import "time"

// The limits that package capture must keep to.
const (
	MaxNodes      = 250
	MaxBatches    = 1000
	MaxPrograms   = 20
	MaxObjectSize = 1 << 20
	MaxObjectKeys = 1000
	// Each node that pulls an image holds it twice: as layers, and unpacked.
	MaxImageSize       Size = 1 << 30
	MaxTrialImageBytes Size = 4 << 30
)

// The other limits on a run, a trial, a batch and a container.
const (
	maxRounds     = 1000
	maxGates      = 50
	maxAPIServers = 5
	maxRunWait    = Duration(24 * time.Hour)

	maxSteps        = 1000
	maxRepeats      = 1000
	maxFaults       = 1000
	maxErrorLength  = 500
	maxTrialPods    = 100_000
	maxNamespaces   = 10_000
	maxTrialObjects = 1_000_000
	maxTrialBytes   = 8 << 30
	maxVolumeFiles  = 1_000_000
	// maxTrialLayers limits the registry's memory, and the time to generate the layers.
	maxTrialLayers = 10_000

	// maxBatchName leaves room for a number in the 52 characters of a CronJob's name.
	maxBatchName      = 40
	maxObjectsPerPod  = 5000
	maxObjectGroups   = 200
	maxReadinessGates = 100
	minLaunchRate     = 0.0001
	maxBatchWait      = Duration(7 * 24 * time.Hour)

	// maxImageLayers is fewer than one overlay mount can take.
	maxImageLayers = 64
	maxCrashes     = 20
	maxExitCode    = 255
)
