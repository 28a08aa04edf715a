package view

import (
	"cmp"

	"github.com/slack-go/slack"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/keda"
)

func byManager(manager string) mrkdwn {
	if manager == "" {
		return ""
	}
	return " by " + code(manager)
}

// whereEnded is for a hold that no request in Slack has ended.
func whereEnded(ending *api.Ending) mrkdwn {
	if ending.Resumer != "" {
		return "from a terminal" + byManager(ending.Resumer)
	}
	return "outside kedabot" + byManager(ending.Manager)
}

// driftWords follows the object's name. held is the count that it was seen to hold.
func driftWords(kind string, drift *api.Drift, held *int32) mrkdwn {
	if drift.Hold.Limits() {
		return format("was *changed* outside kedabot%s: of its limit, only %s is left, and a resume keeps their change",
			byManager(drift.Manager), limitWords(drift.Hold.Limit))
	}
	if drift.Hold != nil {
		return format("was *changed* outside kedabot%s: it is now %s", byManager(drift.Manager), holdState(kind, *drift.Hold))
	}
	return format("was *scaled to %s*%s, and no longer holds at %s",
		number(ptr.Deref(drift.Replicas, 0)), byManager(drift.Manager), number(ptr.Deref(held, 0)))
}

// tell heads a message with its one line, or with a summary above its several.
func tell(op *api.Operation, first int, lines []mrkdwn, summary mrkdwn) Message {
	owner := audience(op.Terms(first))
	if len(lines) == 1 {
		return headed(format("⚠️ %s %s", owner, lines[0]))
	}
	message := headed(format("⚠️ %s %s of your %ss %s:", owner, number(len(lines)), sortOf(op.Spec.Targets[first].Hold), summary))
	for i := range lines {
		lines[i] = "• " + lines[i]
	}
	message.sayLines(firstOf(lines, "`/keda history` shows what happened"))
	return message
}

// Drift tells an owner that pauses which are still in force have been disturbed.
func Drift(op *api.Operation, targets []int) Message {
	var lines []mrkdwn
	scaled := false
	for _, i := range targets {
		target, result := &op.Spec.Targets[i], op.Status.Results[i]
		lines = append(lines, format("%s %s.", name(target.Object), driftWords(target.Object.Kind, result.Drift, result.Replicas)))
		scaled = scaled || result.Drift.Hold == nil
	}
	message := tell(op, targets[0], lines, "*no longer hold*")
	if scaled {
		message.aside("KEDA still reports Paused, and will not put the count back by itself. If a deploy did this, remove `replicas` " +
			"from its manifest.")
	}
	shown := pauses{operation: op.Name, shown: intent.Shown{Members: targets}}
	message.buttons(append([]button{shown.holdAgain()}, shown.resume(slack.StyleDefault)...)...)
	return message
}

// DriftOver replaces Drift once nothing is disturbed any more.
func DriftOver(op *api.Operation) Message {
	target, result := &op.Spec.Targets[0], op.Status.Results[0]
	switch {
	case intent.Of(op).Batch:
		return headed(format("✅ *Resolved*: the %s was disturbed outside kedabot, and no longer is.", batchNoun(op)))
	case result.Ending != nil:
		return headed(format("⏹️ The %s was disturbed outside kedabot. %s",
			changeOf(target.Object.Kind, target.Hold, name(target.Object)), endingWords(target, result.Ending)))
	case op.Stage(0) != api.StageHolding && op.Stage(0) != api.StageDraining:
		return headed(format("✅ *Resolved*: %s was disturbed outside kedabot, and is held as asked again.", name(target.Object)))
	}
	return headed(format("✅ *Resolved*: %s was disturbed outside kedabot, and now %s again.",
		name(target.Object), observed(target.Object.Kind, *target.Hold, result.Replicas)))
}

// Lost tells an owner that pauses have ended outside kedabot.
func Lost(op *api.Operation, targets []int) Message {
	var lines []mrkdwn
	lifted := false
	for _, i := range targets {
		target, ending := &op.Spec.Targets[i], op.Status.Results[i].Ending
		noun := holdNoun(target.Object.Kind, target.Hold)
		if ending.Cause == api.CauseDeleted {
			lines = append(lines, format("%s was *deleted* or re-created, which ends your %s, "+
				"unless a new object of that name has its annotations. Then I follow it again.%s",
				name(target.Object), noun, stranded(op.Status.Results[i].Replicas)))
			continue
		}
		if ending.Cause == api.CauseReplaced && ending.Resumer == "" {
			lines = append(lines, format("%s is under *another pause* now: your %s was replaced outside Slack%s. `/keda status` shows it.",
				name(target.Object), noun, byManager(ending.Manager)))
			continue
		}
		if ending.StillHeld || ending.Cause == api.CauseReplaced || target.Hold.Is(api.ModeWake) {
			lines = append(lines, format("Your %s was *ended* outside Slack%s. `/keda status` shows what decides now.",
				changeOf(target.Object.Kind, target.Hold, name(target.Object)), byManager(cmp.Or(ending.Resumer, ending.Manager))))
			continue
		}
		lifted = true
		if ending.Bounds != nil {
			lines = append(lines, format("%s is *no longer under your %s*: that was undone %s. Now %s.",
				name(target.Object), noun, whereEnded(ending), scalesWithin(target.Object.Kind, ending.Bounds)))
			continue
		}
		lines = append(lines, format("%s is *no longer paused*: your %s was removed %s.", name(target.Object), noun, whereEnded(ending)))
	}
	message := tell(op, targets[0], lines, "have *ended* outside kedabot")
	if op.Spec.Targets[targets[0]].Hold.Limits() && keda.ToolOf(op.Status.Results[targets[0]].Ending.Manager) == keda.Git {
		message.aside("Its next deploy would undo a new limit too. For bounds that are to stay, commit them.")
	}
	if lifted {
		message.buttons(pauses{operation: op.Name, shown: intent.Shown{Members: targets}}.holdAgain())
	}
	return message
}

// stranded warns that deleting an autoscaler is no resume.
func stranded(held *int32) mrkdwn {
	if held == nil {
		return ""
	}
	return format(" Without one, *nothing scales its workload*, which may still be at %s.", number(*held))
}
