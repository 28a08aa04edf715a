package main

import (
	"github.com/spf13/cobra"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
)

func whyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "why NAME", Short: "Say why a workload is at its count", Example: "  kedabot why checkout -n payments --output json",
		Long: `Say why a workload is at its count, under your own kubeconfig. It changes nothing.
Exits with 0 if it has an answer, whatever that is, 1 if it cannot read the autoscaler, and 2 for bad usage.`,
	}
	cluster := connect(command, cobra.ExactArgs(1), "text", "json")
	command.RunE = func(cmd *cobra.Command, args []string) error {
		subject, err := cluster.one(args[0])
		if err != nil {
			return err
		}
		why, err := terminal.Why(cmd.Context(), subject)
		if err != nil {
			return err
		}
		return cluster.print(cmd.OutOrStdout(), why)
	}
	return command
}
