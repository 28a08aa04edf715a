package terminal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/scheduler"
)

const (
	lookEvery = 500 * time.Millisecond
	// usualDelay is how long KEDA may take before what is still wrong is worth showing.
	usualDelay = 10 * time.Second
)

// Request is a pause, or with no Hold a resume.
type Request struct {
	Subject
	Hold  *api.Hold
	Terms api.Terms
	// Yes agrees to whatever the bot would ask about.
	Yes bool
	// WaitFor is how long to wait for the result to be observed. With zero, the command ends once the change is stored.
	WaitFor time.Duration
	// Progress is notified of each step of the wait.
	Progress func(string)
}

// Change carries a request out. Whatever goes wrong is in the report.
func Change(ctx context.Context, request Request) Report {
	report := Report{Object: Object{Namespace: request.Namespace, Name: request.Target.Name}, Outcome: Refused}
	err := request.open(ctx, func(ctx context.Context, s session) error {
		report.Object = objectOf(s.status.Object)
		return request.carryOut(ctx, s, &report)
	})
	switch {
	case errors.Is(err, kube.ErrUnclear):
		report.Outcome, report.Problems = Unknown, []string{err.Error()}
		report.Summary = "The cluster gave no clear answer, so the change may still be stored. Check with kedabot why."
	case err != nil:
		report.Summary, report.Problems = "Nothing was changed.", []string{err.Error()}
	}
	return report
}

func (r Request) carryOut(ctx context.Context, s session, report *Report) error {
	if seen := s.status.Seen; seen.Scaler.Kind == keda.KindHPA {
		report.Summary = "Nothing was changed: it is a plain HPA, and kedabot steers only KEDA's autoscalers. To change it yourself:"
		report.Notes = hold.KubectlForHPA(seen.Scaler, r.Hold, ptr.Deref(seen.Replicas, seen.Scaler.Min()))
		return nil
	}
	starting, cancel := context.WithTimeout(ctx, startWithin)
	defer cancel()
	target, err := s.direct.Plan(starting, s.status, r.Hold, r.Terms)
	if err != nil {
		return err
	}
	report.Notes = target.Caveats
	if len(target.Questions) > 0 && !r.Yes {
		report.Summary = "Nothing was changed. To go ahead all the same, add --yes."
		for _, question := range target.Questions {
			report.Problems = append(report.Problems, question.Text)
		}
		return nil
	}
	for _, question := range target.Questions {
		report.Notes = append(report.Notes, "Agreed to by --yes: "+question.Text)
	}
	change, err := s.direct.Apply(starting, target, r.Terms)
	if err != nil {
		return err
	}
	if failure := change.Status.Results[0].Failure; failure != nil {
		report.Summary, report.Notes = "Nothing was changed.", nil
		report.Problems = slices.DeleteFunc([]string{failure.Summary, failure.Quote}, func(text string) bool { return text == "" })
		if len(failure.Commands) > 0 {
			report.Notes = append([]string{failure.Advice}, failure.Commands...)
		}
		return nil
	}
	report.Outcome, report.Summary = Requested, "It was asked to be "+describe(report.Kind,
		r.Hold)+". That is not confirmed: --wait waits for it."
	if target.Hold == nil && target.Ends == nil {
		report.Outcome, report.Summary = Unchanged, "It is not paused or limited, so there is nothing to resume."
	}
	if target.Hold == nil && len(target.Stays) > 0 {
		report.Summary = "Its " + target.Ends.Hold.Noun() + " is ended, and other holds stay. That is not confirmed: --wait waits for it."
	}
	for i := range target.Stays {
		report.Notes = append(report.Notes, "Another hold stays: "+hold.DescribeFound(&target.Stays[i])+".")
	}
	report.addTerms(change.Terms(0), len(target.Overrides()) > 0)
	if r.WaitFor > 0 {
		r.await(ctx, change, report)
	}
	return nil
}

func (r Request) await(ctx context.Context, change *hold.Change, report *Report) {
	ctx, cancel := context.WithTimeout(ctx, r.WaitFor)
	defer cancel()
	var shown string
	for going := true; going; going = kube.Sleep(ctx, lookEvery) {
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
			return
		}
		now := strings.Join(report.Problems, " ")
		if change.Stage(0) == api.StageStalled && time.Since(change.Started()) < usualDelay {
			now = "KEDA has yet to act on it."
		}
		if now != shown {
			shown = now
			r.Progress(now)
		}
	}
	why := "that was not confirmed within " + scheduler.FormatDuration(r.WaitFor)
	if errors.Is(ctx.Err(), context.Canceled) {
		why = "the wait was interrupted before that was confirmed"
	}
	report.Outcome = NotConfirmed
	report.Summary = fmt.Sprintf("It was asked to be %s, but %s. The request stays in force.", describe(report.Kind, r.Hold), why)
	if r.Hold != nil {
		report.Notes = append(report.Notes, fmt.Sprintf("The pause stays until it is resumed: kedabot resume %s/%s -n %s",
			strings.ToLower(report.Kind), report.Name, report.Namespace))
	}
}

func describe(kind string, shape *api.Hold) string {
	if kind == keda.ScaledObject && shape != nil && shape.Mode == api.ModeCurrent {
		return "frozen"
	}
	return hold.Describe(shape)
}

// Refusal is the report of a request that could not begin.
func Refusal(name string, cause error) Report {
	return Report{Object: Object{Name: name}, Outcome: Refused, Summary: "Nothing was changed.", Problems: []string{cause.Error()}}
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
