package hold

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/k8s"
)

const (
	// claimFor outlasts an admission webhook's usual time-out of ten seconds, and leaves most of the minute to recovery.
	claimFor  = 15 * time.Second
	claimEach = 20 * time.Millisecond
)

// Requests is the one way in to every change of pause annotations, typed, clicked or unattended: authorize, plan, and ask or start.
type Requests struct {
	planner *planner
	applier *applier
	journal *journal.Journal
	runner  request.Runner
}

// Step is how far a request has got.
type Step int

// The steps.
const (
	// Started has been recorded and applied. The outbox tells the rest.
	Started Step = iota
	// Asked waits for its author's answer.
	Asked
	// AskedAgain has changed since its author agreed to it.
	AskedAgain
	// Tried was a dry run. Its Operation has a result for each target, and is not stored.
	Tried
	// AllSkipped has no target left. Its Operation is not stored.
	AllSkipped
)

// Outcome is what came of a request.
type Outcome struct {
	Step      Step
	Operation *api.Operation
}

// Submit starts a request, unless something must be asked first.
func (r *Requests) Submit(ctx context.Context, from request.Origin, wanted intent.Intent) (Outcome, error) {
	planned, err := r.Plan(ctx, from.Caller, wanted)
	if err != nil {
		return Outcome{}, err
	}
	switch op := from.Operation(planned.Spec()); {
	case len(planned.Targets) == 0:
		return Outcome{AllSkipped, op}, nil
	case mustAsk(planned):
		return Outcome{Asked, op}, r.journal.Ask(ctx, op)
	default:
		return Outcome{Started, op}, r.Start(ctx, op, from.Reply)
	}
}

// Try is Submit in a dry run.
func (r *Requests) Try(ctx context.Context, from request.Origin, wanted intent.Intent) (Outcome, error) {
	planned, err := r.Plan(ctx, from.Caller, wanted)
	if err != nil {
		return Outcome{}, err
	}
	op := from.Operation(planned.Spec())
	if len(planned.Targets) == 0 {
		return Outcome{AllSkipped, op}, nil
	}
	op.Status.Results, err = r.planner.dryRun(ctx, op)
	return Outcome{Tried, op}, err
}

// Confirm starts a request if what was agreed to is still what would happen, and asks again if it is not.
func (r *Requests) Confirm(ctx context.Context, from request.Origin, asked *api.Operation) (Outcome, error) {
	return r.answer(ctx, from, asked, intent.Of(asked))
}

// EndOne answers the question which hold a resume is to end. index counts those that it showed.
func (r *Requests) EndOne(ctx context.Context, from request.Origin, asked *api.Operation, index int) (Outcome, error) {
	wanted := intent.Of(asked)
	if wanted.Batch || len(wanted.Targets) != 1 || index >= len(wanted.Targets[0].Ended()) {
		return Outcome{}, ErrOver
	}
	wanted.Kind, wanted.Of = intent.Lift, []string{wanted.Targets[0].Ended()[index].ID()}
	return r.answer(ctx, from, asked, wanted)
}

func (r *Requests) answer(ctx context.Context, from request.Origin, asked *api.Operation, wanted intent.Intent) (Outcome, error) {
	wanted.Raises = true // only as far as the question has said so
	planned, err := r.Plan(ctx, from.Caller, wanted)
	if err != nil {
		return Outcome{}, err
	}
	if len(planned.Targets) == 0 {
		return Outcome{AllSkipped, from.Operation(planned.Spec())}, nil
	}
	skips := make([]*api.Skip, len(planned.Targets))
	for i, target := range planned.Targets {
		if !agreedTo(asked.Spec.Targets[asked.IndexOf(target.Object)], target) {
			skips[i] = skipped("it has changed since the preview")
		}
	}
	if slices.Contains(skips, nil) {
		planned.Skip(skips)
		asked.Spec = from.Operation(planned.Spec()).Spec
		return Outcome{Started, asked}, r.Start(ctx, asked, from.Reply)
	}
	if err := r.journal.Close(ctx, asked); err != nil {
		return Outcome{}, err
	}
	again := from.Operation(planned.Spec())
	return Outcome{AskedAgain, again}, r.journal.Ask(ctx, again)
}

