package view

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/keda"
)

func proposal(op *api.Operation, target *api.Target) mrkdwn {
	words := changeOf(target.Object.Kind, target.Hold, name(target.Object))
	if target.Terms != nil {
		words += " " + untilPhrase(target.Terms.Until)
	} else if !target.Hold.Resumes() {
		words += " " + lasting(op)
	}
	return words
}

func addQuestions(m *Message, target *api.Target) {
	texts := make([]string, len(target.Questions))
	for i, question := range target.Questions {
		texts[i] = question.Text
	}
	m.bullets(texts)
	switch holds := slices.Concat(target.Ended(), target.Stays); len(holds) {
	case 0:
	case 1:
		m.say(format("It is now %s %s.", holdState(target.Object.Kind, holds[0].Hold), ownership(&holds[0])))
		m.quote("Reason: ", holds[0].Reason)
	default:
		lines := []mrkdwn{"Its holds:"}
		for _, found := range holds {
			lines = append(lines, join(" · ", "• "+foundWords(target.Object.Kind, &found), brief(found.Reason)))
		}
		m.sayLines(lines)
	}
}

// Questions asks before a surprising change.
func Questions(op *api.Operation) Message {
	if intent.Of(op).Batch {
		return Preview(op, 0)
	}
	var message Message
	for i := range op.Spec.Targets {
		target := &op.Spec.Targets[i]
		message.lead(format("✋ *Please confirm* the %s. Nothing has changed yet.", proposal(op, target)))
		addQuestions(&message, target)
		message.footnotes(target.Caveats...)
	}
	label := "Resume anyway"
	if target := &op.Spec.Targets[0]; target.Hold != nil {
		label = keda.ShapeOf(target.Object.Kind, *target.Hold).Start + " anyway"
	}
	if target := &op.Spec.Targets[0]; target.Asks(api.TopicSeveralHolds) != nil {
		addEndOneButtons(&message, op, target)
		label += " (end all)"
	}
	message.buttons(confirmButton(label, op), cancelButton(op))
	return message
}

// addEndOneButtons takes rows of five, since Slack folds away what follows.
func addEndOneButtons(m *Message, op *api.Operation, target *api.Target) {
	var buttons []button
	for i, found := range target.Ended() {
		label := "End the " + keda.ShapeOf(target.Object.Kind, found.Hold).Name
		if whose := cmp.Or(found.Window, found.Owner.Name); whose != "" {
			label += " (" + clip(whose, 20) + ")"
		}
		buttons = append(buttons, button{label: label, action: Action{Verb: EndOne, Record: op.Name, Number: i}})
	}
	for row := range slices.Chunk(buttons, 5) {
		m.buttons(row...)
	}
}

// FitButtons reports whether the choices can be buttons. Slack folds away what follows the fifth, and one is Cancel.
func FitButtons(choices []api.Choice) bool {
	return len(choices) < 5 && !slices.ContainsFunc(choices, func(c api.Choice) bool { return len(c.Label) > maxButtonLabel })
}

// Choices asks which reading of a request was meant. question may set typed words off in backticks.
// If op has no name, it was not stored, and each choice is a command to type.
func Choices(question string, op *api.Operation) Message {
	const mostLines = 20
	message := headed("❓ " + sentence(question))
	choices := op.Spec.Choices
	if op.Name == "" {
		var lines []mrkdwn
		for _, choice := range choices[:min(mostLines, len(choices))] {
			lines = append(lines, "• "+code("/keda "+asTyped(choice.Command)))
		}
		message.sayLines(lines)
		if len(choices) > mostLines {
			message.aside(format("And %s more. Name the namespace with `-n`.", number(len(choices)-mostLines)))
		}
		return message
	}
	var buttons []button
	for i, choice := range choices {
		buttons = append(buttons, button{label: choice.Label, action: Action{Verb: Choose, Record: op.Name, Number: i}})
	}
	message.buttons(append(buttons, cancelButton(op))...)
	return message
}

