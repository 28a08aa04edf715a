package main

import (
	"cmp"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/kedabot/kedabot/bot"
	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the tokens, channels, CRDs and rights, and say how to mend them",
		Long: `Check everything that "kedabot run" needs, with the same environment, and print the fix beside each failure.
It changes nothing. Exits with 1 if a check has failed; a warning alone does not count.`,
		Example: `  kubectl -n kedabot exec deploy/kedabot -- kedabot doctor
  SLACK_BOT_TOKEN=xoxb-… SLACK_APP_TOKEN=xapp-… kedabot doctor`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := readOptions(slog.DiscardHandler)
			if err != nil {
				return err
			}
			var writeErr error
			err = bot.Doctor(cmd.Context(), options, func(lines ...string) {
				_, err := io.WriteString(cmd.OutOrStdout(), terminal.Lines(lines...))
				writeErr = cmp.Or(writeErr, err)
			})
			return cmp.Or(err, writeErr)
		},
	}
}
