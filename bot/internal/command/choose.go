package command

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/config"
)

// question asks which of some readings of a command was meant.
type question struct {
	text    string
	choices []api.Choice
}

// whichTarget lists the objects that a name could mean.
func whichTarget(args grammar.Args, found []lookup.Entry, withCluster bool) question {
	paths := map[string]int{}
	for _, e := range found {
		paths[e.Cluster+e.Path()]++
	}
	var choices []api.Choice
	for _, e := range found {
		label, target := e.Path(), e.Qualified()
		if paths[e.Cluster+label] > 1 {
			label = e.Kind + " " + label
		}
		if withCluster {
			label = e.Cluster + ": " + label
			target += " --cluster " + e.Cluster
		}
		choices = append(choices, api.Choice{Label: label, Command: args.WithTarget(target)})
	}
	if len(found) == 1 {
		return question{"`" + args.Target.Name + "` may also be in a cluster that I cannot reach. Do you mean this one?", choices}
	}
	return question{"More than one autoscaler goes by `" + args.Target.Name + "`. Which do you mean?", choices}
}

// whichReading lists what a bare number could mean.
func whichReading(args grammar.Args, subject string) question {
	var number string
	var choices []api.Choice
	for _, reading := range args.Readings {
		word, value, _ := strings.Cut(reading, " ")
		number = strings.TrimSuffix(value, "m")
		label := map[string]string{
			"at": "At " + number + " replicas", "for": "For " + number + " minutes", "min": "At least " + number, "max": "At most " + number,
		}[word]
		choices = append(choices, api.Choice{Label: label, Command: args.WithReading(reading)})
	}
	if len(choices) == 1 {
		return question{"Did you mean `" + args.Readings[0] + "` for " + subject + "? Nothing has changed yet.", choices}
	}
	return question{"What is the `" + number + "` in your " + args.Verb + " of " + subject + "? Nothing has changed yet.", choices}
}

// whichCluster is needed if the objects are in several clusters, and the command does not say that it means them all.
func whichCluster(args grammar.Args, entries []lookup.Entry) (_ question, needed bool) {
	clusters := sets.New[string]()
	for _, e := range entries {
		clusters.Insert(e.Cluster)
	}
	var choices []api.Choice
	for _, id := range append(sets.List(clusters), config.AllClusters) {
		choices = append(choices, api.Choice{Label: id, Command: args.WithFlag("--cluster " + id)})
	}
	needed = len(clusters) > 1 && args.Cluster != config.AllClusters
	return question{"That matches autoscalers in more than one cluster. Which do you mean?", choices}, needed
}

// asked is a request that has ended in a question.
type asked struct{ message view.Message }

func (*asked) Error() string { return "a question was asked" }

// ask ends a request with a choice of commands. Buttons need a record, which a dry run must not leave.
func (c *call) ask(ctx context.Context, args grammar.Args, question question) error {
	op := c.Operation(intent.Intent{Kind: intent.Pause}.Spec())
	op.Spec.Choices = question.choices
	if args.DryRun || !view.FitButtons(question.choices) {
		op.Name = ""
	} else if err := c.journal.Ask(ctx, op); err != nil {
		return err
	}
	return &asked{view.Choices(question.text, op)}
}

// howLong offers lengths for an extension that names none.
func howLong(args grammar.Args, subject string) question {
	var choices []api.Choice
	for _, length := range []string{"30m", "1h", "4h", "1d"} {
		choices = append(choices, api.Choice{Label: "By " + length, Command: args.WithFlag("--for " + length)})
	}
	return question{"By how long should I extend " + subject +
		"? Nothing has changed yet. You can also type `by 2h` or `until 18:00`.", choices}
}
