// Command kedabot pauses, freezes and resumes KEDA autoscaling, from Slack or a terminal.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	_ "time/tzdata" // "until 18:00" needs the caller's time zone, wherever this runs

	"github.com/spf13/cobra"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
)

func main() {
	root := &cobra.Command{
		Use:   "kedabot",
		Short: "Pause, freeze and resume KEDA autoscaling, from Slack or a terminal",
		Example: "  kedabot run\n  kedabot pause checkout -n payments --replicas 0 --wait\n  kedabot check deploy/\n" +
			"  kedabot doctor\n  source <(kedabot completion bash)",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(runCommand(), pauseCommand(), freezeCommand(), limitCommand(), resumeCommand(), listCommand(), whyCommand(),
		historyCommand(), checkCommand(), doctorCommand(), crdsCommand(), versionCommand())
	// kubectl asks a program of the second name for the completions of its plugin.
	program, args := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"), os.Args[1:]
	if program == "kubectl_complete-keda" {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root.SetArgs(args)
	if program == "kubectl-keda" {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl keda"}
		for _, command := range append(root.Commands(), root) {
			command.Example = strings.ReplaceAll(command.Example, "  kedabot ", "  kubectl keda ")
		}
	}
	err := checkValues(root, args)
	if err == nil {
		err = root.Execute()
	}
	if err != nil {
		exit := &exitError{status: 1, cause: err}
		if errors.As(err, &exit); exit.cause != nil {
			fmt.Fprint(os.Stderr, "kedabot: ", terminal.ErrorLines(exit.cause))
		}
		os.Exit(exit.status)
	}
}

// exitError chooses the exit status. With no cause, everything has been said.
type exitError struct {
	status int
	cause  error
}

func (e *exitError) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.cause) }
