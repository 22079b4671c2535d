// Package sleeper makes the image that pods and their sandboxes run, with no
// registry and no compiler.
package sleeper

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// Image is the image's name. Should a runtime ever try to pull it, it asks only itself.
const Image = "localhost/podstall/sleeper:1"

// Archive returns the image for a Go architecture, as `docker save` writes it.
func Archive(arch string) ([]byte, error) {
	executable, err := program(arch)
	if err != nil {
		return nil, err
	}
	return Pack(Image, arch, executable)
}

// Pack returns a one-layer image that runs a static executable.
func Pack(name, arch string, executable []byte) ([]byte, error) {
	layer, err := tarball(file{"sleeper", executable})
	if err != nil {
		return nil, err
	}
	config := imageConfig{Architecture: arch, OS: "linux"}
	config.Config.Entrypoint = []string{"/sleeper"}
	config.RootFS.Type = "layers"
	config.RootFS.DiffIDs = []string{fmt.Sprintf("sha256:%x", sha256.Sum256(layer))}
	configJSON, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	index, err := json.Marshal([]indexEntry{{Config: "config.json", RepoTags: []string{name}, Layers: []string{"layer.tar"}}})
	if err != nil {
		return nil, err
	}
	return tarball(file{"manifest.json", index}, file{"config.json", configJSON}, file{"layer.tar", layer})
}

type imageConfig struct {
	Architecture string `json:"architecture"`
	OS           string `json:"os"`
	Config       struct {
		Entrypoint []string
	} `json:"config"`
	RootFS struct {
		Type    string   `json:"type"`
		DiffIDs []string `json:"diff_ids"`
	} `json:"rootfs"`
}

type indexEntry struct {
	Config   string
	RepoTags []string
	Layers   []string
}

type file struct {
	name string
	data []byte
}

func tarball(files ...file) ([]byte, error) {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, f := range files {
		if err := w.WriteHeader(&tar.Header{Name: f.name, Mode: 0o755, Size: int64(len(f.data))}); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}
