package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/scenarios/capture"
)

func newCaptureCommand() *cobra.Command {
	var (
		live      harness.CaptureOptions
		keepNames bool
	)
	cmd := &cobra.Command{
		Use:   "capture [FILE... | - | --namespace NS]",
		Short: "Make a scenario from your manifests or a live namespace",
		Long: `Make a scenario with the shape of your workload: its pods, the objects that they
use and share and, from a live cluster, its versions, pace and waits.

If no pod was stuck, the scenario has gates, for run or upgrade.

The scenario holds no secret value and none of your names, images or labels, so
it is safe to attach to a public issue. A live capture only reads, and never
asks for a secret. Standard error says which batch is which, and what could not
be carried over.`,
		Example: `  podstall capture --namespace spark > stall.yaml
  helm template ./chart | podstall capture - > stall.yaml
  kubectl get pods,nodes -o yaml | podstall capture -
  kubectl kustomize ./overlay | podstall capture - --keep-names
  podstall capture ./manifests/`,
		RunE: func(cmd *cobra.Command, args []string) error {
			input, err := captureInput(cmd, args, live)
			if err != nil {
				return err
			}
			input.KeepNames = keepNames
			result, err := input.Scenario()
			if err != nil {
				return err
			}
			return printCapture(cmd, result)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&live.Namespaces, "namespace", "n", nil, "capture these live `namespaces`")
	flags.StringVar(&live.Kubeconfig, "kubeconfig", "", "the kubeconfig `file` (default as for kubectl)")
	flags.StringVar(&live.Context, "context", "", "the kubeconfig context's `name`")
	flags.BoolVar(&keepNames, "keep-names", false,
		"name the batches after your workloads; do not post such a scenario in public")
	return cmd
}

func captureInput(cmd *cobra.Command, paths []string, live harness.CaptureOptions) (*capture.Input, error) {
	if len(live.Namespaces) > 0 || live.Kubeconfig != "" || live.Context != "" {
		if len(paths) > 0 {
			return nil, errors.New("capture reads either files or a live --namespace, not both")
		}
		input, err := harness.Capture(cmd.Context(), live)
		return input, harnessError(err)
	}
	if len(paths) == 0 {
		if isTerminal(cmd.InOrStdin()) {
			return nil, errors.New("give manifest files, - for standard input, or a live --namespace")
		}
		paths = []string{"-"}
	}
	var input capture.Input
	for _, path := range paths {
		if path != "-" {
			if err := readManifests(&input, path); err != nil {
				return nil, err
			}
		} else if err := input.Read(cmd.InOrStdin()); err != nil {
			return nil, fmt.Errorf("standard input: %w", err)
		}
	}
	return &input, nil
}

// readManifests reads a file, or the YAML and JSON files below a folder.
func readManifests(input *capture.Input, root string) error {
	if isFolder(root) {
		root += string(filepath.Separator) // So that a link to a folder is entered.
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return checkRendered(path)
		}
		if path != root && !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) {
			return nil
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(input.Read(file), file.Close()); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
}

// checkRendered refuses a folder whose files are not the objects that it makes.
func checkRendered(folder string) error {
	for name, render := range map[string]string{
		"kustomization.yaml": "kubectl kustomize", "kustomization.yml": "kubectl kustomize",
		"Kustomization": "kubectl kustomize", "Chart.yaml": "helm template",
	} {
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && !info.IsDir() {
			return fmt.Errorf("%s has a %s, so its files are templates; render it first: "+
				"%s %[1]s | podstall capture -", filepath.Clean(folder), name, render)
		}
	}
	return nil
}

func printCapture(cmd *cobra.Command, result *capture.Result) error {
	text, err := result.YAML()
	if err != nil {
		return err
	}
	if _, err := cmd.OutOrStdout().Write(text); err != nil {
		return err
	}
	// On a terminal, the scenario's own comment has just said all this.
	if !isTerminal(cmd.OutOrStdout()) {
		cmd.PrintErrln(result.Scenario.Description, "Not carried over:")
		for _, note := range result.Notes {
			cmd.PrintErrln("-", note)
		}
	}
	cmd.PrintErrln("The batches stand for:")
	for _, origin := range result.Origins {
		cmd.PrintErrf("  %s: %s\n", origin.Batch, printable(origin.Workloads))
	}
	if len(result.CustomKinds) > 0 {
		cmd.PrintErrln("The custom resources, which the scenario does not name, are:",
			printable(strings.Join(result.CustomKinds, ", ")))
	}
	return nil
}
