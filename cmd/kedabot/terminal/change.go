package terminal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Request starts a hold on each of its objects, or with no Hold or a warm-up resumes them.
type Request struct {
	Subject
	Hold  *api.Hold
	Own   intent.OwnCounts
	Terms api.Terms
	// Freezes is true if it must stop no work, and so leaves the ScaledJobs of a batch alone.
	Freezes bool
	// Raises lets a batch raise a maximum, and Others lets it end holds that are not the caller's.
	Raises, Others bool
	// Yes agrees to a preview, and to whatever the bot would ask about.
	Yes, DryRun bool
	// Wait is true if the result is to be observed. Without it, the command ends once the change is stored.
	Wait bool
	// Timeout bounds that wait, and the one of a warm-up.
	Timeout time.Duration
	// Progress is given a line for each step. It may be called from several goroutines.
	Progress func(string)
}

// step is the part of a request that is about one object. Its plan is nil if nothing is to be written.
type step struct {
	plan   *hold.Planned
	report *Report
}

// Change carries a request out. Whatever goes wrong is in the reports, of which there is at least one.
func Change(ctx context.Context, request Request) (reports Reports) {
	err := request.open(ctx, func(ctx context.Context, s session) error {
		steps := request.plan(ctx, s)
		if len(steps) == 0 {
			return errors.New("that matches no autoscaler that you may see; check -n, -l and the context")
		}
		if request.Many() && !request.DryRun {
			request.preview(steps)
		}
		request.carryOut(ctx, s, steps)
		for _, step := range steps {
			reports.Items = append(reports.Items, *step.report)
		}
		return nil
	})
	if err != nil {
		return Refusal(request.members().Patterns[0].Ref(), err)
	}
	return reports
}

// Refusal is the report of a request that could not begin.
func Refusal(typed api.ObjectRef, cause error) Reports {
	report := Report{Object: Object{Namespace: typed.Namespace, Name: typed.Name}}
	report.fail(cause)
	return Reports{Items: []Report{report}}
}

func (r Request) plan(ctx context.Context, s session) []step {
	if r.Own.NeedsPeak() {
		s.cluster.SeedHistory(ctx)
	}
	// A resume of a glob is about what is held, as in Slack.
	found := s.found
	held := slices.DeleteFunc(slices.Clone(found), func(object api.ObjectRef) bool {
		scaler := s.cluster.Inventory.Scaler(object)
		return scaler == nil || !scaler.Held()
	})
	if r.Hold.Resumes() && len(held) > 0 && !slices.ContainsFunc(r.members().Patterns, isOne) {
		found = held
	}
	steps := parallel.Map(found, func(object api.ObjectRef) step {
		one := step{report: &Report{Object: objectOf(object), Outcome: Refused}}
		var err error
		if one.plan, err = r.planOne(ctx, s, object, one.report); err != nil {
			one.report.fail(err)
		}
		return one
	})
	for _, hpa := range lookup.PlainAmong(s.cluster, r.members()) {
		if len(steps) > 0 && r.Many() && !r.Hold.Resumes() && !slices.Contains(found, hpa) {
			const why = "Left out: it is a plain HPA, which goes on scaling. kedabot steers only KEDA's autoscalers."
			steps = append(steps, step{report: &Report{Object: objectOf(hpa), Outcome: Skipped, Summary: why}})
		}
	}
	return steps
}

// planOne returns nil if it has noted in the report why nothing is to be written.
func (r Request) planOne(ctx context.Context, s session, object api.ObjectRef, report *Report) (*hold.Planned, error) {
	ctx, cancel := context.WithTimeout(ctx, startWithin)
	defer cancel()
	status, err := s.direct.Status(ctx, object)
	if err != nil {
		return nil, err
	}
	shape, seen := r.Hold, status.Seen
	if shape != nil {
		shape, err = hold.WithOwnCounts(*shape, r.Own, status)
	}
	switch {
	case err != nil && r.Many():
		report.skip(err.Error())
		return nil, nil
	case err != nil:
		return nil, err
	case object.Kind == keda.KindHPA:
		report.Summary = "Nothing was changed: it is a plain HPA, and kedabot steers only KEDA's autoscalers. To change it yourself:"
		report.Notes = hold.KubectlForHPA(seen.Scaler, shape, ptr.Deref(seen.Replicas, seen.Scaler.Min()))
		return nil, nil
	case r.Many() && r.Freezes && object.Kind == keda.ScaledJob:
		report.skip("a freeze would stop its work")
		return nil, nil
	}
	plan, err := s.direct.Plan(ctx, status, shape, intent.Intent{Terms: r.Terms, Batch: r.Many(), Raises: r.Raises})
	switch {
	case err != nil:
		return nil, err
	case plan.Skip != nil:
		why := plan.Skip.Detail
		if plan.Skip.Why != api.SkipOther {
			why = "it is " + describeSet(status.Set) + ". To override that, name it alone"
		}
		// A script that has asked for a count must not go on while this one is at another.
		meant := object.Kind == keda.ScaledObject || slices.ContainsFunc(r.members().Patterns,
			func(p api.Scope) bool { return p.Name == object.Name })
		if report.skip(why); shape.Is(api.ModeReplicas) && meant && !shape.Same(seen.Hold) {
			report.Outcome = Refused
		}
		return nil, nil
	case r.Many() && shape.Resumes() && plan.Others && !r.Others:
		report.skip("it is " + hold.DescribeFound(plan.Ends) + ". To end that, name it alone, or add --others")
		return nil, nil
	}
	report.Notes = plan.Caveats
	if r.Own.NeedsPeak() {
		report.Notes = append(report.Notes, "Its peak is the most that Events still tell of in the last hour.")
	}
	return &plan, nil
}

