package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
)

func listCommand() *cobra.Command {
	var many targets
	var filter terminal.Filter
	command := &cobra.Command{
		Use: "list [NAME...]", Aliases: []string{"ls"}, Short: "List the autoscalers, paused and limited ones first",
		Example: "  kedabot list -A --paused\n  kedabot list -l team=payments --at-max --output json",
	}
	cluster := connect(command, cobra.ArbitraryArgs, "text", "json")
	many.addTo(command)
	command.Flags().BoolVar(&filter.Paused, "paused", false, "only what is paused or limited")
	command.Flags().StringVar(&filter.By, "by", "", "only what someone holds: a part of the name that the hold shows")
	command.Flags().BoolVar(&filter.AtMax, "at-max", false, "only what is at its maximum")
	command.Flags().BoolVar(&filter.AtMin, "at-min", false, "only what is at its minimum")
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if filter.AtMin && filter.AtMax {
			return usageError(errors.New("give --at-min or --at-max, not both"))
		}
		many.all = many.all || len(args) == 0
		subject, err := cluster.subject(args, many)
		if err != nil {
			return err
		}
		listing, err := terminal.List(cmd.Context(), subject, filter)
		if err != nil {
			return err
		}
		return cluster.print(cmd.OutOrStdout(), listing)
	}
	return command
}
