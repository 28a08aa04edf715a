package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
	"github.com/kedabot/kedabot/scheduler"
)

func historyCommand() *cobra.Command {
	var query terminal.HistoryQuery
	var since string
	command := &cobra.Command{
		Use: "history [NAME]", Short: "Export what has happened, for a post-mortem or an audit",
		Long: `Print the bot's history, the oldest first: for every namespace, or for the one given with -n.
It needs the right to list operations.kedabot.dev in the bot's namespace. What the export may lack is said on standard error.`,
		Example: "  kedabot history --since 90d --output csv >audit.csv\n  kedabot history checkout -n payments --since 6h",
	}
	cluster := connect(command, cobra.MaximumNArgs(1), "text", "json", "csv")
	command.Flags().StringVar(&since, "since", "", "only the last 6h or 90d, or from a date like 2030-01-31, in UTC")
	command.Flags().StringVar(&query.By, "by", "", "only what one person asked for: a Slack user's ID or name")
	command.Flags().StringVar(&query.Records, "records-namespace", cmp.Or(os.Getenv("KEDABOT_NAMESPACE"), "kedabot"),
		"the bot's own namespace; KEDABOT_NAMESPACE sets it too")
	command.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if query.Since, err = parseSince(since); err != nil {
			return usageError(err)
		}
		query.Namespace = cluster.overrides.Context.Namespace
		for _, name := range args {
			subject, err := cluster.one(name)
			if err != nil {
				return err
			}
			named := subject.Query.Pattern(subject.Query.Target, "")
			query.Namespace, query.Name = named.Namespace, named.Name
		}
		if query.Access, _, err = cluster.config(); err != nil {
			return err
		}
		history, err := terminal.ReadHistory(cmd.Context(), query)
		if err != nil {
			return err
		}
		defer cmd.PrintErr(terminal.Lines(history.Notices...))
		if cluster.output == "csv" {
			_, err = io.WriteString(cmd.OutOrStdout(), history.CSV())
			return err
		}
		return cluster.print(cmd.OutOrStdout(), history)
	}
	return command
}

func parseSince(text string) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if at, err := time.Parse(layout, text); err == nil || text == "" {
			return at, nil
		}
	}
	ago, err := scheduler.ParseDuration(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("--since is neither a date like 2030-01-31 nor a length: %w", err)
	}
	return time.Now().Add(-ago), nil
}