// preview shows what a change to many is about to do. Without Yes, the reports do.
func (r Request) preview(steps []step) {
	for _, step := range steps {
		if step.plan != nil && r.Yes {
			r.Progress(step.report.path() + ": " + step.proposal())
		}
	}
}

func (s step) proposal() string {
	words := "would be " + describe(s.report.Kind, s.plan.Hold)
	if s.plan.Hold == nil && s.plan.Ends == nil {
		words = "is not paused or limited"
	}
	if s.plan.Replicas != nil {
		words += fmt.Sprintf(" (now at %d)", *s.plan.Replicas)
	}
	if s.plan.Ends != nil {
		words += "; that ends its hold, " + hold.DescribeFound(s.plan.Ends)
	}
	return words
}

// carryOut makes every change before it waits for any.
func (r Request) carryOut(ctx context.Context, s session, steps []step) {
	changes := parallel.Map(steps, func(step step) *hold.Change {
		if step.plan == nil || !r.agreed(step) {
			return nil
		}
		return r.apply(ctx, s, step)
	})
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	var waiting sync.WaitGroup
	for i, change := range changes {
		if change != nil && (r.Wait || steps[i].plan.Hold.WarmsUp()) {
			waiting.Go(func() { r.finish(ctx, s, steps[i], change) })
		}
	}
	waiting.Wait()
}

// agreed notes the questions in the report, and reports whether to go on.
func (r Request) agreed(step step) bool {
	report, lead := step.report, "Agreed to by --yes: "
	if r.DryRun && !r.Yes {
		lead = "It would need --yes: "
	}
	refused := !r.Yes && !r.DryRun && (len(step.plan.Questions) > 0 || r.Many())
	for _, question := range step.plan.Questions {
		if refused {
			report.Problems = append(report.Problems, question.Text)
		} else {
			report.Notes = append(report.Notes, lead+question.Text)
		}
	}
	if refused && r.Many() {
		report.Summary = "It " + step.proposal() + ". Nothing was changed: to go ahead, add --yes."
	} else if refused {
		report.Summary = "Nothing was changed. To go ahead all the same, add --yes."
	}
	return !refused
}

// apply returns nil if there is nothing to wait for.
func (r Request) apply(ctx context.Context, s session, step step) *hold.Change {
	ctx, cancel := context.WithTimeout(ctx, startWithin)
	defer cancel()
	plan, report := step.plan, step.report
	change, err := s.direct.Apply(ctx, *plan, r.DryRun)
	if err != nil {
		report.fail(err)
		return nil
	}
	if failure := change.Status.Results[0].Failure; failure != nil {
		report.Outcome, report.Summary, report.Notes = Refused, "Nothing was changed.", nil
		report.Problems = slices.DeleteFunc([]string{failure.Summary, failure.Quote}, func(text string) bool { return text == "" })
		if len(failure.Commands) > 0 {
			report.Notes = append([]string{failure.Advice}, failure.Commands...)
		}
		return nil
	}
	if r.DryRun {
		report.Outcome, report.Summary = Tried, "Dry run: it "+step.proposal()+". Nothing was changed."
		return nil
	}
	const unconfirmed = ". That is not confirmed: --wait waits for it."
	report.Outcome, report.Summary = Requested, "It was asked to be "+describe(report.Kind, plan.Hold)+unconfirmed
	if plan.Hold == nil && plan.Ends == nil {
		report.Outcome, report.Summary = Unchanged, "It is not paused or limited, so there is nothing to resume."
	}
	if plan.Hold.WarmsUp() { // its hand-back tells the rest
		return change
	}
	if plan.Hold == nil && len(plan.Stays) > 0 {
		report.Summary = "Its " + plan.Ends.Hold.Noun() + " is ended, and other holds stay" + unconfirmed
	}
	for i := range plan.Stays {
		report.Notes = append(report.Notes, "Another hold stays: "+hold.DescribeFound(&plan.Stays[i])+".")
	}
	report.addTerms(change.Terms(0), plan.Hold, len(plan.Overrides()) > 0)
	return change
}

func describe(kind string, shape *api.Hold) string {
	if kind == keda.ScaledObject && shape != nil && shape.Mode == api.ModeCurrent {
		return "frozen"
	}
	return hold.Describe(shape)
}
