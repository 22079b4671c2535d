package main

import (
	"errors"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/diagnose"
)

func newDiagnoseCommand() *cobra.Command {
	var (
		namespace, rulesDir     string
		cluster                 harness.ClusterOptions
		redact, everywhere, all bool
	)
	writers := map[reports.Format]func(diagnose.Diagnosis, io.Writer) error{
		reports.Text:     diagnose.Diagnosis.WriteText,
		reports.Markdown: diagnose.Diagnosis.WriteMarkdown,
		reports.JSON:     diagnose.Diagnosis.WriteJSON,
	}
	cmd := &cobra.Command{
		Use:   "diagnose [FILE | FOLDER | ARCHIVE | -]... [--namespace NS | --all-namespaces]",
		Short: "Name the component and the cause of slow or stuck pods",
		Long: `Name the component and the cause of slow or stuck pods, with the evidence.

It reads a run folder, a live cluster, or files: kubelet and kopf logs, metrics dumps, thread
dumps, and what kubectl get and describe print for pods, nodes and events. A file may be gzipped,
cut short, or mixed with prose. Folders and archives (tar, tar.gz, zip) are searched for such
files, as in a must-gather, a support bundle or the output of kubectl cluster-info dump. It does
not change a live cluster, and never reads its secrets. You can give files together with a cluster.`,
		Example: `  podstall diagnose results/run
  podstall diagnose support-bundle.tar.gz
  journalctl -u kubelet --since -1h | podstall diagnose -
  podstall diagnose operator.log stuck-pod.yaml --format markdown --redact
  podstall diagnose --namespace spark --context production`,
	}
	format := addFormatFlag(cmd, reports.Text, reports.Markdown, reports.JSON)
	flags := cmd.Flags()
	flags.StringVarP(&namespace, "namespace", "n", "", "look at the pods that are waiting in this namespace now")
	flags.BoolVarP(&everywhere, "all-namespaces", "A", false, "look at the pods that are waiting in any namespace now")
	flags.StringVar(&cluster.Kubeconfig, "kubeconfig", "", "the kubeconfig of a live cluster (default: as kubectl)")
	flags.StringVar(&cluster.Context, "context", "", "the context of a live cluster (default: the current one)")
	flags.StringVar(&rulesDir, "rules", "", "also use the rule files in this folder")
	flags.BoolVar(&redact, "redact", false, "replace names, for posting in public")
	scenario := flags.String("write-scenario", "", "write a scenario that repeats the first finding to this new `file`")
	flags.BoolVar(&all, "all", false, "show every finding and note in full, and not only two screens")
	_ = cmd.MarkFlagDirname("rules")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var d diagnose.Diagnosis
		switch live := namespace != "" || everywhere; {
		case namespace != "" && everywhere:
			return errors.New("give either --namespace or --all-namespaces")
		case !live && cluster.Kubeconfig+cluster.Context != "":
			return errors.New("--kubeconfig and --context need --namespace or --all-namespaces")
		case !live && len(args) == 0:
			return errors.New("name a run folder, files, a folder, an archive, - for standard input, or a --namespace")
		case slices.ContainsFunc(args, isRun):
			d, err = diagnoseRun(rulesDir, args, live)
		case live:
			var look *results.Look
			if look, err = harness.Inspect(cmd.Context(), cluster, namespace); err == nil {
				d, err = diagnoseEvidence(cmd, rulesDir, args, look)
			}
		default:
			d, err = diagnoseEvidence(cmd, rulesDir, args, nil)
		}
		if err != nil {
			return err
		}
		if d.All = all; redact {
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

// isRun reports whether a path is a run folder, or holds those of a run's shards.
func isRun(path string) bool {
	return results.IsRun(path) || slices.ContainsFunc(subfolders(path), results.IsRun)
}

func diagnoseRun(rulesDir string, dirs []string, live bool) (diagnose.Diagnosis, error) {
	if live || slices.ContainsFunc(dirs, func(dir string) bool { return !isRun(dir) }) {
		return diagnose.Diagnosis{}, errors.New("a run folder is diagnosed by itself; leave out the files and --namespace")
	}
	run, err := loadRun(dirs...)
	if err != nil {
		return diagnose.Diagnosis{}, err
	}
	d, err := diagnose.Run(run, rulesDir)
	if errors.Is(err, diagnose.ErrNoValidTrial) {
		err = exitError{reports.ExitBroken, err}
	}
	return d, err
}

func diagnoseEvidence(
	cmd *cobra.Command, rulesDir string, paths []string, look *results.Look,
) (diagnose.Diagnosis, error) {
	// Little of a log is kept, so the heap is small, and would be collected every few milliseconds.
	defer debug.SetGCPercent(debug.SetGCPercent(200))
	evidence, err := diagnose.NewEvidence(rulesDir)
	if err != nil {
		return diagnose.Diagnosis{}, err
	}
	if look != nil {
		evidence.Look(look)
	}
	for _, path := range paths {
		if path == "-" {
			err = evidence.Read("standard input", cmd.InOrStdin())
		} else {
			err = evidence.ReadPath(path)
		}
		if err != nil {
			return diagnose.Diagnosis{}, err
		}
	}
	return evidence.Diagnose()
}
