package release

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

const stockRepository = "kindest/node:v"

// FirstNodeImageOnCgroupV1 is the oldest minor release with a stock image from kind 0.20
// or later. kind gives each node a cgroup namespace, which on cgroup v1 the
// images from before then cannot start in.
const FirstNodeImageOnCgroupV1 = 21

// stockImages holds one of the kind project's images for each minor release.
// One is enough, and better than many: patch releases swapped into the same
// image differ in nothing else. The digests matter, as kind pushes its tags anew
// with each of its own releases.
var stockImages = []string{
	"1.18.20@sha256:61c9e1698c1cb19c3b1d8151a9135b379657aee23c59bde4a8d87923fcb43a91",
	"1.19.16@sha256:476cb3269232888437b61deca013832fee41f9f074f9bed79f57e4280f7c48b7",
	"1.20.15@sha256:a32bf55309294120616886b5338f95dd98a2f7231519c7dedcec32ba29699394",
	"1.21.14@sha256:8a4e9bb3f415d2bb81629ce33ef9c76ba514c14d707f9797a01e3216376ba093",
	"1.22.17@sha256:f5b2e5698c6c9d6d0adc419c0deae21a425c07d81bbf3b6a6834042f25d4fba2",
	"1.23.17@sha256:59c989ff8a517a93127d4a536e7014d28e235fb3529d9fba91b3951d461edfdb",
	"1.24.15@sha256:7db4f8bea3e14b82d12e044e25e34bd53754b7f2b0e9d56df21774e6f66a70ab",
	"1.25.11@sha256:227fa11ce74ea76a0474eeefb84cb75d8dad1b08638371ecf0e86259b35be0c8",
	"1.26.15@sha256:c79602a44b4056d7e48dc20f7504350f1e87530fe953428b792def00bc1076dd",
	"1.27.16@sha256:2d21a61643eafc439905e18705b8186f3296384750a835ad7a005dceb9546d20",
	"1.28.15@sha256:a7c05c7ae043a0b8c818f5a06188bc2c4098f6cb59ca7d1856df00375d839251",
	"1.29.14@sha256:8703bd94ee24e51b778d5556ae310c6c0fa67d761fae6379c8e0bb480e6fea29",
	"1.30.13@sha256:397209b3d947d154f6641f2d0ce8d473732bd91c87d9575ade99049aa33cd648",
	"1.31.14@sha256:6f86cf509dbb42767b6e79debc3f2c32e4ee01386f0489b3b2be24b0a55aac2b",
	"1.32.11@sha256:5fc52d52a7b9574015299724bd68f183702956aa4a2116ae75a63cb574b35af8",
	"1.33.7@sha256:d26ef333bdb2cbe9862a0f7c3803ecc7b4303d8cea8e814b481b09949d353040",
	"1.34.3@sha256:08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48",
	"1.35.0@sha256:452d707d4862f52530247495d180205e029056831160e22870e37e3f6c1ac31f",
	"1.36.1@sha256:3489c7674813ba5d8b1a9977baea8a6e553784dab7b84759d1014dbd78f7ebd5",
	"1.37.0@sha256:a1ed56cfb0e7b93589bdf97c8cd566405a265939e3620fc4f5de89adff580ae5",
}

// NodeImage returns the kind project's node image for the minor release of a
// Kubernetes version, and the version that the image holds. For a release that
// it does not know, it guesses at a tag and gives no digest.
func NodeImage(kubernetes *version.Version) (image string, holds *version.Version) {
	for _, tag := range stockImages {
		release, _, _ := strings.Cut(tag, "@")
		holds = version.MustParseGeneric(release)
		if holds.Major() == kubernetes.Major() && holds.Minor() == kubernetes.Minor() {
			return stockRepository + tag, holds
		}
	}
	holds = version.MajorMinor(kubernetes.Major(), kubernetes.Minor()).WithPatch(0)
	return stockRepository + holds.String(), holds
}
