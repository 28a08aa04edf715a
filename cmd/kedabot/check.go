package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

type checkFlags struct {
	complete, cluster                               bool
	output, version, namespace, config, kubeContext string
	exclude                                         []string
}

func formats() map[string]func(terminal.CheckResult) string {
	return map[string]func(terminal.CheckResult) string{
		"text": terminal.CheckResult.Text, "json": terminal.CheckResult.JSON, "sarif": terminal.CheckResult.SARIF,
	}
}

func checkCommand() *cobra.Command {
	var flags checkFlags
	command := &cobra.Command{
		Use:   "check [flags] PATH...",
		Short: "Find conflicts and mistakes in manifests or in a cluster",
		Long: `Run the rules of docs/rules.md on files, folders and standard input (-).

Exits with 0 if it is clean, 1 on a finding of warning or above, and 2 if any input cannot be read.`,
		Example: `  kedabot check . --exclude testdata
  helm template . | kedabot check --complete -
  kedabot check --cluster -n payments --output json`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			result, err := flags.run(cmd, paths)
			if err != nil {
				return &exitError{terminal.Unreadable, err}
			}
			if _, err := io.WriteString(cmd.OutOrStdout(), formats()[flags.output](result)); err != nil {
				return &exitError{terminal.Unreadable, err}
			}
			cmd.PrintErr(result.Complaints())
			if status := result.Status(); status != terminal.Clean {
				return &exitError{status: status}
			}
			return nil
		},
	}
	// Status 1 would read as a finding.
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return &exitError{terminal.Unreadable, err} })
	set := command.Flags()
	set.BoolVar(&flags.complete, "complete", false, "the files are everything: report workloads and authentications that are not in them")
	set.StringVarP(&flags.output, "output", "o", "text", "text, json or sarif")
	set.StringArrayVar(&flags.exclude, "exclude", nil, "a glob of paths to leave out, like testdata or legacy/**; may be repeated")
	set.StringVar(&flags.version, "keda-version", "", "the KEDA to check for, like 2.17.2 (default: the cluster's, or else the newest)")
	set.StringVarP(&flags.namespace, "namespace", "n", "",
		`for objects that name none (default "default"); with --cluster, the only one to check`)
	set.StringVar(&flags.config, "config", "", "the bot's config file, for its alerts.rules, defaultTolerance and kedaVersion")
	set.BoolVar(&flags.cluster, "cluster", false, "check the cluster of KUBECONFIG, with the live rules too")
	set.StringVar(&flags.kubeContext, "context", "", "with --cluster, the kubeconfig's context to use")
	// the flag exists
	_ = command.RegisterFlagCompletionFunc("output",
		cobra.FixedCompletions(slices.Sorted(maps.Keys(formats())), cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (f checkFlags) run(cmd *cobra.Command, paths []string) (terminal.CheckResult, error) {
	options := terminal.CheckOptions{Version: keda.ParseVersion(f.version), Namespace: f.namespace, Exclude: f.exclude}
	var err error
	switch {
	case formats()[f.output] == nil:
		err = fmt.Errorf("--output must be text, json or sarif, not %q", f.output)
	case f.version != "" && !options.Version.Known():
		err = fmt.Errorf("--keda-version: %q is not a release like 2.17.2", f.version)
	case !options.Version.Supported():
		err = errors.New("--keda-version: the rules know KEDA 2.13 and later")
	case f.namespace != "" && len(validation.IsDNS1123Label(f.namespace)) > 0:
		err = fmt.Errorf("--namespace: %q is not a namespace's name", f.namespace)
	case slices.ContainsFunc(f.exclude, func(glob string) bool { return strings.HasPrefix(glob, "!") || strings.ContainsAny(glob, "[{") }):
		err = errors.New("--exclude: a glob can have *, ** and ?, but no !, brackets or braces")
	case f.cluster && len(paths) > 0:
		err = errors.New("give paths or --cluster, not both; --context picks a cluster")
	case !f.cluster && (len(paths) == 0 || f.kubeContext != ""):
		err = errors.New("name files or folders, - for standard input, or --cluster")
	default:
		options.Config, err = config.Load(f.config, rules.Names())
	}
	if err != nil {
		return terminal.CheckResult{}, err
	}
	if !f.cluster && f.version == "" {
		options.Version = keda.ParseVersion(string(options.Config.KEDAVersion))
	}
	if f.cluster {
		return terminal.CheckCluster(cmd.Context(), f.kubeContext, options)
	}
	return terminal.CheckFiles(paths, cmd.InOrStdin(), f.complete, options), nil
}
