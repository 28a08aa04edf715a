package view

import (
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/intent"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/pause"
	"github.com/kedabot/kedabot/internal/remedy"
	"github.com/kedabot/kedabot/internal/window"
)

// Status describes one object as it is now.
func Status(scaler *keda.Scaler, status *pause.Status, thresholds remedy.Thresholds) Message {
	found, seen, object := status.Pause, status.Seen, name(status.Object)
	verdict := seen.Verdict()
	var message Message
	switch working := len(verdict.Problems) == 0; {
	case status.Drift != nil && status.Drift.Hold == nil:
		message = headed(format("⚠️ %s is paused, but %s.", object, driftWords(scaler.Kind, status.Drift, status.Held)))
	case found != nil && working:
		message = headed(format("⏸️ %s %s.", object, observed(scaler.Kind, found.Hold, seen.Replicas)))
	case found != nil:
		message = headed(format("⚠️ %s should be %s, but that is *not confirmed*.", object, holdState(scaler.Kind, found.Hold)))
	case !working || seen.NotReady != "":
		message = headed(format("⚠️ %s is not paused, but *something is wrong*.", object))
	case seen.Replicas != nil:
		message = headed(format("▶️ %s is *autoscaling*, at %s.", object, plural(*seen.Replicas, "replica")))
	default:
		message = headed(format("▶️ %s is *autoscaling*.", object))
	}
	if found != nil {
		message.say(format("Paused %s%s.", ownership(found), overdue(found)))
		message.quote("Reason: ", found.Reason)
	}
	message.bullets(verdict.Problems)
	if running := seen.Running; running != nil {
		pods, jobs := max(len(running.Pods), int(running.Reported)), len(running.Jobs)
		switch {
		case running.Unknown != "":
			message.footnotes("I cannot tell what is running: " + running.Unknown)
		case pods+jobs > 0:
			message.say(stillRunning(pods, jobs) + ".")
		case found != nil && len(verdict.Problems) == 0:
			message.say(noneLeft(scaler.Kind) + ".")
		}
	}
	message.footnotes(verdict.Notes...)
	if obstacle := status.Obstacle; obstacle != nil {
		message.say("⚠️ *The automatic resume has not happened.*")
		message.failure(&obstacle.Failure)
	}
	message.peak(seen.Replicas, status.Peak, found == nil || found.Hold.Mode == api.ModeCurrent)
	if scaler.Kind == keda.ScaledObject {
		message.thresholds(thresholds)
	}
	message.aside(settings(scaler))
	message.rowButtons(Row{Object: status.Object, Standing: status.Standing})
	return message
}

// Beside adds, to an object's status, its open alerts and its windows.
func (m Message) Beside(alerts []*api.Alert, schedules []window.Listed) Message {
	var lines []mrkdwn
	for _, alert := range alerts {
		lines = append(lines, format("%s *%s* is open: `/keda check %s` explains it.", mark(alert.Spec.Severity),
			title(alert.Spec.Rule), sentence(alert.Spec.Object.Path())))
	}
	for _, schedule := range schedules {
		lines = append(lines, windowLine(schedule))
	}
	m.sayLines(firstOf(lines, "see `/keda alerts` and `/keda schedule list`"))
	return m
}

// rowButtons act on one object, even if a batch has paused it. There are none if it cannot be told from the rest of its batch.
func (m *Message) rowButtons(row Row) {
	switch {
	case row.Pause == nil:
	case row.Pause.Operation == "":
		m.buttons(button{label: "Adopt and remind me", action: Action{Verb: Adopt, Record: api.PauseName(row.Object)}})
	case row.Member >= 0:
		m.pauseButtons(pauses{row.Pause.Operation, intent.Shown{Members: []int{row.Member}, Terms: row.Pause.Key()}}, row.Drift != nil)
	}
}

func overdue(found *api.FoundPause) mrkdwn {
	if found.Until != nil && found.Until.Time.Before(time.Now()) {
		return " (*overdue*)"
	}
	return ""
}

func bounds(scaler *keda.Scaler) mrkdwn {
	if scaler.Kind == keda.ScaledJob {
		return "up to " + plural(scaler.Max(), "Job")
	}
	return number(scaler.Min()) + "–" + number(scaler.Max()) + " replicas"
}

func settings(scaler *keda.Scaler) mrkdwn {
	var workload mrkdwn
	if target := scaler.Target(); target.Name != "" {
		workload = code(target.Kind + "/" + target.Name)
	}
	var triggers []string
	for _, trigger := range scaler.Spec.Triggers {
		if !slices.Contains(triggers, trigger.Type) {
			triggers = append(triggers, trigger.Type)
		}
	}
	return join(" · ", workload, bounds(scaler), "triggers: "+codeList(triggers))
}
