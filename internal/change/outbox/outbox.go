// Package outbox posts the messages that an Operation owes, and keeps them up to date.
// What is owed follows from the record alone, so nothing is lost to a crash or to an outage of Slack.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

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
	// Problems say what else is wrong with it now.
	Problems []string
}

// Notifier delivers notices.
type Notifier interface {
	// Post returns where the message went.
	Post(ctx context.Context, notice Notice) (api.Message, error)
	// Edit succeeds for a message that can never be edited again, too.
	Edit(ctx context.Context, message api.Message, op *api.Operation) error
}

// ErrBusy means that another worker is posting in the channel. Slack takes one message a second there, and
// workers that waited for it would hold up every other channel.
var ErrBusy = errors.New("the channel is busy")

// ErrNotPosted means that Slack has not taken a message, as far as is known.
var ErrNotPosted = errors.New("could not post")

// RetryBusy is when to come back after ErrBusy.
func RetryBusy() time.Duration { return wait.Jitter(300*time.Millisecond, 1) }

// Outbox is shared by all that post about Operations.
type Outbox struct {
	Journal  *journal.Journal
	Poster   *journal.Poster
	Notifier Notifier
	// Routes lists the channels that look after an object's pauses.
	Routes func(api.ObjectRef) []string
	// Resumers lists the channels that may resume an object.
	Resumers func(context.Context, api.ObjectRef) ([]string, error)

	channels parallel.Locks
}

// Audience lists the channels that are told of an object's pause if that has no owner in Slack.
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
	deliver := func() error { return o.DeliverThrough(ctx, op, o.Notifier) }
	if len(owed(op)) == 0 {
		return deliver()
	}
	return o.InTurn(op.Spec.By.Channel, deliver)
}

// DeliverThrough is Deliver for the process that took the request, whose author is waiting.
func (o *Outbox) DeliverThrough(ctx context.Context, op *api.Operation, notifier Notifier) error {
	// What else is owed depends on where the first message went, so ask again after each.
	var err error
	for notices := owed(op); len(notices) > 0 && err == nil; notices = owed(op) {
		err = o.post(ctx, op, notices[0], notifier)
	}
	errs := []error{err}
	for _, message := range slices.Clone(op.Status.Messages) {
		errs = append(errs, o.refresh(ctx, op, message, notifier))
	}
	return errors.Join(errs...)
}

func (o *Outbox) post(ctx context.Context, op *api.Operation, notice Notice, notifier Notifier) error {
	if len(notice.Targets) > 0 {
		notice.Fallback = o.Routes(op.Spec.Targets[notice.Targets[0]].Object)
	} else {
		notice.Fallback = o.Routes(op.Spec.Edit.Scope.Ref())
	}
	shown := op.DeepCopy()
	return o.Poster.Post(ctx, journal.Post{
		Key:  fmt.Sprint(op.Name, notice.Purpose, notice.To.User),
		Send: func(ctx context.Context) (api.Message, error) { return Send(ctx, notifier, notice) },
		Note: func(ctx context.Context, message api.Message) error {
			return o.Journal.Update(ctx, op, func(op *api.Operation) {
				Remember(op, message)
				for _, i := range notice.Targets {
					markTold(&op.Status.Results[i], shown.Status.Results[i], notice.Purpose)
				}
			})
		},
	})
}

// Send posts a notice, and returns what a record should keep of it.
func Send(ctx context.Context, notifier Notifier, notice Notice) (api.Message, error) {
	message, err := notifier.Post(ctx, notice)
	if err != nil {
		return api.Message{}, fmt.Errorf("%w the %s message: %w", ErrNotPosted, notice.Purpose, err)
	}
	message.Purpose, message.To = notice.Purpose, notice.To.User
	if len(notice.Due) > 0 {
		message.Shows = notice.Due[0].Record.Spec.Key()
	} else if notice.Purpose == api.PurposeChange {
		message.Shows = Digest(notice.Operation)
	}
	return message, nil
}

func (o *Outbox) refresh(ctx context.Context, op *api.Operation, message api.Message, notifier Notifier) error {
	current := shouldShow(op, message)
	if message.Shows == current {
		return nil
	}
	if err := notifier.Edit(ctx, message, op); err != nil {
		return fmt.Errorf("edit the %s message: %w", message.Purpose, err)
	}
	return o.Journal.Update(ctx, op, func(op *api.Operation) {
		if i := slices.Index(op.Status.Messages, message); i >= 0 {
			op.Status.Messages[i].Shows = current
		}
	})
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

// Remember adds a message to op. Of those that can repeat without end, the latest few are kept: an older one
// is no longer edited, and its buttons still work.
func Remember(op *api.Operation, message api.Message) {
	const kept = 5
	if slices.Contains(op.Status.Messages, message) {
		return
	}
	alike := func(m api.Message) bool {
		return m.Purpose == message.Purpose && m.Channel == message.Channel && m.Purpose != api.PurposeOverruled &&
			m.Purpose != api.PurposeDropped
	}
	messages := op.Status.Messages
	if others := slices.DeleteFunc(slices.Clone(messages), alike); len(messages)-len(others) >= kept {
		oldest := slices.IndexFunc(messages, alike)
		messages = slices.Delete(messages, oldest, oldest+1)
	}
	messages = append(messages, message)
	op.Status.Messages = messages
}
