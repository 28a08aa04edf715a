package command

import (
	"context"
	"strings"

	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
)

// topic is a heading in the list of commands.
type topic string

const (
	looking   topic = "Look"
	holding   topic = "Hold and hand back"
	windowing topic = "Plan ahead"
	alerting  topic = "Alerts and tuning"
	asking    topic = "Rights and help"
)

const targetHelp = "A target is `name`, `namespace/name` or `kind/name`. A workload's name finds its autoscaler."

func help(_ context.Context, _ *call, args grammar.Args) (view.Message, error) {
	if args.Topic != "" {
		var message view.Message
		family, _, _ := strings.Cut(args.Topic, " ")
		for _, command := range table(parts{}) {
			if command.Verb == args.Topic || strings.HasPrefix(command.Verb, family+" ") {
				message = message.Then(command.help())
			}
		}
		return message, nil
	}
	most := []string{
		"`/keda why checkout`  Why is it at this count?",
		"`/keda freeze checkout for 1h`  Hold it at the count that it has now.",
		"`/keda pause checkout at 0 for 2h because migration`  Hold it at a count.",
		"`/keda resume checkout`  Hand it back to KEDA.",
		"`/keda`  What is paused or alerting?",
	}
	var rest []string
	for _, group := range []topic{looking, holding, windowing, alerting, asking} {
		var verbs []string
		for _, command := range table(parts{}) {
			if command.topic == group {
				verbs = append(verbs, "`"+command.Verb+"`")
			}
		}
		rest = append(rest, "*"+string(group)+":* "+strings.Join(verbs, ", "))
	}
	return view.Help("*Pause, freeze, limit and resume KEDA autoscaling.*", strings.Join(most, "\n"), strings.Join(rest, "\n"),
		"`/keda help limit` explains one command. "+targetHelp+" Add `--dry-run` to try a change first. "+
			"In a thread, mention me instead of typing a slash command."), nil
}

func (c command) help() view.Message {
	var options []string
	for _, option := range c.Options {
		info := option.Info()
		options = append(options, "• "+strings.Join(spellings(info), " or ")+": "+info.Help)
	}
	return view.Help("`"+c.usage()+"`\n"+c.summary,
		strings.Join(options, "\n"),
		"```\n/keda "+strings.Join(c.examples, "\n/keda ")+"\n```",
		"Needs "+c.needs)
}

func (c command) usage() string {
	operands := map[grammar.Operand]string{
		grammar.RequiredTarget: " TARGET", grammar.OptionalTarget: " [TARGET]", grammar.OptionalVerb: " [COMMAND]",
		grammar.TargetAndShare: " TARGET [PERCENT|default]",
	}
	usage := "/keda " + c.Verb + operands[c.Operand]
	if len(c.Options) > 0 {
		usage += " [OPTIONS]"
	}
	return usage
}

func spellings(info grammar.OptionInfo) []string {
	var names []string
	if len(info.Words) > 0 && info.Value != "" {
		names = append(names, info.Words[0])
	}
	if info.Short != "" {
		names = append(names, "-"+info.Short)
	}
	names = append(names, "--"+string(info.Option))
	for i, name := range names {
		names[i] = "`" + strings.TrimSpace(name+" "+info.Value) + "`"
	}
	return names
}
