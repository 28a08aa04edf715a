package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/scheduler"
)

const (
	lookEvery = 500 * time.Millisecond
	// lookEach slows the looks at many objects down, so that they stay light on the API server.
	lookEach = 50 * time.Millisecond
	// usualDelay is how long KEDA may take before what is still wrong is worth showing.
	usualDelay = 10 * time.Second
)

// finish waits for a change. If that is a warm-up, it then hands the workload back.
func (r Request) finish(ctx context.Context, s session, warmUp step, change *hold.Change) {
	report := warmUp.report
	if r.await(ctx, s, change, report); !warmUp.plan.Hold.WarmsUp() || report.Outcome != Confirmed {
		return
	}
	report.Notes = append(report.Notes, fmt.Sprintf("It has warmed up at %d.", *warmUp.plan.Hold.Replicas))
	stillHeld := func(cause error) {
		report.Outcome, report.Summary = NotConfirmed, "It is still paused at that count. "+resumeLine(report, warmUp.plan.Hold)
		report.Problems = append(report.Problems, cause.Error())
	}
	status, err := s.direct.Status(ctx, warmUp.plan.Object)
	var plan hold.Planned
	if err == nil {
		plan, err = s.direct.Plan(ctx, status, nil, intent.Intent{Terms: r.Terms})
	}
	if risk := plan.VolumesAtRisk(); err == nil && risk != nil && !r.Yes {
		err = errors.New(risk.Text)
	} else if err == nil && plan.Others {
		err = errors.New("another hold has taken its place")
	}
	if err != nil {
		stillHeld(err)
		return
	}
	switch handBack := r.apply(ctx, s, step{&plan, report}); {
	case handBack == nil && report.Outcome == Refused:
		stillHeld(errors.New("it could not be handed back"))
	case handBack != nil && r.Wait:
		r.await(ctx, s, handBack, report)
	}
}

func (r Request) await(ctx context.Context, s session, change *hold.Change, report *Report) {
	var shown, which string
	if r.Many() {
		which = report.path() + ": "
	}
	for going := true; going; going = kube.Sleep(ctx, max(lookEvery, time.Duration(len(s.found))*lookEach)) {
		change.Look(ctx)
		result := change.Status.Results[0]
		report.Replicas, report.Problems = result.Replicas, stillWrong(change)
		if result.Pods != nil && result.Pods.Unknown == "" {
			report.Ready = &result.Pods.Ready
		}
		switch {
		case result.Ending != nil:
			report.Outcome, report.Summary = Overtaken, "The change was made, but no longer holds."
			return
		case len(report.Problems) == 0:
			report.Summary, report.Notes = confirmed(change), append(report.Notes, result.Notes...)
			if report.Outcome != Unchanged {
				report.Outcome = Confirmed
			}
			if r.Many() {
				r.Progress(which + report.Summary)
			}
			return
		}
		now := strings.Join(report.Problems, " ")
		if change.Stage(0) == api.StageStalled && time.Since(change.Started()) < usualDelay {
			now = "KEDA has yet to act on it."
		}
		if now != shown {
			shown = now
			r.Progress("waiting: " + which + now)
		}
	}
	why, shape := "that was not confirmed within "+scheduler.FormatDuration(r.Timeout), change.Spec.Targets[0].Hold
	if errors.Is(ctx.Err(), context.Canceled) {
		why = "the wait was interrupted before that was confirmed"
	}
	report.Outcome = NotConfirmed
	report.Summary = fmt.Sprintf("It was asked to be %s, but %s. The request stays in force.", describe(report.Kind, shape), why)
	if shape != nil {
		report.Notes = append(report.Notes, resumeLine(report, shape))
	}
}

func resumeLine(report *Report, shape *api.Hold) string {
	return fmt.Sprintf("The %s stays until it is resumed: kedabot resume %s/%s -n %s",
		shape.Noun(), strings.ToLower(report.Kind), report.Name, report.Namespace)
}

// stillWrong is empty once the result has been observed.
func stillWrong(change *hold.Change) []string {
	result := change.Status.Results[0]
	switch stage, drain, pods := change.Stage(0), result.Drain, result.Pods; {
	case stage == api.StageEnded && result.Ending.Cause == api.CauseDeleted:
		return []string{"It has been deleted or re-created."}
	case stage == api.StageEnded:
		return []string{"Something else has paused or resumed it since."}
	case stage == api.StageStalled:
		return result.Problems
	case stage == api.StageRequested:
		return []string{"KEDA's status has yet to catch up."}
	case stage == api.StageDraining && drain.Unknown != "":
		return []string{"What still runs cannot be read: " + drain.Unknown}
	case stage == api.StageDraining && drain.Pods+drain.Jobs > 0:
		return []string{running(drain)}
	case stage == api.StageDraining:
		return []string{"Making sure that no Pod is on its way."}
	case pods != nil && pods.Unknown != "":
		return []string{"Its Pods cannot be counted: " + pods.Unknown}
	case pods.Short():
		return []string{strings.TrimSpace(fmt.Sprintf("%d wanted, %d ready. %s", pods.Wanted, pods.Ready, pods.Stuck))}
	}
	return nil
}

func confirmed(change *hold.Change) string {
	target, result := change.Spec.Targets[0], change.Status.Results[0]
	state := "It is holding"
	switch {
	case target.Hold == nil && target.Ends == nil:
		state = "It was not paused or limited, and is"
	case target.Hold == nil && target.Effect().Pauses() && result.Replicas == nil:
		return "That pause is ended, and another still keeps it from starting Jobs."
	case target.Hold == nil && target.Effect().Pauses():
		state = "That " + target.Ends.Hold.Noun() + " is ended, and another pause decides: it is"
	case target.Hold == nil:
		state = "It is resumed"
	case target.Hold.Limits() && result.Replicas == nil:
		return "It is " + hold.Describe(target.Hold) + "."
	case target.Hold.Limits(), target.Hold.Is(api.ModeScaleIn, api.ModeScaleOut):
		state = "It is " + hold.Describe(target.Hold) + ", and"
	case target.Object.Kind == keda.ScaledJob:
		state = "It is paused"
	}
	if result.Replicas != nil {
		state += fmt.Sprint(" at ", *result.Replicas)
	} else if target.Hold == nil {
		state = "It may start Jobs"
	}
	switch {
	case result.Drain != nil:
		return state + ". No Pods left."
	case result.Pods != nil:
		return state + ". All Pods are ready."
	}
	return state + "."
}

func running(drain *api.Drain) string {
	words := fmt.Sprint("Pods still running: ", drain.Pods)
	if drain.Jobs > 0 {
		words += fmt.Sprint(", and Jobs: ", drain.Jobs)
	}
	if len(drain.Names) > 0 {
		words += " (" + strings.Join(drain.Names, ", ") + ")"
	}
	return words + "."
}
