package doctable

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

var (
	fencedCode = regexp.MustCompile("(?ms)^```.*?^```")
	link       = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInSlug  = regexp.MustCompile(`[^a-z0-9 _-]`)
	// A path that follows a slash is part of another project's address, unless it follows "../".
	docsPath = regexp.MustCompile(`(?:^|[^/\w]|\.\./)(docs/[\w/-]+\.\w+(?:#[\w-]+)?)`)
)

func TestLinksAndPathsToTheManualResolve(t *testing.T) {
	var links, paths int
	err := filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		skipped := []string{".git", "bin", "dist", "testdata", "podstall-results"}
		if entry.IsDir() && slices.Contains(skipped, entry.Name()) {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() {
			return nil
		}
		text := read(t, file)
		for _, match := range docsPath.FindAllStringSubmatch(text, -1) {
			paths++
			checkTarget(t, file, root, match[1])
		}
		if filepath.Ext(file) == ".md" {
			for _, match := range link.FindAllStringSubmatch(fencedCode.ReplaceAllString(text, ""), -1) {
				if !strings.Contains(match[1], "://") {
					links++
					checkTarget(t, file, filepath.Dir(file), match[1])
				}
			}
		}
		return nil
	})
	if err != nil || links == 0 || paths == 0 {
		t.Fatalf("checked %d links and %d paths: %v", links, paths, err)
	}
}

// checkTarget fails unless the target, which is relative to dir, exists and has its anchor.
func checkTarget(t *testing.T, from, dir, target string) {
	t.Helper()
	path, anchor, _ := strings.Cut(target, "#")
	file := from
	if path != "" {
		file = filepath.Join(dir, path)
	}
	if _, err := os.Stat(file); err != nil {
		t.Errorf("%s refers to %s, which does not exist", from, target)
	} else if anchor != "" && !slices.Contains(anchors(read(t, file)), anchor) {
		t.Errorf("%s refers to %s, but that page has no such heading", from, target)
	}
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(fencedCode.ReplaceAllString(page, ""), -1) {
		names = append(names, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func read(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
