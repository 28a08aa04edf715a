package grammar

import (
	"slices"
	"strings"
)

// Option is the long flag of something that a command may take.
type Option string

// The options.
const (
	Replicas   Option = "replicas"
	Min        Option = "min"
	Max        Option = "max"
	Raise      Option = "raise"
	AtMin      Option = "at-min"
	AtMax      Option = "at-max"
	Only       Option = "only"
	For        Option = "for"
	Until      Option = "until"
	Reason     Option = "reason"
	AutoResume Option = "auto-resume"
	Notify     Option = "notify"
	Namespace  Option = "namespace"
	Cluster    Option = "cluster"
	DryRun     Option = "dry-run"
	Paused     Option = "paused"
	Everywhere Option = "all-namespaces"
	Rule       Option = "rule"
	Up         Option = "up"
	Down       Option = "down"
	All        Option = "all"
	Selector   Option = "selector"
	Page       Option = "page"
	Cron       Option = "cron"
	Zone       Option = "tz"
	From       Option = "from"
	Since      Option = "since"
	By         Option = "by"
)

// OptionInfo says how an option is written and what it does.
type OptionInfo struct {
	Option Option
	// Short is another flag for it.
	Short string
	// Words stand for the flag in a sentence. Help shows the first.
	Words []string
	// Value names what follows it. A switch has none.
	Value string
	Help  string

	read func(*parser) error
}

func options() []OptionInfo {
	return []OptionInfo{
		{Option: Replicas, Words: []string{"at", "to"}, Value: "N", read: (*parser).readReplicas,
			Help: "Hold at N replicas, zero included. `current`, or no count, holds what runs now, and `peak` the most of the last hour. " +
				"A resume takes N or `previous`, and hands back once that many Pods are ready."},
		{Option: Min, Value: "N", read: func(p *parser) error { return p.readBound(&p.args.Min, &p.args.Own.Min) },
			Help: "Keep autoscaling, with at least N replicas. Also `min N` or `at least N`. `current` and `peak` are each workload's own."},
		{Option: Max, Value: "N", read: func(p *parser) error { return p.readBound(&p.args.Max, &p.args.Own.Max) },
			Help: "Keep autoscaling, with at most N replicas or Jobs. Also `max N`, `cap N`, `at most N` or `max current`."},
		{Option: Raise, read: func(p *parser) error { p.args.Raises = true; return nil },
			Help: "Let a limit of many raise a maximum. Without it, a cap only lowers."},
		{Option: Only, Words: []string{"only"}, Value: "DIRECTION", read: (*parser).readDirection,
			Help: "Stop only `scale-in` or only `scale-out`. Needs KEDA 2.18 or later."},
		{Option: For, Words: []string{"for"}, Value: "DURATION", read: (*parser).readDuration,
			Help: "How long: `90s`, `1h30m`, `45 min`, `1.5 hours`, `2d`. A pause or a limit can be for `ever`, with no reminder."},
		{Option: Until, Words: []string{"until", "till"}, Value: "TIME", read: (*parser).readTime,
			Help: "The same, as a time in your Slack time zone: `18:00`, `6pm`, `tomorrow 9:00`, `mon 9am`."},
		{Option: Reason, Words: []string{"because"}, Value: "TEXT", read: (*parser).readReason,
			Help: "The reason. `because` takes every word up to the next flag; the flag takes one word or a quoted phrase."},
		{Option: AutoResume, Words: []string{"auto-resume", "autoresume"}, read: (*parser).readAutoResume,
			Help: "Resume when the time is up, after a warning. Where a resume would ask first, it reminds instead: " +
				"`--auto-resume=always` accepts that up front."},
		{Option: Notify, Words: []string{"notify"}, Value: "@WHO", read: (*parser).readMentions,
			Help: "Remind these people or user groups too."},
		{Option: Namespace, Short: "n", Words: []string{"in"}, Value: "NAMESPACE", read: (*parser).readNamespace,
			Help: "Look only in this namespace."},
		{Option: Cluster, Value: "ID", read: (*parser).readCluster,
			Help: "Look in this cluster, or in `all`. The bot's own is `local`."},
		{Option: All, Words: []string{"all", "everything"}, read: func(p *parser) error { p.args.All = true; return nil },
			Help: "Every autoscaler in the namespace, after a preview."},
		{Option: Selector, Short: "l", Value: "LABELS", read: (*parser).readSelector,
			Help: "Those with these labels, as kubectl writes them: `tier=gold,team!=search`."},
		{Option: Page, Words: []string{"page"}, Value: "N", read: (*parser).readPage,
			Help: "Show this page of a long list."},
		{Option: Since, Words: []string{"since"}, Value: "DURATION", read: (*parser).readSince,
			Help: "Only the last `2h` or `7d`, or from `today`, `yesterday`, a time like `14:30` or a date like `2030-01-31`."},
		{Option: By, Words: []string{"by"}, Value: "@WHO", read: (*parser).readBy,
			Help: "Only what this person did, or holds: `@someone`, `me`, or a name that history shows."},
		{Option: Cron, Words: []string{"cron"}, Value: "SCHEDULE", read: (*parser).readCron,
			Help: "When each window starts: five fields like `\"0 20 * * 1-5\"`, or `@daily`."},
		{Option: From, Words: []string{"from"}, Value: "TIME", read: (*parser).readFrom,
			Help: "When a one-off window starts, or the earliest start of a cron. A skip is of the first start from then."},
		{Option: Zone, Value: "ZONE", read: (*parser).readZone,
			Help: "The window's time zone, like `Europe/Berlin`. It defaults to your own."},
		{Option: DryRun, Words: []string{"dry-run", "dryrun"}, read: func(p *parser) error { p.args.DryRun = true; return nil },
			Help: "Check rights and admission, show what would happen, and change nothing."},
		{Option: Paused, Words: []string{"paused"}, read: func(p *parser) error { p.args.Paused = true; return nil },
			Help: "Show only what is paused or limited."},
		{Option: AtMax, read: func(p *parser) error { p.args.AtMax = true; return nil },
			Help: "Show only what is at its maximum, and for how long. Also `at max`."},
		{Option: AtMin, read: func(p *parser) error { p.args.AtMin = true; return nil },
			Help: "The same for its minimum. Also `at min`."},
		{Option: Everywhere, Short: "A", read: func(p *parser) error { p.args.Everywhere = true; return nil },
			Help: "Mean every namespace, and not only the channel's own."},
		{Option: Rule, Words: []string{"rule"}, Value: "RULE", read: func(p *parser) error { p.args.Rule = p.take().word(); return nil },
			Help: "Only this rule, like `at-max`."},
		{Option: Up, Words: []string{"up"}, read: func(p *parser) error { return p.readShare(&p.args.Up) },
			Help: "Only for scaling out. Each direction can have its own value: `--up 2% --down 5%`."},
		{Option: Down, Words: []string{"down"}, read: func(p *parser) error { return p.readShare(&p.args.Down) },
			Help: "Only for scaling in."},
	}
}

// Info describes the option.
func (o Option) Info() OptionInfo {
	info, _ := optionFor(string(o))
	return info
}

func optionFor(flag string) (OptionInfo, bool) {
	return findOption(func(info OptionInfo) bool {
		return flag == string(info.Option) || flag != "" && strings.EqualFold(flag, info.Short)
	})
}

func optionForWord(word string) (OptionInfo, bool) {
	return findOption(func(info OptionInfo) bool { return slices.Contains(info.Words, word) })
}

func findOption(matches func(OptionInfo) bool) (OptionInfo, bool) {
	all := options()
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return all[i], true
	}
	return OptionInfo{}, false
}
