package command

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// guesses serves what is not quite a command. It answers a read, and only ever offers a change.
type guesses struct {
	holds *hold.Reader
	run   runner
}

func syntaxOf(verb string) grammar.Syntax {
	all := syntaxes()
	return all[slices.IndexFunc(all, func(syntax grammar.Syntax) bool { return syntax.Verb == verb })]
}

// fromName is for a command whose target is a Pod or a namespace.
func (g guesses) fromName(ctx context.Context, c *call, args grammar.Args, misnamed *lookup.Misnamed) (view.Message, error) {
	meant, ok := reworded(c, args, misnamed.Meaning)
	if !ok {
		return view.Message{}, misnamed
	}
	what := "a namespace"
	if misnamed.Pod {
		what = "a Pod of `" + misnamed.Entry.Path() + "`"
	}
	return g.answer(ctx, c, "`"+args.Target.Name+"` looks like "+what+". ", []grammar.Args{meant})
}

// reworded puts what a target means in its place. It reports false for a command that cannot take that.
func reworded(c *call, args grammar.Args, meaning lookup.Meaning) (_ grammar.Args, ok bool) {
	var text string
	switch syntax := syntaxOf(args.Verb); {
	case meaning.Pod:
		text = args.WithTarget(meaning.Entry.Path())
	case meaning.Namespace == "" || args.Target.Name == "":
		return args, true
	case slices.Contains(syntax.Options, grammar.All):
		text = args.WithTarget("--all -n " + meaning.Namespace)
	case syntax.Operand == grammar.OptionalTarget:
		text = args.WithTarget("-n " + meaning.Namespace)
	case syntax.Reads:
		text = "list -n " + meaning.Namespace
	default:
		return args, false
	}
	args, err := grammar.Parse(text, syntaxes(), time.Now().In(c.Caller.Zone))
	return args, err == nil
}

// fromWords is for text that is no command. It returns mistake if nothing fits.
func (g guesses) fromWords(ctx context.Context, c *call, text string, mistake error) (view.Message, error) {
	readable, err := c.search.List(ctx, lookup.Query{}, lookup.InNamespace(""))
	if err != nil {
		return view.Message{}, mistake
	}
	plain, _ := c.search.PlainHPAs(ctx, lookup.Query{}, lookup.InNamespace("")) // a guess can do without them
	readable = append(readable, plain...)
	meaningOf := func(target lookup.Target) lookup.Meaning {
		return lookup.MeaningOf(lookup.Query{Target: target}, readable)
	}
	sentence := grammar.ReadSentence(text, syntaxes(), time.Now().In(c.Caller.Zone),
		func(target lookup.Target) bool { return meaningOf(target) != lookup.Meaning{} },
		func(word string) string { return lookup.NearName(word, readable) })
	var first lookup.Meaning
	if len(sentence.Names) > 0 {
		first = meaningOf(sentence.Names[0])
	}
	var meant []grammar.Args
	for _, args := range sentence.Guess(g.blanks(c, first.Entry)) {
		if args, ok := reworded(c, args, first); ok {
			meant = append(meant, args)
		}
	}
	switch {
	case len(meant) > 0:
		return g.answer(ctx, c, "", meant)
	case len(sentence.Names) == 0:
		return view.Message{}, mistake
	}
	return g.status(ctx, c, sentence.Names[0], first)
}

// blanks takes the first object that was named, which may be nil.
func (g guesses) blanks(c *call, named *lookup.Entry) (blanks grammar.Blanks) {
	var newest []*api.Pause
	for _, record := range g.holds.InForce() {
		switch spec := record.Spec; {
		case spec.Owner.User != c.Caller.User || spec.Window != "":
		case len(newest) > 0 && spec.Operation == newest[0].Spec.Operation:
			newest = append(newest, record)
		case len(newest) == 0 || spec.Since.After(newest[0].Spec.Since.Time):
			newest = []*api.Pause{record}
		}
	}
	paths := parallel.Map(newest, func(record *api.Pause) string { return record.Spec.Object.Path() })
	blanks.Mine = strings.Join(slices.Sorted(slices.Values(paths)), " ")
	if named == nil {
		return blanks
	}
	most := named.Scaler.Max()
	blanks.Room = fmt.Sprint(2 * most)
	count := c.fleet[named.Cluster].Inventory.CountOf(named.Scaler)
	if count != nil && *count < most {
		blanks.More = fmt.Sprint(min(max(2**count, 1), most))
	}
	if count != nil && *count/2 >= max(named.Scaler.Min(), 1) {
		blanks.Fewer = fmt.Sprint(*count / 2)
	}
	return blanks
}

func (g guesses) answer(ctx context.Context, c *call, lead string, meant []grammar.Args) (view.Message, error) {
	if syntaxOf(meant[0].Verb).Reads {
		message, err := g.run(ctx, c, meant[0])
		return message.Remark(lead + "I read that as `/keda " + meant[0].Typed() + "`."), err
	}
	// Where limits are off, one is offered only for want of anything else: its refusal names the nearest pause.
	if pauses := slices.DeleteFunc(slices.Clone(meant), grammar.Args.Limits); len(pauses) > 0 && !c.Caller.Config.AllowLimits {
		meant = pauses
	}
	var choices []api.Choice
	var commands []string
	for _, args := range meant {
		const longestLabel = 60
		choices = append(choices, api.Choice{Label: api.Clip(args.Typed(), longestLabel), Command: args.Text()})
		commands = append(commands, "`/keda "+args.Typed()+"`")
	}
	return view.Message{}, c.ask(ctx, meant[0], question{lead + "Do you mean " + strings.Join(commands, " or ") +
		"? Nothing has changed yet.", choices})
}

// status is the answer when only a name is understood.
func (g guesses) status(ctx context.Context, c *call, name lookup.Target, meaning lookup.Meaning) (view.Message, error) {
	args, subject := grammar.Args{Verb: "status", Target: name}, name.Name
	likeliest := []string{"why %s", "freeze %s for 1h", "pause %s at 0 for 1h"}
	switch {
	case meaning.Namespace != "":
		args, likeliest[0] = grammar.Args{Verb: "list", Namespace: meaning.Namespace}, "alerts -n "+meaning.Namespace
		subject = "--all -n " + meaning.Namespace
	case meaning.Pod:
		args.Target, subject = lookup.Target{Qualifier: meaning.Entry.Namespace, Name: meaning.Entry.Name}, meaning.Entry.Name
	}
	switch entry := meaning.Entry; {
	case entry == nil:
	case entry.Kind == keda.KindHPA:
		likeliest = []string{"why %s since 12h", "history %s", "list"}
	case entry.Scaler.Held():
		likeliest = []string{"resume %s", "extend %s by 1h", "history %s"}
	case entry.Kind == keda.ScaledJob:
		likeliest = []string{"why %s", "pause %s for 1h", "history %s"}
	}
	message, err := g.run(ctx, c, args)
	return message.Remark("You may want `/keda " + strings.ReplaceAll(strings.Join(likeliest, "`, `/keda "), "%s", subject) +
		"`. `/keda help` lists the rest."), err
}
