package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/diagnose"
)

func newDiagnoseCommand() *cobra.Command {
	var (
		namespace, rulesDir string
		cluster             harness.ClusterOptions
		redact              bool
	)
	writers := map[reports.Format]func(diagnose.Diagnosis, io.Writer) error{
		reports.Text:     diagnose.Diagnosis.WriteText,
		reports.Markdown: diagnose.Diagnosis.WriteMarkdown,
		reports.JSON:     diagnose.Diagnosis.WriteJSON,
	}
	cmd := &cobra.Command{
		Use:   "diagnose [DIR... | FILE... | - | --namespace NS]",
		Short: "Name the component and the cause of slow or stuck pods",
		Long: `Name the component and the cause of slow or stuck pods, with the evidence.

It reads a run folder, a live namespace, or files: kubelet and kopf logs, metrics dumps, thread
dumps, and what kubectl get and describe print for pods and events. A file may be gzipped, cut
short, or mixed with prose. A live namespace is only read, and its secrets not even that; files
may be given beside it.`,
		Example: `  podstall diagnose results/run
  journalctl -u kubelet --since -1h | podstall diagnose -
  podstall diagnose operator.log stuck-pod.yaml --format markdown --redact
  podstall diagnose --namespace spark --context production`,
	}
	format := addFormatFlag(cmd, reports.Text, reports.Markdown, reports.JSON)
	flags := cmd.Flags()
	flags.StringVarP(&namespace, "namespace", "n", "", "look at the pods that are waiting in this namespace now")
	flags.StringVar(&cluster.Kubeconfig, "kubeconfig", "", "the kubeconfig for --namespace (default: as kubectl)")
	flags.StringVar(&cluster.Context, "context", "", "the context for --namespace (default: the current one)")
	flags.StringVar(&rulesDir, "rules", "", "also use the rule files in this folder")
	flags.BoolVar(&redact, "redact", false, "replace names, for posting in public")
	scenario := flags.String("write-scenario", "", "write a scenario that repeats the first finding to this new `file`")
	_ = cmd.MarkFlagDirname("rules")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var d diagnose.Diagnosis
		switch {
		case namespace == "" && cluster.Kubeconfig+cluster.Context != "":
			return errors.New("--kubeconfig and --context need --namespace")
		case namespace == "" && len(args) == 0:
			return errors.New("name a run folder, files, - for standard input, or a --namespace")
		case slices.ContainsFunc(args, isFolder):
			d, err = diagnoseRun(rulesDir, args, namespace)
		default:
			d, err = diagnoseEvidence(cmd, rulesDir, args, cluster, namespace)
		}
		if err != nil {
			return err
		}
		if redact {
			d = d.Redacted()
		}
		if err := writers[format.Format](d, cmd.OutOrStdout()); err != nil || !flags.Changed("write-scenario") {
			return err
		}
		return writeScenario(cmd, d, *scenario)
	}
	return cmd
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func diagnoseRun(rulesDir string, dirs []string, namespace string) (diagnose.Diagnosis, error) {
	if namespace != "" || slices.ContainsFunc(dirs, func(dir string) bool { return !isFolder(dir) }) {
		return diagnose.Diagnosis{}, errors.New("a run folder is diagnosed by itself; leave out the files and --namespace")
	}
	run, err := loadRun(dirs...)
	if errors.Is(err, os.ErrNotExist) {
		err = fmt.Errorf("%w; to diagnose the files in a folder, name them: %s/*", err, strings.TrimRight(dirs[0], "/"))
	}
	if err != nil {
		return diagnose.Diagnosis{}, err
	}
	d, err := diagnose.Run(run, rulesDir)
	if errors.Is(err, diagnose.ErrNoValidTrial) {
		err = exitError{reports.ExitBroken, err}
	}
	return d, err
}

func diagnoseEvidence(cmd *cobra.Command, rulesDir string, files []string, cluster harness.ClusterOptions, namespace string) (diagnose.Diagnosis, error) {
	evidence, err := diagnose.NewEvidence(rulesDir)
	if err != nil {
		return diagnose.Diagnosis{}, err
	}
	if namespace != "" {
		look, err := harness.Inspect(cmd.Context(), cluster, namespace)
		if err != nil {
			return diagnose.Diagnosis{}, err
		}
		evidence.Look(look)
	}
	for _, name := range files {
		if err := readInto(cmd, evidence, name); err != nil {
			return diagnose.Diagnosis{}, err
		}
	}
	return evidence.Diagnose()
}

func readInto(cmd *cobra.Command, evidence *diagnose.Evidence, name string) error {
	if name == "-" {
		return evidence.Read("standard input", cmd.InOrStdin())
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(evidence.Read(name, file), file.Close())
}
