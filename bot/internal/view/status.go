package view

import (
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/alert/remedy"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/hold/window"
	"github.com/kedabot/kedabot/internal/keda"
)

// Status describes one object as it is now.
func Status(status *hold.Status, reason explain.Reason, pods *explain.Pods, thresholds remedy.Thresholds) Message {
	found, seen, scaler := status.Set.First().Pause, status.Seen, status.Seen.Scaler
	message, verdict := explained(status, reason), seen.Verdict()
	autoscales := !seen.Hold.Pauses()
	if autoscales && reason.State != explain.Troubled {
		message.bullets(verdict.Problems)
	}
	if pods != nil && *seen.Replicas > 0 {
		message.say(format("Pods: %s wanted, %s ready.", number(*seen.Replicas), number(pods.Ready)))
	}
	if running := seen.Running; running != nil {
		pods, jobs := max(len(running.Pods), int(running.Reported)), len(running.Jobs)
		switch {
		case running.Unknown != "":
			message.footnotes("I cannot tell what is running: " + running.Unknown)
		case pods+jobs > 0:
			message.say(stillRunning(pods, jobs) + ".")
		case !autoscales && len(verdict.Problems) == 0:
			message.say(noneLeft(scaler.Kind) + ".")
		}
	}
	notes := verdict.Notes
	if reason.Error != "" { // the reason has given KEDA's complaint
		notes = slices.DeleteFunc(notes, seen.QuotesKEDA)
	}
	message.footnotes(slices.Concat(notes, []string{reason.Usage}, reason.Unseen)...)
	if obstacle := status.Set.First().Obstacle; obstacle != nil {
		message.say("⚠️ *The automatic resume has not happened.*")
		addFailure(&message, &obstacle.Failure)
	}
	addPeak(&message, seen.Replicas, status.Peak, found == nil || found.Hold.Mode == api.ModeCurrent)
	if scaler.Kind == keda.ScaledObject && !scaler.Stopped() && reason.State != explain.Troubled {
		addThresholds(&message, thresholds)
	}
	message.aside(settings(scaler))
	addRowButtons(&message, Row{Object: status.Object, Set: status.Set}, whyButton(status.Object))
	return message
}

// WithAlertsAndWindows adds, to an object's status, its open alerts and its windows. gone names the alerts that are not found now.
func WithAlertsAndWindows(m Message, alerts []*api.Alert, gone []string, schedules []window.Listed) Message {
	var lines []mrkdwn
	for _, alert := range alerts {
		if slices.Contains(gone, alert.Name) {
			lines = append(lines, format("The alert *%s* is still open from earlier. I do not find that just now.", title(alert.Spec.Rule)))
			continue
		}
		lines = append(lines, format("%s *%s* is open: `/keda check %s` explains it.", mark(alert.Spec.Severity),
			title(alert.Spec.Rule), sentence(alert.Spec.Object.Path())))
	}
	for _, schedule := range schedules {
		lines = append(lines, windowLine(schedule))
	}
	m.sayLines(firstOf(lines, "see `/keda alerts` and `/keda schedule list`"))
	return m
}

// addRowButtons act on the first hold of one object, even if a batch has made it.
// It has none if it cannot be told from the rest of its batch.
func addRowButtons(m *Message, row Row, more ...button) {
	switch first := row.Set.First(); {
	case first.Pause != nil && first.Pause.Operation == "":
		adopt := Action{Verb: Adopt, Record: api.PauseName(row.Object), Shown: intent.Shown{Terms: first.Pause.ID()}}
		m.buttons(append([]button{{label: "Adopt and remind me", action: adopt}}, more...)...)
	case first.Pause != nil && first.Member >= 0:
		shown := pauses{operation: first.Pause.Operation, shown: intent.Shown{Members: []int{first.Member}, Terms: first.Pause.Key()}}
		if len(row.Set) > 1 {
			m.aside(format("The buttons are for the first of its %s. `/keda resume` offers each.", plural(len(row.Set), "hold")))
		}
		addPauseButtons(m, shown.from(&first.Pause.Hold, first.Pause.Previous), first.Drift != nil && first.Pause.Owned(), more...)
	case len(more) > 0:
		m.buttons(more...)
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
