// Package request is what every change that a person asks for has in common: where it came from, and the questions that it may wait on.
package request

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/scheduler"
)

// Origin is one delivery of a command, a click or a form.
type Origin struct {
	// Name is that of the Operation that it may store. A second delivery has the same.
	Name   string
	Caller *access.Caller
	// Thread is the TS of the thread in the caller's channel that it came from, if any.
	Thread string
	// Reply posts the first message about the change, and can answer the caller directly.
	Reply outbox.Notifier
}

// Operation is the record that an intent would be stored as.
func (o Origin) Operation(spec api.OperationSpec) *api.Operation {
	spec.By, spec.Thread, spec.AskedAt = o.Caller.Person, o.Thread, metav1.Now()
	return &api.Operation{ObjectMeta: metav1.ObjectMeta{Name: o.Name}, Spec: spec}
}

// In is the same request, with the rights of another channel if the caller is in that.
func (o Origin) In(ctx context.Context, channel string) (Origin, error) {
	caller, err := o.Caller.In(ctx, channel)
	if err == nil && caller.Channel != o.Caller.Channel {
		o.Thread = ""
	}
	o.Caller = caller
	return o, err
}

// OpenQuestion reads the request that a button answers, and refuses unless it waits for this user's answer.
func OpenQuestion(ctx context.Context, records *journal.Journal, name, user string) (*api.Operation, error) {
	op, err := records.Get(ctx, name)
	switch {
	case err != nil:
		return nil, err
	case op == nil || op.Spec.By.User != user:
		return nil, refusal.New("Only whoever made a request can answer for it, so I changed nothing.")
	case op.Status.StartedAt != nil:
		return nil, refusal.Needless("You have confirmed that already.")
	case !journal.Open(op):
		return nil, refusal.New("That question was answered, or was left for over " + scheduler.FormatDuration(journal.AnswerWithin) +
			". Send the command again.")
	}
	return op, nil
}

// Abandon ends a request that has failed before it stored anything. It may have been delivered twice, so only a record under
// its name makes it certain that nothing is changed. It returns journal.ErrHandled if the other delivery has started.
func Abandon(ctx context.Context, records *journal.Journal, name string, by api.Person) (certain bool, _ error) {
	spec := api.OperationSpec{Action: api.ActionPause, By: by, AskedAt: metav1.Now()}
	err := records.Close(ctx, &api.Operation{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec})
	if !errors.Is(err, journal.ErrHandled) {
		// A store that turns this write away has turned away the other delivery's too.
		return !errors.Is(kube.WriteError(err), kube.ErrUnclear), nil
	}
	op, err := records.Get(ctx, name)
	if op != nil && op.Status.StartedAt != nil {
		return false, journal.ErrHandled
	}
	return err == nil, nil
}

// AbandonAnswer is Abandon for a click that agrees to a question. That would start the question's own record.
func AbandonAnswer(ctx context.Context, records *journal.Journal, question string, by api.Person) (certain bool, _ error) {
	op, err := records.Get(ctx, question)
	switch {
	case op == nil || op.Spec.By.User != by.User:
		return err == nil, nil
	case op.Status.StartedAt != nil:
		return false, journal.ErrHandled
	}
	err = records.Close(ctx, op)
	if errors.Is(err, journal.ErrHandled) {
		return false, err
	}
	return !errors.Is(kube.WriteError(err), kube.ErrUnclear), nil
}
