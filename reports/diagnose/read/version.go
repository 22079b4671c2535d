package read

import (
	"regexp"
	"slices"
	"strings"
)

// mostVersions is more releases than one cluster has.
const mostVersions = 8

var (
	// release fits 1.21, v1.21.1 and v1.21.1-eks-1, but no image's tag and no address.
	release = regexp.MustCompile(`(?:^|[\s"'(=,|*` + "`" + `])[vV]?(1\.[1-9]\d(?:\.\d{1,2})?)` +
		`(?:[-+\s"',;:)|*` + "`" + `]|\.?$|\.\s)`)
	// ofComponent fits the places in which a component gives its own version.
	ofComponent = regexp.MustCompile(`(?:ubeletVersion\W+|Kubelet Version:\s+|server\.go:\d+\] Version: |` +
		`^Server Version: (?:.*GitVersion:")?|^kubernetes_build_info\{.*git_?[vV]ersion=")(v1\.\d+\.\d+)`)
	// ofKubernetes fits the end of a text that says that Kubernetes' version comes next.
	ofKubernetes = regexp.MustCompile(`(?i)\b(?:kubernetes|kube(?:let|adm|-apiserver)?|k[380]s|eks|gke|aks|rke2?|` +
		`microk8s|clusters?|nodes?|control.plane|(?:api.?)?server ?version|we(?: are|.re)?|upgrad\w+)` +
		`(?:[\W\d_]|v|(?:git)?versions?|release|is|was|to|from|and|on|at|of|run(?:s|ning)?|us(?:e|ing)|upgraded|` +
		`kubectl|info|major|minor)*$`)
)

// addVersion keeps a component's own version, which overrules what posts say. It returns the release alone.
func (in *Input) addVersion(version string) string {
	m := release.FindStringSubmatch(version)
	if m == nil {
		return ""
	}
	if !in.versionsSure {
		in.Versions, in.versionsSure = nil, true
	}
	in.keepVersion(m[1])
	return m[1]
}

func (in *Input) keepVersion(v string) {
	if len(in.Versions) < mostVersions && !slices.Contains(in.Versions, v) {
		in.Versions = append(in.Versions, strings.Clone(v))
	}
}

// addOwnVersion takes a line in which a component may give its version.
func (f *file) addOwnVersion(line string) {
	if m := submatch(ofComponent, line, "ersion"); m != nil {
		f.addVersion(m[1])
	}
	// `kubectl version -o yaml` gives the client's first, under the same key.
	if f.inServerVersion && strings.Contains(line, "gitVersion") {
		f.inServerVersion = f.addVersion(line) == ""
	}
	f.inServerVersion = f.inServerVersion || strings.HasPrefix(strings.TrimPrefix(line, `"`), "serverVersion")
}

// addStatedVersions keeps the releases of which a line of a post, or the heading above it, says that
// they are Kubernetes' own.
func (f *file) addStatedVersions(line string) {
	heading := f.heading
	if line[0] != '<' {
		f.heading = ""
	}
	if f.versionsSure || len(line) > maxMessage {
		return
	}
	if !strings.Contains(line, "1.") {
		if len(line) < narrowest*2 && strings.Contains(line, "ersion") {
			f.heading = line
		}
		return
	}
	for _, at := range release.FindAllStringSubmatchIndex(line, mostVersions) {
		const reach = 100
		before := line[max(at[2]-reach, 0):at[2]]
		if strings.Trim(before, " -*`vV") == "" {
			before = heading
		}
		// The name may also come straight after, as in "a 1.21 cluster".
		next := firstWord(line[at[3]:])
		if ofKubernetes.MatchString(before) || next != "we" && ofKubernetes.MatchString(next) {
			f.keepVersion(line[at[2]:at[3]])
		}
	}
}
