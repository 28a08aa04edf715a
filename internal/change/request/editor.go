package request

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// writeWithin allows for the slowest Edit: setting a tolerance, waiting for the HPA, and taking it off again.
const writeWithin = 45 * time.Second

// Writer makes one kind of Edit.
type Writer interface {
	// Write makes one part. Its error must be kube.ErrUnclear unless the part was certainly not made.
	Write(ctx context.Context, op *api.Operation, part int) error
	// Look tells, live, what has become of a part. It returns api.EditPending while things are as they were before it.
	Look(ctx context.Context, op *api.Operation, part int) (api.EditState, error)
}

// FailedError is an Edit that has been recorded, and of which certainly no part was made.
type FailedError struct{ Cause error }

func (e *FailedError) Error() string { return e.Cause.Error() }
func (e *FailedError) Unwrap() error { return e.Cause }

// Events leaves an Event on an object, and can change nothing else.
type Events interface {
	Record(ctx context.Context, event k8s.Event) error
}

// Editor carries out the changes that start or end no hold. Where the outcome of a write is unclear, the leader finds out by
// looking, and never writes again.
type Editor struct {
	Runner  Runner
	Fleet   fleet.Fleet
	Events  Events
	Writers map[intent.Kind]Writer
}

// Submit authorizes an Edit and makes it.
func (e *Editor) Submit(ctx context.Context, from Origin, wanted intent.Intent) error {
	if err := from.Caller.Authorize(ctx, &wanted); err != nil {
		return err
	}
	return e.Start(ctx, from, from.Operation(wanted.Spec()))
}

// Ask authorizes an Edit, and stores it to wait for its author's answer.
func (e *Editor) Ask(ctx context.Context, from Origin, wanted intent.Intent) (*api.Operation, error) {
	if err := from.Caller.Authorize(ctx, &wanted); err != nil {
		return nil, err
	}
	op := from.Operation(wanted.Spec())
	return op, e.Runner.Journal.Ask(ctx, op)
}

// Confirm authorizes, afresh, an Edit that was asked about, and makes the parts of it that are still allowed.
func (e *Editor) Confirm(ctx context.Context, from Origin, asked *api.Operation) error {
	wanted := intent.Of(asked)
	if err := from.Caller.Authorize(ctx, &wanted); err != nil {
		return err
	}
	allowed := wanted.Spec()
	asked.Spec.Edit, asked.Spec.Skipped = allowed.Edit, allowed.Skipped
	return e.Start(ctx, from, asked)
}

// Start records and makes an Edit that has been authorized. If no part of it could be made, it returns a
// *FailedError for the caller to tell. An error that is kube.ErrUnclear means that the author will hear the outcome later.
func (e *Editor) Start(ctx context.Context, from Origin, op *api.Operation) error {
	err := e.Runner.Start(ctx, op, from.Reply, writeWithin, func(ctx context.Context) error { return e.write(ctx, op) })
	if errors.Is(err, outbox.ErrNotPosted) {
		return nil // the leader announces it
	}
	return err
}

func (e *Editor) write(ctx context.Context, op *api.Operation) error {
	writer, states := e.Writers[intent.Of(op).Kind], slices.Clone(op.Status.Edits)
	errs := make([]error, len(states))
	_ = parallel.Each(len(states), func(part int) error { // each failure is a state
		switch errs[part] = writer.Write(ctx, op, part); {
		case errs[part] == nil:
			states[part] = api.EditMade
		case !errors.Is(errs[part], kube.ErrUnclear):
			states[part] = api.EditFailed
		}
		return nil
	})
	failure := cmp.Or(errs...)
	allFailed := !slices.ContainsFunc(states, func(state api.EditState) bool { return state != api.EditFailed })
	err := journal.Afterwards(ctx, 0, func(ctx context.Context) error {
		return e.note(ctx, op, states, func(status *api.OperationStatus) {
			if i := slices.Index(states, api.EditFailed); i >= 0 {
				status.EditFailure = errs[i].Error()
			}
			if allFailed {
				status.Messages = append(status.Messages, api.Message{Purpose: api.PurposeFailure, To: op.Spec.By.User})
			}
		})
	})
	if err != nil {
		e.Runner.Log.WarnContext(ctx, "will retry", "key", op.Name, "error", err)
	}
	if i := slices.Index(states, api.EditPending); i >= 0 {
		return errs[i]
	}
	if allFailed {
		return &FailedError{failure}
	}
	return nil
}

// note stores the states. Once they are all known, it leaves a log line and Events for what was made.
func (e *Editor) note(ctx context.Context, op *api.Operation, states []api.EditState, more func(*api.OperationStatus)) error {
	err := e.Runner.Journal.Update(ctx, op, func(op *api.Operation) {
		op.Status.Edits = states
		more(&op.Status)
	})
	if err != nil || slices.Contains(states, api.EditPending) || !slices.Contains(states, api.EditMade) {
		return err
	}
	edit, by := op.Spec.Edit, op.Spec.By
	log := e.Runner.Log.With("operation", op.Name, "action", op.Spec.Action, "user", by.User, "channel", by.Channel,
		edit.Scope.Ref().LogAttr())
	log.InfoContext(ctx, "changed", "change", edit.Summary, "reason", op.Spec.Reason)
	objects := edit.Objects
	if len(objects) == 0 {
		objects = []api.ObjectRef{edit.Scope.Ref()}
	}
	err = parallel.Each(len(objects), func(i int) error {
		cluster := e.Fleet[objects[i].Cluster]
		if cluster == nil || cluster.Inventory.Scaler(objects[i]) == nil || len(edit.Objects) > 0 && states[i] != api.EditMade {
			return nil
		}
		return e.Events.Record(ctx, k8s.Event{
			Object: cluster.Inventory.RefOf(cluster.Inventory.Scaler(objects[i])), Key: op.Name, Reason: "ChangedFromSlack",
			Message: by.Signature() + " " + edit.Summary,
		})
	})
	if err != nil {
		log.WarnContext(ctx, "the change has no Event", "error", err)
	}
	return nil
}

// Lead settles and announces the Edits that their own process could not, until ctx ends. Only one instance may lead at a time.
func (e *Editor) Lead(ctx context.Context) {
	queue := kube.NewQueue(func(ctx context.Context, name string) (time.Duration, error) {
		return e.Runner.Continue(ctx, name, e.settle)
	}, e.Runner.Log)
	e.Runner.Journal.Follow(ctx, func(_, op *api.Operation) {
		if op != nil && op.Spec.Edit != nil && Unfinished(op) {
			queue.Add(op.Name)
		}
	})
	queue.Run(ctx, 2)
}

// settle finds out what has become of each part whose write had no clear answer.
func (e *Editor) settle(ctx context.Context, op *api.Operation) (current bool, _ error) {
	if op.Status.EditsIn(api.EditPending) == 0 {
		return true, nil
	}
	writer, states, inFlight := e.Writers[intent.Of(op).Kind], slices.Clone(op.Status.Edits), journal.InFlight(op)
	err := parallel.Each(len(states), func(part int) error {
		if states[part] != api.EditPending {
			return nil
		}
		state, err := writer.Look(ctx, op, part)
		if err != nil {
			return err
		}
		if state == api.EditPending && !inFlight {
			state = api.EditFailed
		}
		states[part] = state
		return nil
	})
	return true, errors.Join(err, e.note(ctx, op, states, func(status *api.OperationStatus) {
		if status.EditsIn(api.EditFailed) > 0 {
			status.EditFailure = cmp.Or(status.EditFailure, "The cluster did not store it.")
		}
	}))
}
