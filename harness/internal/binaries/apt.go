package binaries

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/podstall/podstall/internal/command"
)

// apt fetches packages of several Debian suites from the mirror that the host already uses. It has its own
// source list and state, so it installs nothing and does not need root. apt checks signatures as usual.
type apt struct {
	client
	state string
}

var (
	aptSuites   = []string{"bullseye", "bookworm", "trixie", "forky"}
	aptPackages = map[Component]struct{ name, dir string }{
		Containerd: {"containerd", "usr/bin"},
		Etcd:       {"etcd-server", "usr/bin"},
		Runc:       {"runc", "usr/sbin"},
		CNI:        {"containernetworking-plugins", "usr/lib/cni"},
		Busybox:    {"busybox-static", "bin"},
	}
)

const debianKeyring = "/usr/share/keyrings/debian-archive-keyring.gpg"

func (apt) name() string { return "apt" }

func (apt) supports(c Component) bool { return aptPackages[c].name != "" }

func (s apt) usable(ctx context.Context, _ Component) error {
	_, err := s.mirror(ctx)
	return err
}

// mirror returns the address of the Debian archive in the host's own sources.
func (s apt) mirror(ctx context.Context) (string, error) {
	out, err := s.call(ctx, nil, "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian")
	if err != nil {
		return "", err
	}
	mirrors := strings.Fields(out)
	if len(mirrors) == 0 {
		return "", errors.New("apt knows no Debian mirror; this source works only on Debian, after `apt-get update`")
	}
	return mirrors[0], nil
}

func (s apt) run(ctx context.Context, dir, program string, args ...string) ([]byte, error) {
	var options []string
	for _, option := range []string{
		"Dir::Etc::SourceList=" + filepath.Join(s.state, "sources.list"),
		"Dir::State::Lists=" + filepath.Join(s.state, "lists"),
		"Dir::Cache=" + s.state,
		"Dir::Cache::pkgcache=pkgcache.bin",
		"Dir::Etc::SourceParts=-",
		"Dir::Etc::Preferences=-",
		"Dir::Etc::PreferencesParts=-",
		"Dir::State::status=/dev/null",
		"APT::Architecture=" + s.arch,
		"APT::Architectures=" + s.arch,
		"Acquire::GzipIndexes=false",
	} {
		options = append(options, "-o", option)
	}
	return s.account.run(ctx, command.Command{
		Name: program, Args: append(options, args...), Dir: dir, Env: []string{"LC_ALL=C"},
	})
}

// update refreshes the private package lists, unless that was just done.
func (s apt) update(ctx context.Context) error {
	stamp := filepath.Join(s.state, "updated")
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()) < time.Hour {
		return nil
	}
	mirror, err := s.mirror(ctx)
	if err != nil {
		return err
	}
	var list strings.Builder
	for _, suite := range aptSuites {
		fmt.Fprintf(&list, "deb [signed-by=%s target=Packages] %s %s main\n", debianKeyring, mirror, suite)
	}
	// The host's update hooks are meant for the host's lists, and would write outside the cache.
	const noHooks = "#clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n" +
		"#clear APT::Update::Post-Invoke-Success;\n"
	config := filepath.Join(s.state, "apt.conf")
	if err := errors.Join(
		s.account.mkdir(filepath.Join(s.state, "lists", "partial")),
		s.account.writeFile(filepath.Join(s.state, "sources.list"), []byte(list.String())),
		s.account.writeFile(config, []byte(noHooks)),
	); err != nil {
		return err
	}
	_, err = s.run(ctx, "", "apt-get", "--config-file", config, "--error-on=any", "--quiet", "update")
	lists, _ := filepath.Glob(filepath.Join(s.state, "lists", "*_Packages*"))
	if err == nil || len(lists) > 0 && onlySuitesLost(err) {
		return s.account.writeFile(stamp, nil)
	}
	return err
}

// onlySuitesLost reports whether an update failed only for suites that the mirror no longer has,
// or whose keys this host lacks. apt then uses the other suites.
func onlySuitesLost(err error) bool {
	failure, ok := errors.AsType[*command.Error](err)
	if !ok {
		return false
	}
	lost := false
	for line := range strings.Lines(failure.Output) {
		if !strings.HasPrefix(line, "E: ") {
			continue
		}
		if lost = strings.Contains(line, "a Release file") || strings.Contains(line, "is not signed"); !lost {
			break
		}
	}
	return lost
}

// packages maps each release of a component to its Debian version.
func (s apt) packages(ctx context.Context, c Component) (map[string]string, error) {
	unlock, err := s.account.lock(ctx, s.state+".lock")
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := s.update(ctx); err != nil {
		return nil, err
	}
	out, err := s.run(ctx, "", "apt-cache", "madison", aptPackages[c].name)
	return parseMadison(string(out)), err
}

// parseMadison reads lines such as "runc | 1.1.5+ds1-1 | ...", newest first.
func parseMadison(out string) map[string]string {
	versions := map[string]string{}
	for line := range strings.Lines(out) {
		fields := strings.Split(line, "|")
		if len(fields) != 3 || strings.Contains(fields[1], "~rc") {
			continue
		}
		if release := ReleaseIn(fields[1]); release != "" && versions[release] == "" {
			versions[release] = strings.TrimSpace(fields[1])
		}
	}
	return versions
}

func (s apt) list(ctx context.Context, c Component) ([]string, error) {
	versions, err := s.packages(ctx, c)
	return slices.Collect(maps.Keys(versions)), err
}

func (s apt) fetch(ctx context.Context, c Component, release, work string) (dir, origin string, err error) {
	versions, err := s.packages(ctx, c)
	if err != nil {
		return "", "", err
	}
	pkg := aptPackages[c]
	if versions[release] == "" {
		return "", "", fmt.Errorf("the mirror no longer has %s %s", pkg.name, release)
	}
	spec := pkg.name + "=" + versions[release]
	if _, err := s.run(ctx, work, "apt-get", "--quiet", "download", spec); err != nil {
		return "", "", err
	}
	debs, err := os.ReadDir(work)
	if err != nil || len(debs) != 1 {
		return "", "", errors.Join(fmt.Errorf("apt-get download %s left %d files", spec, len(debs)), err)
	}
	extract := command.Command{Name: "dpkg-deb", Args: []string{"--extract", debs[0].Name(), "root"}, Dir: work}
	_, err = s.account.run(ctx, extract)
	return filepath.Join(work, "root", pkg.dir), "Debian " + spec, err
}
