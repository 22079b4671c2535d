package binaries

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/podstall/podstall/internal/command"
)

// A client is the package manager that a source uses to fetch and verify packages.
type client struct {
	account account
	arch    string
	// programs are the names that it may be installed under. installHint is shown if none is installed.
	programs    []string
	installHint string
}

// homeBins are where the clients' installers put them, below the home folder.
var homeBins = []string{
	".local/bin", "bin", "micromamba/bin", "miniforge3/bin", "mambaforge/bin", "miniconda3/bin", "anaconda3/bin",
	".pixi/bin", "go/bin", ".local/go/bin",
}

// find returns the path of the first of the programs that is installed.
func (c client) find() (string, error) {
	dirs := []string{""}
	// sudo replaces PATH, so also look in the folders that a user's PATH usually has.
	if c.account.credential != nil {
		for _, dir := range homeBins {
			dirs = append(dirs, filepath.Join(c.account.home, dir))
		}
		dirs = append(dirs, "/usr/local/bin", "/usr/local/go/bin", "/opt/conda/bin", "/snap/bin")
	}
	for _, name := range c.programs {
		for _, dir := range dirs {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s is not on PATH; %s", strings.Join(c.programs, " or "), c.installHint)
}

func (c client) usable(context.Context, Component) error {
	_, err := c.find()
	return err
}

func (c client) call(ctx context.Context, env []string, args ...string) (string, error) {
	program, err := c.find()
	if err != nil {
		return "", err
	}
	out, err := c.account.run(ctx, command.Command{Name: program, Args: args, Env: env})
	return strings.TrimSpace(string(out)), err
}
