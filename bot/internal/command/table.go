package command

import (
	"github.com/kedabot/kedabot/bot/internal/grammar"
)

// command is one row of the table that drives parsing, help and docs/commands.md.
type command struct {
	grammar.Syntax
	topic   topic
	summary string
	// needs is the RBAC that it takes, in words.
	needs    string
	examples []string
	run      runner
}

type options = []grammar.Option

// ofAWindow are the options of a command that changes one.
func ofAWindow() options {
	return options{grammar.Reason, grammar.All, grammar.Selector, grammar.Namespace, grammar.Everywhere, grammar.Cluster}
}

// table takes empty parts where only its words are wanted.
func table(p parts) []command {
	return []command{
		{
			Syntax: grammar.Syntax{Verb: "pause", Form: true, Operand: grammar.RequiredTarget, Options: options{
				grammar.Replicas, grammar.Only, grammar.Min, grammar.Max, grammar.For, grammar.Until, grammar.Reason, grammar.AutoResume,
				grammar.Notify, grammar.All, grammar.Selector, grammar.Namespace, grammar.Everywhere, grammar.Cluster, grammar.DryRun,
			}},
			topic:   holding,
			summary: "Hold a workload at a count, or stop a ScaledJob starting Jobs.",
			needs:   "`pause`. With no count, on a ScaledObject, `freeze` will do. `--auto-resume`, and overriding a pause, also need `resume`.",
			examples: []string{
				"pause checkout at 0 for 2h because database migration",
				`pause payments/checkout --replicas 3 --until 18:00 --reason "load test"`,
				"pause scaledjob/reports for 1d --auto-resume",
				"pause checkout cart-* at peak",
			},
			run: p.pauses.pause,
		},
		{
			Syntax: grammar.Syntax{Verb: "freeze", Form: true, Operand: grammar.RequiredTarget, Options: options{
				grammar.Only, grammar.For, grammar.Until, grammar.Reason, grammar.AutoResume, grammar.Notify,
				grammar.All, grammar.Selector, grammar.Namespace, grammar.Everywhere, grammar.Cluster, grammar.DryRun,
			}},
			topic:   holding,
			summary: "Hold a workload at the count that it has now.",
			needs:   "`freeze` or `pause`; for a ScaledJob, `pause`. `--auto-resume`, and overriding a pause, also need `resume`.",
			examples: []string{
				"freeze checkout 30m", "freeze checkout --only scale-in because traffic is about to return", "freeze --all -n payments",
			},
			run: p.pauses.pause,
		},
		{
			Syntax: grammar.Syntax{Verb: "limit", Aliases: []string{"cap"}, Form: true, Operand: grammar.RequiredTarget, Options: options{
				grammar.Min, grammar.Max, grammar.Raise, grammar.For, grammar.Until, grammar.Reason, grammar.AutoResume, grammar.Notify,
				grammar.All, grammar.Selector, grammar.Namespace, grammar.Everywhere, grammar.Cluster, grammar.DryRun,
			}},
			topic:   holding,
			summary: "Give a workload a floor, a cap or more room for a while. It keeps autoscaling.",
			needs:   "`limit`, and `allowLimits` in the config. `--auto-resume`, and overriding a limit, also need `resume`.",
			examples: []string{
				"limit checkout min 20 for 3h because sale", "limit consumer max 30 for 2h", "limit consumer at most 5 until 18:00 --auto-resume",
				"limit -l team=payments min current for 2h",
			},
			run: p.pauses.pause,
		},
		{
			Syntax: grammar.Syntax{Verb: "resume", Aliases: []string{"unpause", "unfreeze"}, Operand: grammar.RequiredTarget, Options: options{
				grammar.Replicas, grammar.For, grammar.Until, grammar.Reason, grammar.All, grammar.Selector, grammar.Namespace,
				grammar.Everywhere, grammar.Cluster, grammar.DryRun,
			}},
			topic:   holding,
			summary: "End a pause or a limit, whoever made it. Of several, it asks which. With a length, it is paused again after that.",
			needs:   "`resume`. At a count, also `pause`.",
			examples: []string{
				"resume checkout", "resume checkout at previous", "resume staging-web for 1h",
				"resume deploy/checkout -n payments --dry-run", "resume -l tier=gold -A",
			},
			run: p.pauses.resume,
		},
		{
			Syntax: grammar.Syntax{Verb: "extend", Operand: grammar.RequiredTarget, Filler: "by", Options: options{
				grammar.For, grammar.Until, grammar.Reason, grammar.Notify, grammar.All, grammar.Selector, grammar.Namespace,
				grammar.Everywhere, grammar.Cluster,
			}},
			topic:   holding,
			summary: "Give a pause or a limit more time, counted from its deadline, or from now if that has passed. With no length, it asks.",
			needs:   "the right that it takes to start that pause or limit.",
			examples: []string{"extend checkout by 1h", "extend checkout until 18:00 because the migration is slow",
				"extend -l team=payments by 1h"},
			run: p.amendments.extend,
		},
		{
			Syntax: grammar.Syntax{Verb: "adopt", Aliases: []string{"takeover", "take-over"}, Operand: grammar.RequiredTarget, Options: options{
				grammar.For, grammar.Until, grammar.Reason, grammar.Notify, grammar.All, grammar.Selector, grammar.Namespace,
				grammar.Everywhere, grammar.Cluster,
			}},
			topic:    holding,
			summary:  "Become the owner of a pause or a limit, somebody else's or one made outside kedabot, and get its reminders.",
			needs:    "the right that it takes to start that pause or limit.",
			examples: []string{"adopt checkout", "adopt checkout for 1d because it waits for the vendor"},
			run:      p.amendments.adopt,
		},
		{
			Syntax: grammar.Syntax{
				Verb: "status", Reads: true, Operand: grammar.OptionalTarget, Options: options{grammar.Namespace, grammar.Everywhere, grammar.Cluster},
			},
			topic:    looking,
			summary:  "Show one autoscaler as it is now. With no target, the same as `list`.",
			needs:    "`get` or `list`.",
			examples: []string{"status checkout"},
			run:      p.reads.status,
		},
		{
			Syntax: grammar.Syntax{
				Verb: "why", Reads: true, Aliases: []string{"explain"}, Operand: grammar.RequiredTarget,
				Options: options{grammar.Since, grammar.Namespace, grammar.Cluster},
			},
			topic:    looking,
			summary:  "Say why a workload is at its count, with the load, its ready Pods and its rescales. It explains a plain HPA too.",
			needs:    "`get` or `list`.",
			examples: []string{"why checkout", "why checkout since 12h"},
			run:      p.reads.why,
		},
		{
			Syntax: grammar.Syntax{
				Verb: "list", Reads: true, Aliases: []string{"ls"},
				Options: options{
					grammar.Paused, grammar.By, grammar.AtMax, grammar.AtMin, grammar.Selector, grammar.Page, grammar.Namespace, grammar.Everywhere,
					grammar.Cluster,
				},
			},
			topic:    looking,
			summary:  "List the autoscalers that you may see, paused and limited ones first.",
			needs:    "`get` or `list`, for a whole namespace.",
			examples: []string{"list", "list --paused -n payments", "list -l team=payments at max", "list by me"},
			run:      p.reads.list,
		},
		{
			Syntax: grammar.Syntax{
				Verb: "history", Reads: true, Operand: grammar.OptionalTarget,
				Options: options{grammar.Since, grammar.By, grammar.Page, grammar.Namespace, grammar.Everywhere, grammar.Cluster},
			},
			topic: looking,
			summary: "Show one timeline: changes in Slack and outside, drift, missed windows, silences and alerts. " +
				"For one workload, also its rescales.",
			needs:    "`get` or `list`.",
			examples: []string{"history checkout", "history -n payments since 2d by me", "history checkout page 2"},
			run:      p.reads.history,
		},
		{
			Syntax:   grammar.Syntax{Verb: "alerts", Reads: true, Options: options{grammar.Namespace, grammar.Everywhere, grammar.Cluster}},
			topic:    alerting,
			summary:  "List the open alerts, and the silences.",
			needs:    "`get` or `list`, for a whole namespace.",
			examples: []string{"alerts"},
			run:      p.reads.listAlerts,
		},
		{
			Syntax: grammar.Syntax{
				Verb: "check", Reads: true, Operand: grammar.OptionalTarget, Options: options{grammar.Namespace, grammar.Everywhere, grammar.Cluster},
			},
			topic:    alerting,
			summary:  "Run the rules now, on one autoscaler or on all that you may see.",
			needs:    "`get` or `list`.",
			examples: []string{"check checkout", "check -n payments"},
			run:      p.checks.check,
		},
		{
			Syntax: grammar.Syntax{Verb: "silence", Aliases: []string{"mute"}, Operand: grammar.OptionalTarget, Options: options{
				grammar.Rule, grammar.For, grammar.Until, grammar.Reason, grammar.Namespace, grammar.Everywhere, grammar.Cluster,
			}},
			topic:   alerting,
			summary: "Keep the alerts of an object, a rule or a namespace out of Slack for a time.",
			needs:   "`silence`, on all that it covers. A rule alone covers the channel's namespace, or all if it has none.",
			examples: []string{
				"silence checkout for 2h because we are on it", "silence --rule at-max -n payments for 1w", "silence -n staging until mon 9am",
			},
			run: p.silences.silence,
		},
		{
			Syntax: grammar.Syntax{Verb: "unsilence", Aliases: []string{"unmute"}, Operand: grammar.OptionalTarget, Options: options{
				grammar.Rule, grammar.Namespace, grammar.Everywhere, grammar.Cluster,
			}},
			topic:    alerting,
			summary:  "End a silence early.",
			needs:    "`silence`.",
			examples: []string{"unsilence checkout"},
			run:      p.silences.unsilence,
		},
		{
			Syntax: grammar.Syntax{Verb: "tolerance", Operand: grammar.TargetAndShare, Options: options{
				grammar.Up, grammar.Down, grammar.Reason, grammar.Namespace, grammar.Cluster, grammar.DryRun,
			}},
			topic:    alerting,
			summary:  "Show or change how far a metric must be from its target before the HPA scales.",
			needs:    "`get` or `list` for the YAML. To set it, also `patch`, and `allowSpecChanges` in the config.",
			examples: []string{"tolerance checkout 2%", "tolerance checkout --up 2% --down 15%", "tolerance checkout default"},
			run:      p.tolerances.tolerance,
		},
		{
			Syntax: grammar.Syntax{Verb: "schedule add", Aliases: []string{"schedule create"}, Operand: grammar.RequiredTarget, Options: options{
				grammar.Replicas, grammar.Only, grammar.Min, grammar.Max, grammar.Raise, grammar.Cron, grammar.From, grammar.For, grammar.Until,
				grammar.Zone, grammar.Reason, grammar.All, grammar.Selector, grammar.Namespace, grammar.Everywhere, grammar.Cluster, grammar.DryRun,
			}},
			topic:   windowing,
			summary: "Pause or limit workloads in a window, once or again and again. What a glob, `-l` or `--all` covers is found at each start.",
			needs:   "`schedule`, the verb of its mode, and `resume`: now, and at each start.",
			examples: []string{
				`schedule add checkout at 0 --cron "0 20 * * 1-5" --for 11h --tz Europe/Berlin`,
				"schedule add checkout min 20 from tomorrow 8:30 until 12:00 because sale",
				`schedule add --all -n staging at 0 --cron "0 20 * * 5" until mon 7:00`,
			},
			run: p.windows.add,
		},
		{
			Syntax: grammar.Syntax{
				Verb: "schedule list", Reads: true, Aliases: []string{"schedule", "schedules", "schedule ls", "schedule show"},
				Operand: grammar.OptionalTarget,
				Options: options{grammar.Namespace, grammar.Everywhere, grammar.Cluster},
			},
			topic:    windowing,
			summary:  "List the windows, with the ID and the next start of each.",
			needs:    "`get` or `list`.",
			examples: []string{"schedule list"},
			run:      p.windows.list,
		},
		{
			Syntax: grammar.Syntax{
				Verb: "schedule skip", Operand: grammar.RequiredTarget, Options: append(options{grammar.From}, ofAWindow()...),
			},
			topic:    windowing,
			summary:  "Leave out the next start of a window, named by its target or its ID.",
			needs:    "`schedule`.",
			examples: []string{"schedule skip checkout", "schedule skip --all -n staging from fri 18:00"},
			run:      p.windows.skip,
		},
		{
			Syntax: grammar.Syntax{
				Verb: "schedule unskip", Aliases: []string{"unskip"}, Operand: grammar.RequiredTarget,
				Options: append(options{grammar.From}, ofAWindow()...),
			},
			topic:    windowing,
			summary:  "Take back the next skip of a window.",
			needs:    "`schedule`.",
			examples: []string{"schedule unskip checkout"},
			run:      p.windows.unskip,
		},
		{
			Syntax: grammar.Syntax{
				Verb: "schedule remove", Aliases: []string{"schedule rm", "schedule delete"}, Operand: grammar.RequiredTarget,
				Options: ofAWindow(),
			},
			topic:    windowing,
			summary:  "Remove a window. A hold that it has started still ends as planned.",
			needs:    "`schedule`.",
			examples: []string{"schedule remove checkout"},
			run:      p.windows.remove,
		},
		{
			Syntax:   grammar.Syntax{Verb: "whoami", Reads: true, Options: options{grammar.Namespace, grammar.Cluster}},
			topic:    asking,
			summary:  "Show who you are to Kubernetes in this channel, and what that allows.",
			needs:    "nothing.",
			examples: []string{"whoami"},
			run:      p.identities.whoami,
		},
		{
			Syntax:   grammar.Syntax{Verb: "help", Reads: true, Operand: grammar.OptionalVerb},
			topic:    asking,
			summary:  "Show the commands, or the details of one.",
			needs:    "nothing.",
			examples: []string{"help pause"},
			run:      help,
		},
	}
}

func syntaxes() []grammar.Syntax {
	var all []grammar.Syntax
	for _, command := range table(parts{}) {
		all = append(all, command.Syntax)
	}
	return all
}
