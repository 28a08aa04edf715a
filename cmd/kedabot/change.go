package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/scheduler"
)

const changeHelp = `
It runs under your own kubeconfig, takes kubectl's connection flags, and needs no running bot.
NAME is an autoscaler's or its workload's, NAMESPACE/NAME, KIND/NAME or a glob. A change to many shows its preview, and is refused
without --yes. So is anything that the bot would ask about.
Exits with 0 when done, 1 when refused or not confirmed in time, and 2 for bad usage.`

type changeFlags struct {
	targets
	replicas, min, max            count
	only, length, reason, timeout string
	autoResume                    bool
	request                       terminal.Request
}

func newChangeFlags() *changeFlags {
	own := count{words: []string{string(intent.Current), string(intent.Peak)}}
	return &changeFlags{replicas: own, min: own, max: own}
}

func pauseCommand() *cobra.Command {
	flags := newChangeFlags()
	command := flags.command("pause", "Hold a workload at a count, or stop a ScaledJob starting Jobs",
		"  kedabot pause checkout -n payments --replicas 0 --for 1h --reason migration --wait")
	command.Flags().Var(&flags.replicas, "replicas", "the count to hold, zero included, or peak; without it, the count that runs now")
	flags.addDirection(command)
	return flags.withTerms(command)
}

func freezeCommand() *cobra.Command {
	flags := newChangeFlags()
	flags.request.Freezes = true
	command := flags.command("freeze", "Hold a workload at the count that it has now",
		"  kedabot freeze checkout -n payments --for 30m --auto-resume\n  kedabot freeze -A -l team=payments --only scale-in --yes")
	flags.addDirection(command)
	return flags.withTerms(command)
}

func limitCommand() *cobra.Command {
	flags := newChangeFlags()
	command := flags.command("limit", "Give a workload a floor, a cap or more room for a while",
		"  kedabot limit payments/checkout --max 30 --for 2h\n  kedabot limit -l team=payments --min current --yes")
	command.Flags().Var(&flags.min, "min", "the fewest replicas: a number, current or peak")
	command.Flags().Var(&flags.max, "max", "the most replicas or Jobs: a number, current or peak")
	command.Flags().BoolVar(&flags.request.Raises, "raise", false, "let a limit of many raise a maximum")
	return flags.withTerms(command)
}

func resumeCommand() *cobra.Command {
	flags := newChangeFlags()
	flags.replicas.words = []string{"previous"}
	command := flags.command("resume", "End a pause or a limit",
		"  kedabot resume checkout -n payments --replicas previous --wait --timeout 10m")
	command.Flags().Var(&flags.replicas, "replicas", "first hold this count, or previous, until its Pods are ready")
	command.Flags().BoolVar(&flags.request.Others, "others", false, "let a resume of many end holds that are not yours, such as Slack's")
	return command
}

func (f *changeFlags) addDirection(command *cobra.Command) {
	command.Flags().StringVar(&f.only, "only", "", "stop only scale-in, or only scale-out")
	directions := cobra.FixedCompletions([]string{string(api.ModeScaleIn), string(api.ModeScaleOut)}, cobra.ShellCompDirectiveNoFileComp)
	_ = command.RegisterFlagCompletionFunc("only", directions) // the flag exists
}

func (f *changeFlags) withTerms(command *cobra.Command) *cobra.Command {
	command.Flags().StringVar(&f.length, "for", scheduler.FormatDuration(config.Defaults().Reminders.Default.Duration),
		`how long it is meant to last, like 90s or 2d, or "ever" for no reminder`)
	command.Flags().BoolVar(&f.autoResume, "auto-resume", false, "have the running bot resume it when the time is up")
	return command
}

