package capture

import (
	"strings"

	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

const mebibyte scenarios.Size = 1 << 20

// shortImage returns the shortest form of an image's name. A node reports the full form, and a pod may use either.
func shortImage(name string) string {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "docker.io/"), "library/")
	// Beside a digest, a tag means nothing.
	if tagged, digest, ok := strings.Cut(name, "@"); ok {
		if colon := strings.LastIndex(tagged, ":"); colon > strings.LastIndex(tagged, "/") {
			tagged = tagged[:colon]
		}
		return tagged + "@" + digest
	}
	return strings.TrimSuffix(name, ":latest")
}

// imageSize adds up a pod's images in whole mebibytes, so that a pause image counts as 0.
func (in *Input) imageSize(images []string) scenarios.Size {
	var sum scenarios.Size
	for _, image := range images {
		// Every test node has busybox.
		if !manifests.IsBusybox(image) {
			sum += min(max(in.imageSizes[shortImage(image)], 0), scenarios.MaxTrialImageBytes)
		}
	}
	return sum / mebibyte * mebibyte
}

// setImages gives the batches their images, up to the limit on a trial's images.
func setImages(batches []*batch, n *notes) {
	room := scenarios.MaxTrialImageBytes
	for _, b := range batches {
		size := min(b.members[0].imageSize, scenarios.MaxImageSize)
		if size < b.members[0].imageSize {
			n.add("the full size of some images: it is at most 1Gi here")
		}
		if size > room {
			n.count("images of batches beyond the first 4Gi", 1)
		} else if size > 0 {
			n.add("which images the nodes already had: on the local provider, each batch pulls an image of the " +
				"same size; delete `image` if there was no pull")
			b.Image, room = &scenarios.Image{Size: size}, room-size
		}
	}
}