func asTyped(command string) string {
	return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(command)
}

// DryRun shows what a request would do. Its results hold what admission said about each target.
func DryRun(op *api.Operation) Message {
	if len(op.Spec.Targets) == 0 {
		return NothingLeft(op)
	}
	if intent.Of(op).Batch {
		return bulkDryRun(op)
	}
	var message Message
	for i := range op.Spec.Targets {
		target := &op.Spec.Targets[i]
		if failure := op.Status.Results[i].Failure; failure != nil {
			message.lead(format("🧪 Dry run: the %s *would fail*. Nothing was changed.", proposal(op, target)))
			addFailure(&message, failure)
			continue
		}
		outcome := mrkdwn("*would go through*")
		if len(target.Questions) > 0 {
			outcome = "*would ask you first*"
		}
		message.lead(format("🧪 Dry run: the %s %s. Nothing was changed.", proposal(op, target), outcome))
		addQuestions(&message, target)
		for _, caveat := range target.Caveats {
			message.quote("⚠️ ", caveat)
		}
		if target.FrozenBelowPeak() {
			addPeak(&message, target.Replicas, target.Peak, true)
		}
		var now mrkdwn
		if target.Replicas != nil {
			now = format("It is at %s now. ", plural(*target.Replicas, "replica"))
		}
		if target.Bounds != nil {
			now += format("Afterwards, by its bounds, %s. ", scalesWithin(target.Object.Kind, target.Bounds))
		}
		if diff := annotationDiff(target); diff != "" {
			now += "KEDA's annotations would change like this:\n" + preformatted(diff)
		}
		message.say(now)
	}
	if op.Spec.Targets[0].Object.Kind == keda.ScaledObject {
		message.aside("KEDA skips its cpu and memory checks in a dry run, so the real write can still be refused.")
	}
	return message
}

func annotationDiff(target *api.Target) string {
	var lines []string
	for _, key := range keda.PauseKeys() {
		if before, was := target.Before[key]; was && before != target.Write[key] || was && before == "" {
			lines = append(lines, "- "+key+": "+clip(before, 40))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(target.Write)) {
		if key == keda.Limit {
			continue
		}
		sign := "+ "
		if target.Before[key] == target.Write[key] {
			sign = "  "
		}
		lines = append(lines, sign+key+": "+target.Write[key])
	}
	return strings.Join(lines, "\n")
}

// Outdated answers a button whose pauses have changed since its message. It shows them as they are now, with new buttons.
func Outdated(selection hold.Selection) Message {
	return asItIsNow("✋ That has *changed since that message*, so I changed nothing. This is how it is now:", selection)
}

// NotTakenOver shows the pauses of an offer that are still somebody else's.
func NotTakenOver(selection hold.Selection) Message {
	return asItIsNow(format("%s: *not yours*, as the terms have changed since the offer, or you lack the right. This is how it is now:",
		andMore(selection.Changed[0].Spec.Object, len(selection.Changed))), selection)
}

func asItIsNow(headline mrkdwn, selection hold.Selection) Message {
	const mostGroups = 5
	message := headed(headline)
	var keys []string
	groups := map[string][]outbox.Due{}
	for _, record := range selection.Changed {
		key, member := record.Spec.Key(), -1
		if selection.Made != nil {
			member = selection.Made.IndexOf(record.Spec.Object)
		}
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], outbox.Due{Record: record, Member: member})
	}
	for _, key := range keys[:min(mostGroups, len(keys))] {
		group := groups[key]
		message.say(format("The %s of %s is with %s.",
			sortOf(&group[0].Record.Spec.Hold), dueSubject(group), termsWords(group[0].Record.Spec.Terms)))
		addDetails(&message, group)
		addPauseButtons(&message, pausesOfDue(group), false)
	}
	if len(keys) > mostGroups {
		message.aside("`/keda list --paused` shows the rest.")
	}
	return message
}
