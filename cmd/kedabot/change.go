package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/scheduler"
)

const changeHelp = `

It runs under your own kubeconfig, takes kubectl's connection flags, and needs no running bot.
NAME is an autoscaler's or its workload's, or KIND/NAME. What the bot would ask about is refused without --yes.
Exits with 0 when done, 1 when refused or not confirmed in time, and 2 for bad usage.`

type changeFlags struct {
	replicas                count
	length, reason, timeout string
	autoResume, wait, yes   bool
}

func pauseCommand() *cobra.Command {
	var flags changeFlags
	command := flags.command("pause", "Hold a workload at a count, or stop a ScaledJob starting Jobs",
		"  kedabot pause checkout -n payments --replicas 0 --for 1h --reason migration --wait")
	command.Flags().Var(&flags.replicas, "replicas", "the count to hold, zero included; without it, the count that runs now")
	flags.addTerms(command)
	return command
}

func freezeCommand() *cobra.Command {
	var flags changeFlags
	command := flags.command("freeze", "Hold a workload at the count that it has now",
		"  kedabot freeze checkout -n payments --for 30m --auto-resume")
	flags.addTerms(command)
	return command
}

func resumeCommand() *cobra.Command {
	return new(changeFlags).command("resume", "End a pause or a limit", "  kedabot resume checkout -n payments --wait --timeout 10m")
}

func (f *changeFlags) addTerms(command *cobra.Command) {
	command.Flags().StringVar(&f.length, "for", scheduler.FormatDuration(config.Defaults().Reminders.Default.Duration),
		`how long it is meant to last, like 90s or 2d, or "ever" for no reminder`)
	command.Flags().BoolVar(&f.autoResume, "auto-resume", false, "have the running bot resume it when the time is up")
}

func (f *changeFlags) command(verb, short, example string) *cobra.Command {
	command := &cobra.Command{Use: verb + " NAME", Short: short, Long: short + "." + changeHelp, Example: example}
	cluster := connect(command, cobra.ExactArgs(1), "text", "json")
	command.Flags().StringVar(&f.reason, "reason", "", "why, for those who find it")
	command.Flags().BoolVar(&f.wait, "wait", false, "return only when the result is observed: no Pods left, or all ready")
	command.Flags().StringVar(&f.timeout, "timeout", "5m", "how long --wait waits")
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "go ahead with a change that the bot would ask about")
	command.RunE = func(cmd *cobra.Command, args []string) error {
		request, err := f.request(cmd)
		if err != nil {
			return usageError(err)
		}
		request.Progress = func(line string) { cmd.PrintErrln("waiting:", terminal.OneLine(line)) }
		request.Subject, err = cluster.subject(args[0])
		ctx, finish := postponeSignal(cmd.Context())
		defer finish()
		var report terminal.Report
		switch {
		case errors.As(err, new(*exitError)):
			return err
		case err != nil:
			report = terminal.Refusal(args[0], err)
		default:
			report = terminal.Change(ctx, request)
		}
		switch {
		case report.Outcome.Succeeded():
			return cluster.print(cmd.OutOrStdout(), report)
		case cluster.output == "json":
			return &exitError{1, cluster.print(cmd.OutOrStdout(), report)}
		}
		cmd.PrintErr("kedabot: ", report.Text())
		return &exitError{status: 1}
	}
	return command
}

func (f *changeFlags) request(cmd *cobra.Command) (terminal.Request, error) {
	request := terminal.Request{Yes: f.yes, Terms: api.Terms{Reason: strings.Join(strings.Fields(terminal.OneLine(f.reason)), " ")}}
	timeout, err := scheduler.ParseDuration(f.timeout)
	forever := slices.Contains(intent.ForeverWords(), f.length)
	for _, found := range (intent.Typed{Reason: request.Terms.Reason, Forever: forever, AutoResume: f.autoResume}).Mistakes() {
		return request, errors.New(found.Problem + " " + found.Advice)
	}
	switch {
	case err != nil:
		return request, fmt.Errorf("--timeout: %w", err)
	case cmd.Flags().Changed("timeout") && !f.wait:
		// Ignoring it would let a script go on while the Pods still run.
		return request, errors.New("--timeout is how long --wait waits: add --wait, or leave --timeout out")
	case f.wait:
		request.WaitFor = timeout
	}
	if cmd.Name() == "resume" {
		return request, nil
	}
	request.Hold = &api.Hold{Mode: api.ModeCurrent}
	if cmd.Flags().Changed("replicas") {
		request.Hold = &api.Hold{Mode: api.ModeReplicas, Replicas: new(int32(f.replicas))}
	}
	if f.autoResume {
		request.Terms.AutoResume = api.AutoResumeSafe
	}
	if !forever {
		var length time.Duration
		if length, err = scheduler.ParseDuration(f.length); err != nil {
			return request, fmt.Errorf("--for: %w", err)
		}
		request.Terms.For = &metav1.Duration{Duration: length}
	}
	return request, nil
}
