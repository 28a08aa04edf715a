package view

import (
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/outbox"
)

func blockedRow(target *api.Target, failure *api.Failure) row {
	if failure.Needless {
		return newRow(finished, "⏭️", "done already", target.Object, brief(failure.Summary))
	}
	return newRow(needsALook, "🚫", "blocked", target.Object, "*blocked*", brief(failure.Summary))
}

func resultRow(op *api.Operation, index int) row {
	target, result := &op.Spec.Targets[index], &op.Status.Results[index]
	object := target.Object
	switch op.Stage(index) {
	case api.StageFailed:
		return blockedRow(target, result.Failure)
	case api.StageUnknown:
		return newRow(needsALook, "⚠️", "unknown", object, "*I cannot tell whether it was changed*", brief(result.Failure.Summary))
	case api.StageEnded:
		if handedBack(target, result.Ending) {
			return newRow(finished, "✅", "done", object, format("*warmed up* at %s, and was handed back", number(*target.Hold.Replicas)))
		}
		state := endedState(result.Ending, "ended")
		return newRow(finished, "⏹️", state, object, "*"+state+"*", endingWords(target, result.Ending))
	case api.StageDrifted:
		return newRow(needsALook, "⚠️", "disturbed", object, driftWords(object.Kind, result.Drift, result.Replicas))
	case api.StageStalled:
		return newRow(needsALook, "⚠️", "not confirmed", object, "*not confirmed*", brief(strings.Join(result.Problems, " ")))
	case api.StageStarting:
		return newRow(underWay, "🟡", "starting", object, startingWords(target, result.Pods), brief(result.Pods.Stuck))
	case api.StageOverridden:
		return newRow(finished, "⏬", "overridden", object, "*overridden*", "another hold decides for now")
	case api.StageResumed:
		if target.Effect().Pauses() {
			return newRow(finished, "⏸️", "still held", object, stillHeldWords(target, result.Replicas))
		}
		return newRow(finished, "▶️", "done", object, "is *resumed*")
	case api.StageDraining:
		return newRow(underWay, "🟡", "draining", object, observed(object.Kind, *target.Hold, result.Replicas), drainWords(result.Drain))
	case api.StageHolding:
		held := observed(object.Kind, *target.Hold, result.Replicas)
		if target.Hold.WarmUp {
			return newRow(underWay, "🟡", "ready", object, held)
		}
		if target.FrozenBelowPeak() {
			return newRow(underWay, "⏸️", "done", object, held, peakWords(target.Replicas, target.Peak))
		}
		return newRow(finished, heldIcon(target.Hold), "done", object, held)
	case api.StagePending, api.StageRequested:
	}
	return newRow(underWay, "⏳", "requested", object, "requested")
}

func drainWords(drain *api.Drain) mrkdwn {
	switch {
	case drain.Unknown != "":
		return "I cannot tell what still runs"
	case drain.Pods+drain.Jobs == 0:
		return "checking whether anything still runs"
	}
	return stillRunning(drain.Pods, drain.Jobs)
}

