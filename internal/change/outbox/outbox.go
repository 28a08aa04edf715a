// Package outbox keeps every message posted and up to date, through one Poster.
// What is owed follows from the records alone, so nothing is lost to a crash or to an outage of the chat service.
package outbox

import (
	"context"
	"errors"
	"slices"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Notice is something to tell someone.
type Notice struct {
	Purpose api.Purpose
	// To is the person, and the channel to tell them in.
	To api.Person
	// Fallback lists the channels to try if neither that one nor the person can be reached.
	Fallback []string
	// Operation is the request that it is about, and Targets the indexes that it concerns.
	Operation *api.Operation
	Targets   []int
	// Due holds instead the pauses that a reminder, a warning or an escalation is about. They share their terms.
	Due []Due
}

// Digest implements Content.
func (n Notice) Digest() string {
	if len(n.Due) > 0 {
		return n.Due[0].Record.Spec.Key()
	}
	if n.Purpose == api.PurposeChange {
		return Digest(n.Operation)
	}
	return ""
}

// Message is where a notice is to go.
func (n Notice) Message() api.Message {
	return api.Message{Purpose: n.Purpose, To: n.To.User, Channel: n.To.Channel}
}

// Answered takes the place of a notice about an Operation once there is nothing left to do about it.
type Answered struct{ Operation *api.Operation }

// Digest implements Content.
func (Answered) Digest() string { return answered }

// Due is a pause whose deadline is near or past.
type Due struct {
	Record *api.Pause
	// Member is its index among the targets of its Operation, or -1 if that record is gone.
	Member int
	// Drift is set if it has been disturbed. Held is the count that it was seen to hold, if any.
	Drift *api.Drift
	Held  *int32
	// CallsFor is the count that the load calls for, if the hold keeps the HPA from that. Replicas is the count now.
	CallsFor, Replicas *int32
	// Others are the rest of its object's set. Overridden is true if they decide all that it names.
	Others     []api.FoundPause
	Overridden bool
	// Problems say what else is wrong with it now.
	Problems []string
}

// Outbox is shared by all that post about Operations.
type Outbox struct {
	Journal *journal.Journal
	Poster  *Poster
	// Routes lists the channels that look after an object's pauses.
	Routes func(api.ObjectRef) []string
	// Resumers lists the channels that may resume an object.
	Resumers func(context.Context, api.ObjectRef) ([]string, error)

	channels parallel.Locks
}

// Audience lists the channels that are told of an object's pause if that has no owner.
func (o *Outbox) Audience(ctx context.Context, object api.ObjectRef) ([]string, error) {
	if routes := o.Routes(object); len(routes) > 0 {
		return routes, nil
	}
	return o.Resumers(ctx, object)
}

// InTurn runs post, or returns ErrBusy.
func (o *Outbox) InTurn(channel string, post func() error) error {
	unlock, locked := o.channels.TryLock(channel)
	if !locked {
		return ErrBusy
	}
	defer unlock()
	return post()
}

// Deliver is for the leader's workers. It posts what op owes and edits what has gone out of date, or returns ErrBusy.
func (o *Outbox) Deliver(ctx context.Context, op *api.Operation) error {
	deliver := func() error { return o.DeliverThrough(ctx, op, nil) }
	if len(owed(op)) == 0 {
		return deliver()
	}
	return o.InTurn(op.Spec.By.Channel, deliver)
}

// DeliverThrough is Deliver for the process that took the request, whose author is waiting. notifier may be nil.
func (o *Outbox) DeliverThrough(ctx context.Context, op *api.Operation, notifier Notifier) error {
	// What else is owed depends on where the first message went, so ask again after each.
	var err error
	for notices := owed(op); len(notices) > 0 && err == nil; notices = owed(op) {
		err = o.post(ctx, op, notices[0], notifier)
	}
	for _, message := range slices.Clone(op.Status.Messages) {
		if !errors.Is(err, ErrBusy) {
			err = errors.Join(err, o.refresh(ctx, op, message, notifier))
		}
	}
	return err
}

func (o *Outbox) post(ctx context.Context, op *api.Operation, notice Notice, notifier Notifier) error {
	if len(notice.Targets) > 0 {
		notice.Fallback = o.Routes(op.Spec.Targets[notice.Targets[0]].Object)
	} else {
		notice.Fallback = o.Routes(op.Spec.Edit.Scope.Ref())
	}
	shown := op.DeepCopy()
	return o.Poster.Keep(ctx, Post{
		Key: op.Name, Message: notice.Message(), Content: notice, Through: notifier,
		Note: func(ctx context.Context, sent []api.Message) error {
			return o.update(ctx, op, func(op *api.Operation) {
				if !Remember(op, sent[0]) {
					return
				}
				for _, i := range notice.Targets {
					markTold(&op.Status.Results[i], shown.Status.Results[i], notice.Purpose)
				}
			})
		},
	})
}

func (o *Outbox) refresh(ctx context.Context, op *api.Operation, message api.Message, notifier Notifier) error {
	var content Content = Notice{Purpose: api.PurposeChange, Operation: op}
	switch shouldShow(op, message) {
	case message.Shows:
		return nil
	case answered:
		content = Answered{op}
	}
	return o.Poster.Keep(ctx, Post{
		Key: op.Name, Message: message, Content: content, Through: notifier,
		Note: func(ctx context.Context, edited []api.Message) error {
			return o.update(ctx, op, func(op *api.Operation) {
				if i := slices.Index(op.Status.Messages, message); i >= 0 {
					op.Status.Messages[i] = edited[0]
				}
			})
		},
	})
}

// update has nothing to note in a record that is gone.
func (o *Outbox) update(ctx context.Context, op *api.Operation, edit func(*api.Operation)) error {
	err := o.Journal.Update(ctx, op, edit)
	if errors.Is(err, api.ErrGone) {
		edit(op)
		return nil
	}
	return err
}

func markTold(result *api.Result, shown api.Result, purpose api.Purpose) {
	switch {
	case purpose == api.PurposeLost && result.Ending != nil:
		result.Ending.Told = true
	case purpose == api.PurposeOverload && result.Overload != nil:
		result.Overload.Told = true
	case purpose == api.PurposeDrift && result.Drift.SameNews(shown.Drift):
		result.Drift.Told = true
	}
}

// Remember adds a message to op, and reports false if that has it already. Of those that can repeat without end, the latest few
// are kept: an older one is no longer edited, and its buttons still work.
func Remember(op *api.Operation, message api.Message) bool {
	const kept = 5
	if slices.ContainsFunc(op.Status.Messages, func(m api.Message) bool { m.Shows = message.Shows; return m == message }) {
		return false
	}
	alike := func(m api.Message) bool {
		return m.Purpose == message.Purpose && m.Channel == message.Channel && m.Purpose != api.PurposeOverruled
	}
	messages := op.Status.Messages
	if others := slices.DeleteFunc(slices.Clone(messages), alike); len(messages)-len(others) >= kept {
		oldest := slices.IndexFunc(messages, alike)
		messages = slices.Delete(messages, oldest, oldest+1)
	}
	messages = append(messages, message)
	op.Status.Messages = messages
	return true
}