// Plan authorizes a request as the caller, afresh, and works out what it would do now.
func (r *Requests) Plan(ctx context.Context, caller *access.Caller, wanted intent.Intent) (intent.Intent, error) {
	wanted.Batch = wanted.Batch || len(wanted.Targets)+len(wanted.Skipped) > 1
	if len(wanted.Targets) == 0 {
		return wanted, nil
	}
	if err := caller.Authorize(ctx, &wanted); err != nil {
		return intent.Intent{}, err
	}
	planned, err := r.planner.plan(ctx, wanted)
	if err != nil {
		return intent.Intent{}, refusalOf(err, r.planner.objects.fleet.Name(wanted.Targets[0].Object))
	}
	// The write goes ahead only if the annotations are still as planned, so this cannot be raced.
	err = caller.Authorize(ctx, &planned)
	return planned, err
}

// ErrOver refuses a request about a pause that has ended.
var ErrOver = refusal.New("That is already over, so I changed nothing. " +
	refusal.Command("list --paused") + " shows what is paused or limited now.")

// refusalOf words what rules out a change to one object. It leaves any other error alone.
func refusalOf(err error, name string) error {
	if impossible, is := errors.AsType[*ImpossibleError](err); is {
		return refusal.New(name + " was not changed. " + impossible.Why)
	}
	switch {
	case errors.Is(err, intent.ErrNotPaused):
		return refusal.Needless(name + " is not paused or limited, so there is nothing to resume.")
	case errors.Is(err, intent.ErrEnded), errors.Is(err, api.ErrGone):
		return ErrOver
	case errors.Is(err, intent.ErrChanged):
		return refusal.New("The hold on " + name + " has been changed outside kedabot, so I changed nothing. " +
			refusal.Command("status") + " shows it.")
	case errors.Is(err, k8s.ErrGone):
		return refusal.New(name + " has just been deleted or re-created, so I changed nothing.")
	}
	return err
}

// Start records a planned request, makes the change and posts the first message about it through first, unless that is nil.
// The leader does the rest, and all of it if this process dies. An error that is kube.ErrUnclear means that the author will hear
// the outcome later, and it may be an *UnfinishedError too. With any other, nothing was changed.
func (r *Requests) Start(ctx context.Context, op *api.Operation, first outbox.Notifier) error {
	err := r.runner.Start(ctx, op, first, claimFor+time.Duration(len(op.Spec.Targets))*claimEach, func(ctx context.Context) error {
		return unclear(r.applier.apply(ctx, op, false))
	})
	if errors.Is(err, outbox.ErrNotPosted) {
		return unclear(unannounced(op, err))
	}
	return err
}

// unannounced keeps the author of a change from waiting in silence, as behind a flood in the channel. It is nil if nothing was written.
func unannounced(op *api.Operation, cause error) error {
	unfinished := &UnfinishedError{Cause: cause}
	for _, result := range op.Status.Results {
		if result.Written() {
			unfinished.Stored++
		}
	}
	if unfinished.Stored == 0 {
		return nil
	}
	return unfinished
}

// StartOnce is Start for an unattended request whose name is the same at each try. It returns what came of this try, or of one
// before a crash. One that has changed nothing is no history, and is deleted so that the next try can have its name.
func (r *Requests) StartOnce(ctx context.Context, name string, planned intent.Intent) (*api.Operation, error) {
	op := &api.Operation{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: planned.Spec()}
	op.Spec.AskedAt = metav1.Now()
	err := r.Start(ctx, op, nil)
	if errors.Is(err, journal.ErrHandled) {
		op, err = r.journal.Get(ctx, name)
	}
	if err != nil || op == nil {
		return nil, err
	}
	if len(op.In(api.StageFailed)) == len(op.Spec.Targets) {
		return op, r.journal.Delete(ctx, op)
	}
	return op, nil
}

func unclear(err error) error {
	if err == nil || errors.Is(err, kube.ErrUnclear) {
		return err
	}
	return fmt.Errorf("%w: %w", kube.ErrUnclear, err)
}