// held lists the targets whose pause is in force, and is ours to follow.
func held(op *api.Operation) (indexes []int) {
	for i := range op.Status.Results {
		if op.Stage(i).InForce() && intent.MakesPause(&op.Spec.Targets[i]) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func warmsUp(op *api.Operation) bool {
	return slices.ContainsFunc(op.Spec.Targets, func(target api.Target) bool { return target.Hold.WarmsUp() })
}

// termsDiffer reports whether no one owner and deadline are true of all the pauses in force.
func termsDiffer(op *api.Operation) bool {
	members := held(op)
	return slices.ContainsFunc(members, func(i int) bool { return termsWords(op.Terms(i)) != termsWords(op.Terms(members[0])) })
}

// batchByline gives only terms that every pause in force has.
func batchByline(op *api.Operation) mrkdwn {
	by, members := mention(op.Spec.By.User), held(op)
	switch {
	case intent.WindowOf(op) != "" && !slices.ContainsFunc(op.Status.Results, func(result api.Result) bool { return result.Terms != nil }):
		return windowByline(op)
	case intent.Of(op).Kind == intent.Expire:
		return format("Automatically, as %s asked.", by)
	case warmsUp(op) && len(members) > 0:
		return format("By %s. I hand them back to KEDA once their Pods are ready.", by)
	case termsDiffer(op):
		return format("By %s. Their owners or deadlines differ, so each row gives its own.", by)
	case len(members) > 0 && op.Terms(members[0]).Owner.User != op.Spec.By.User:
		return format("By %s, now with %s.", by, termsWords(op.Terms(members[0])))
	case len(members) > 0 && (op.Status.Results[members[0]].Terms != nil || op.Spec.Targets[members[0]].Terms != nil):
		return format("By %s.", termsWords(op.Terms(members[0])))
	case len(members) == 0 && !op.Has(api.StagePending):
		return format("By %s.", by)
	}
	return format("By %s%s.", by, batchTerms(op))
}

// Batch is the one message about a bulk change, or a further page of it.
func Batch(op *api.Operation, page int) Message {
	rows := make([]row, len(op.Status.Results))
	var overruled []string
	for i, result := range op.Status.Results {
		rows[i] = resultRow(op, i)
		for _, owner := range outbox.Overruled(&op.Spec.Targets[i]) {
			if result.Written() && owner.User != op.Spec.By.User {
				overruled = append(overruled, owner.User)
			}
		}
	}
	if termsDiffer(op) || intent.Of(op).Kind == intent.Expire {
		for _, i := range held(op) {
			rows[i].line += " · with " + termsWords(op.Terms(i))
		}
	}
	rows = append(rows, skippedRows(op)...)

	message := headed(format("%s The %s: *%s*.\n%s", batchIcon(op), batchNoun(op), tally(rows), batchByline(op)))
	message.quote("Reason: ", op.Spec.Reason)
	if len(overruled) > 0 {
		message.say(format("It ends or overrides holds of %s.", mentions(overruled...)))
	}
	addSharedCaveats(&message, op)
	dropped := addDropped(&message, op, func(i int) bool { return op.Stage(i).InForce() })
	addPage(&message, op, rows, page)
	if op.Has(api.StageFailed) {
		message.aside("For one that is blocked, send the command for it alone: I then show how to clear that.")
	}
	if buttons := batchButtons(op); len(buttons) > 0 {
		message.buttons(buttons...)
	}
	if dropped {
		addPeakButtons(&message, op.Name)
	}
	return message
}

func batchIcon(op *api.Operation) mrkdwn {
	switch {
	case op.Has(api.StagePending, api.StageRequested, api.StageDraining, api.StageStarting):
		return "⏳"
	case op.Has(api.StageFailed, api.StageUnknown, api.StageDrifted, api.StageStalled):
		return "⚠️"
	case op.Has(api.StageHolding, api.StageResumed, api.StageOverridden), warmsUp(op):
		return "✅"
	}
	return "⏹️"
}

func batchButtons(op *api.Operation) []button {
	all, members := pauses{operation: op.Name}, held(op)
	if warmsUp(op) && len(members) > 0 {
		return []button{all.button("Resume now", Resume, slack.StyleDefault)}
	}
	if op.Spec.Action == api.ActionResume {
		return undoResumeButtons(op)
	}
	if len(members) == 0 {
		return nil
	}
	buttons := []button{all.button("Undo: resume these", Undo, slack.StyleDefault)}
	if slices.ContainsFunc(op.Spec.Targets, func(t api.Target) bool { return t.Ends != nil || len(t.Stays) > 0 }) {
		buttons[0].label = "Undo"
	}
	// An undo leaves alone what has been extended or taken over.
	if slices.ContainsFunc(members, func(i int) bool { return op.Status.Results[i].Terms != nil }) {
		buttons = append(buttons, all.button("Resume all", Resume, slack.StyleDefault))
	}
	for _, i := range members {
		all = all.from(op.Spec.Targets[i].Hold, op.Spec.Targets[i].Previous)
	}
	buttons = append(append(buttons, all.warmUp()...), all.takeOver())
	if op.Has(api.StageDrifted) {
		buttons = append(buttons, all.holdAgain())
	}
	return buttons
}

func undoResumeButtons(op *api.Operation) []button {
	label, resumed := "Undo", false
	for i, target := range op.Spec.Targets {
		if target.Hold != nil {
			label = "Pause the resumed ones again"
		} else if op.Stage(i).InForce() {
			resumed = true
		}
	}
	if !resumed || intent.Of(op).Kind == intent.Expire {
		return nil
	}
	return []button{pauses{operation: op.Name}.button(label, Undo, slack.StyleDefault)}
}

// someOf lists some targets of a batch under a headline.
func someOf(op *api.Operation, targets []int, headline mrkdwn) Message {
	lines := make([]mrkdwn, len(targets))
	for n, i := range targets {
		lines[n] = resultRow(op, i).line
	}
	message := headed(headline)
	message.sayLines(firstOf(lines, "the batch's own message lists them"))
	return message
}

// addSharedCaveats shows the first few that hold for the members in force, each once.
func addSharedCaveats(m *Message, op *api.Operation) {
	const most = 3
	var caveats []string
	objects := map[string][]api.ObjectRef{}
	for _, i := range held(op) {
		for _, caveat := range op.Spec.Targets[i].Caveats {
			if objects[caveat] == nil {
				caveats = append(caveats, caveat)
			}
			objects[caveat] = append(objects[caveat], op.Spec.Targets[i].Object)
		}
	}
	for _, caveat := range caveats[:min(most, len(caveats))] {
		m.say(format("⚠️ %s: %s", andMore(objects[caveat][0], len(objects[caveat])), sentence(clip(caveat, 400))))
	}
}
