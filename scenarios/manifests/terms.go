package manifests

import (
	"fmt"

	"github.com/podstall/podstall/scenarios"
)

// This file holds the names on which the generated objects agree with podstall's
// own registry and CSI driver.

// The CSI driver, and the attributes of its volumes.
const (
	CSIDriver = "csi.podstall.invalid"
	// FilesAttribute is how many files a claim's volume holds.
	FilesAttribute = "files"
	// SecretAttribute names the secret that an inline volume shows.
	SecretAttribute = "secret"
)

// The registry's one account guards nothing but noise, and is no secret.
const (
	RegistryUser     = "podstall"
	RegistryPassword = "podstall"
)

// ImageTag is that of every image in the registry.
const ImageTag = "1"

// ImageRepository names the image of a pod in a batch that has one.
func ImageRepository(batch *scenarios.Batch, pod int) string {
	if batch.Image.Sharing == scenarios.SharingPod {
		return fmt.Sprintf("%s/pod-%d", batch.Name, pod)
	}
	return batch.Name + "/shared"
}
