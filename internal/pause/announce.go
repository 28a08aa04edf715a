package pause

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/kedabot/kedabot/internal/api"
)

// announce posts what op owes, and edits what has gone out of date.
func (s *Service) announce(ctx context.Context, op *api.Operation, notifier Notifier) error {
	// What else is owed depends on where the first message went, so ask again after each.
	var err error
	for owed := owedNotices(op); len(owed) > 0 && err == nil; owed = owedNotices(op) {
		notice := owed[0]
		notice.Fallback = s.routes(op.Spec.Targets[notice.Targets[0]].Object)
		shown := op.DeepCopy()
		err = s.post(ctx, fmt.Sprint(op.Name, notice.Purpose, notice.To.User), notifier, notice, func(ctx context.Context, message api.Message) error {
			return s.update(ctx, op, func(op *api.Operation) {
				remember(op, message)
				for _, i := range notice.Targets {
					markTold(&op.Status.Results[i], shown.Status.Results[i], notice.Purpose)
				}
			})
		})
	}
	errs := []error{err}
	for _, message := range slices.Clone(op.Status.Messages) {
		errs = append(errs, s.refresh(ctx, op, message, notifier))
	}
	return errors.Join(errs...)
}

func markTold(result *api.Result, shown api.Result, purpose api.Purpose) {
	switch {
	case purpose == api.PurposeLost && result.Ending != nil:
		result.Ending.Told = true
	case purpose == api.PurposeDrift && result.Drift != nil && (result.Drift.Hold == nil && shown.Drift.Hold == nil || sameDrift(result.Drift, shown.Drift)):
		result.Drift.Told = true
	}
}

func (s *Service) refresh(ctx context.Context, op *api.Operation, message api.Message, notifier Notifier) error {
	current := shouldShow(op, message)
	if message.Shows == current {
		return nil
	}
	if err := notifier.Edit(ctx, message, Notice{Purpose: message.Purpose, To: op.Spec.By, Operation: op}); err != nil {
		return fmt.Errorf("edit the %s message: %w", message.Purpose, err)
	}
	return s.update(ctx, op, func(op *api.Operation) {
		if i := slices.Index(op.Status.Messages, message); i >= 0 {
			op.Status.Messages[i].Shows = current
		}
	})
}

// owedNotices lists what op has yet to tell: one notice for each purpose and person, with all the targets that it is about.
func owedNotices(op *api.Operation) []Notice {
	var owed []Notice
	change, allClear := op.Status.Message(api.PurposeChange), op.Spec.Window == "" && !draining(op)
	for i, result := range op.Status.Results {
		owe := func(purpose api.Purpose, to api.Person) {
			if n := slices.IndexFunc(owed, func(n Notice) bool { return n.Purpose == purpose && n.To.User == to.User }); n >= 0 {
				owed[n].Targets = append(owed[n].Targets, i)
			} else {
				owed = append(owed, Notice{Purpose: purpose, To: to, Operation: op, Targets: []int{i}})
			}
		}
		oweOnce := func(purpose api.Purpose, to api.Person) {
			if !slices.ContainsFunc(op.Status.Messages, func(m api.Message) bool { return m.Purpose == purpose && m.To == to.User }) {
				owe(purpose, to)
			}
		}
		switch target := &op.Spec.Targets[i]; {
		case result.State == api.StateFailed && op.Spec.Bulk && !op.Spec.Automatic && change == nil:
			oweOnce(api.PurposeChange, op.Spec.By)
		case result.State == api.StateFailed && !op.Spec.Bulk && !op.Spec.Automatic: // its reminder says why
			oweOnce(api.PurposeFailure, op.Spec.By)
		case !result.Written():
		case change == nil:
			oweOnce(api.PurposeChange, op.Spec.By)
		default:
			// In their own channel, the change message has mentioned them already.
			if ends := target.Ends; ends != nil && ends.Owned() && ends.Owner.User != op.Spec.By.User && ends.Owner.Channel != change.Channel {
				oweOnce(api.PurposeOverruled, ends.Owner)
			}
			switch ending := result.Ending; {
			case ending != nil:
				if target.Hold != nil && !target.HandsBack && ending.By == nil && !ending.Told {
					owe(api.PurposeLost, op.Terms(i).Owner)
				}
			case result.Drift != nil:
				if !result.Drift.Told {
					owe(api.PurposeDrift, op.Terms(i).Owner)
				}
			case result.State == api.StateStalled:
				oweOnce(api.PurposeStalled, op.Spec.By)
			case result.Drain != nil && result.Drain.Done && result.Drain.Awaited && allClear:
				oweOnce(api.PurposeDrained, op.Spec.By)
			}
		}
	}
	return owed
}

// shouldShow sums up the facts that a message should show now. Most messages have none that can change.
func shouldShow(op *api.Operation, message api.Message) string {
	const answered = "answered"
	switch message.Purpose {
	case api.PurposeChange:
		return Digest(op)
	case api.PurposeDrift:
		if !slices.ContainsFunc(op.Status.Results, func(r api.Result) bool { return r.Drift != nil }) {
			return answered
		}
	case api.PurposeReminder, api.PurposeWarning, api.PurposeEscalation:
		for i, result := range op.Status.Results {
			if terms := op.Terms(i); result.Written() && result.Ending == nil && terms.Key() == message.Shows {
				return message.Shows
			}
		}
		return answered
	}
	return message.Shows
}

// Digest sums up what the message about a change shows.
func Digest(op *api.Operation) string {
	results := op.Status.DeepCopy().Results
	for i := range results {
		result := &results[i]
		if result.ChangedAt = nil; result.Ending != nil {
			result.Ending.Told = false
		}
		if result.Drift != nil {
			result.Drift.Told = false
		}
	}
	encoded, _ := json.Marshal(results) // plain data, which came from JSON
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}

func outOfDate(op *api.Operation) bool {
	return slices.ContainsFunc(op.Status.Messages, func(m api.Message) bool { return m.Shows != shouldShow(op, m) })
}
