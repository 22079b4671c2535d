package history

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/podstall/podstall/harness/results"
)

const podsDir = "var/lib/kubelet/pods"

// lookAtFolders notes how each pod's folder has changed.
func (n *node) lookAtFolders(files fs.FS) {
	begun := n.now()
	entries, err := fs.ReadDir(files, podsDir)
	if err != nil {
		return
	}
	listed := map[string]bool{}
	for _, e := range entries {
		listed[e.Name()] = true
		if n.setUp[e.Name()] == nil {
			n.setUp[e.Name()] = map[string]bool{}
		}
	}
	for uid, earlier := range n.setUp {
		state, now := results.FolderState{Until: begun, Exists: listed[uid]}, map[string]bool{}
		if !state.Exists {
			delete(n.setUp, uid)
		} else if now, err = volumesIn(files, path.Join(podsDir, uid, "volumes")); err != nil {
			continue
		}
		for name := range earlier {
			if !now[name] && (state.Lost == "" || name < state.Lost) {
				state.Lost = name
			}
		}
		for name := range now {
			earlier[name] = true
		}
		state.Volumes, state.At = len(now), n.now()
		n.noteFolder(uid, state)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.Looked = &begun
}

func (n *node) noteFolder(uid string, state results.FolderState) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if states := n.folders[uid]; len(states) > 0 {
		last := &states[len(states)-1]
		if last.Exists == state.Exists && last.Volumes == state.Volumes && last.Lost == state.Lost {
			last.Until = state.Until
			return
		}
	}
	n.folders[uid] = append(n.folders[uid], state)
}

// volumesIn returns the volumes that are set up in a pod's folder, as PLUGIN/NAME. It does not read
// the mount table, which is slow with thousands of mounts, and holds the kubelet up meanwhile.
func volumesIn(files fs.FS, dir string) (map[string]bool, error) {
	// Of each kind of volume, the entry that is there only while it has its contents.
	marks := map[string]string{
		"secret": "..data", "configmap": "..data", "projected": "..data", "downward-api": "..data", "csi": "mount",
	}
	found := map[string]bool{}
	plugins, err := fs.ReadDir(files, dir)
	failure := unlessMissing(err)
	for _, plugin := range plugins {
		kind := strings.TrimPrefix(plugin.Name(), "kubernetes.io~")
		volumes, err := fs.ReadDir(files, path.Join(dir, plugin.Name()))
		failure = errors.Join(failure, unlessMissing(err))
		for _, v := range volumes {
			// The link is replaced in one step, but its target may go while it is followed.
			_, err := fs.Lstat(files, path.Join(dir, plugin.Name(), v.Name(), marks[kind]))
			if failure = errors.Join(failure, unlessMissing(err)); err == nil {
				found[kind+"/"+v.Name()] = true
			}
		}
	}
	return found, failure
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