func (f *changeFlags) command(verb, short, example string) *cobra.Command {
	command := &cobra.Command{Use: verb + " NAME...", Short: short, Long: short + "." + changeHelp, Example: example}
	cluster := connect(command, cobra.ArbitraryArgs, "text", "json")
	f.addTo(command)
	command.Flags().StringVar(&f.reason, "reason", "", "why, for those who find it")
	command.Flags().BoolVar(&f.request.Wait, "wait", false, "return only when the result is observed: no Pods left, or all ready")
	command.Flags().StringVar(&f.timeout, "timeout", "5m", "how long --wait, or a resume at a count, waits")
	command.Flags().BoolVarP(&f.request.Yes, "yes", "y", false, "go ahead with a change to many, or one that the bot would ask about")
	command.Flags().BoolVar(&f.request.DryRun, "dry-run", false, "ask the API server and admission, and change nothing")
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(f.readHold(verb), f.readTerms(cmd)); err != nil {
			return usageError(err)
		}
		request := f.request
		request.Progress = func(line string) { cmd.PrintErrln(terminal.OneLine(line)) }
		ctx, finish := postponeSignal(cmd.Context())
		defer finish()
		var err error
		var reports terminal.Reports
		switch request.Subject, err = cluster.subject(args, f.targets); {
		case errors.As(err, new(*exitError)):
			return err
		case err != nil:
			reports = terminal.Refusal(api.ObjectRef{Name: cmp.Or(request.Query.Target.Name, "*")}, err)
		default:
			reports = terminal.Change(ctx, request)
		}
		var result interface{ Text() string } = reports
		if !request.Many() {
			result = reports.Items[0]
		}
		switch {
		case reports.Succeeded():
			return cluster.print(cmd.OutOrStdout(), result)
		case cluster.output == "json" || len(reports.Items) > 1:
			return &exitError{1, cluster.print(cmd.OutOrStdout(), result)}
		}
		cmd.PrintErr("kedabot: ", result.Text())
		return &exitError{status: 1}
	}
	return command
}

func (f *changeFlags) readHold(verb string) error {
	request, counted := &f.request, f.replicas.number != nil || f.replicas.word == string(intent.Peak)
	switch direction := api.Mode(f.only); {
	case verb == "resume" && f.replicas.String() == "0":
		return errors.New("--replicas: resume at previous, or at a count above zero")
	case verb == "resume":
		if f.replicas.String() != "" {
			request.Hold = hold.WarmUp(f.replicas.number)
		}
	case verb == "limit":
		request.Hold = &api.Hold{Mode: api.ModeLimit, Limit: api.Bounds{Min: f.min.number, Max: f.max.number}}
		request.Own = intent.OwnCounts{Min: intent.Own(f.min.word), Max: intent.Own(f.max.word)}
		if request.Hold.Limit.IsZero() && !request.Own.Limits() {
			return errors.New("give --min, --max or both")
		}
	case direction != "" && direction != api.ModeScaleIn && direction != api.ModeScaleOut:
		return fmt.Errorf("--only must be scale-in or scale-out, not %q", f.only)
	case direction != "" && counted:
		return errors.New("a count stops scaling both ways, so give --replicas or --only, not both")
	case counted:
		request.Hold, request.Own.Replicas = &api.Hold{Mode: api.ModeReplicas, Replicas: f.replicas.number}, intent.Own(f.replicas.word)
	default:
		request.Hold = &api.Hold{Mode: cmp.Or(direction, api.ModeCurrent)}
	}
	return nil
}

func (f *changeFlags) readTerms(cmd *cobra.Command) (err error) {
	request, forever := &f.request, slices.Contains(intent.ForeverWords(), f.length)
	request.Terms.Reason = strings.Join(strings.Fields(terminal.OneLine(f.reason)), " ")
	typed := intent.Typed{Bounds: request.Hold.Bounds(), Reason: request.Terms.Reason, Forever: forever, AutoResume: f.autoResume}
	for _, found := range typed.Mistakes() {
		return errors.New(found.Problem + " " + found.Advice)
	}
	switch request.Timeout, err = scheduler.ParseDuration(f.timeout); {
	case err != nil:
		return fmt.Errorf("--timeout: %w", err)
	case cmd.Flags().Changed("timeout") && !request.Wait && !request.Hold.WarmsUp():
		// Ignoring it would let a script go on while the Pods still run.
		return errors.New("--timeout is how long --wait waits: add --wait, or leave --timeout out")
	case forever || request.Hold.Resumes():
		return nil
	}
	if f.autoResume {
		request.Terms.AutoResume = api.AutoResumeSafe
	}
	request.Terms.For = &metav1.Duration{}
	if request.Terms.For.Duration, err = scheduler.ParseDuration(f.length); err != nil {
		return fmt.Errorf("--for: %w", err)
	}
	return nil
}
