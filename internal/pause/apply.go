package pause

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/fleet"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// applyWithin is how long a request stays good. After that, whoever asked has moved on.
const applyWithin = time.Minute

// apply writes to each pending target. An error leaves that target pending, to be tried again.
func (s *Service) apply(ctx context.Context, op *api.Operation, triedBefore bool) error {
	if !applying(op) {
		return nil
	}
	results := make([]*api.Result, len(op.Spec.Targets))
	writeErr := parallel.Each(len(results), func(i int) (err error) {
		if op.Status.Results[i].State == api.StatePending {
			results[i], err = s.applyTarget(ctx, op, &op.Spec.Targets[i], triedBefore)
		}
		return err
	})
	var written []*api.Target
	for i, result := range results {
		if result != nil && result.Written() {
			written = append(written, &op.Spec.Targets[i])
		}
	}
	return errors.Join(writeErr, afterwards(ctx, len(written), func(ctx context.Context) error {
		if err := s.handOver(ctx, op, written); err != nil {
			return err
		}
		// A missing Event must not hold up the word that production has changed.
		if err := parallel.Each(len(written), func(i int) error {
			return s.fleet[written[i].Object.Cluster].Record(ctx, eventFor(op, written[i]))
		}); err != nil {
			s.log.WarnContext(ctx, "the change has no Event", "operation", op.Name, "error", err)
		}
		return s.setResults(ctx, op, results)
	}))
}

func applying(op *api.Operation) bool {
	return slices.ContainsFunc(op.Status.Results, func(r api.Result) bool { return r.State == api.StatePending })
}

func (s *Service) applyTarget(ctx context.Context, op *api.Operation, target *api.Target, triedBefore bool) (*api.Result, error) {
	log := s.log.With("operation", op.Name, "action", op.Spec.Action, "user", op.Spec.By.User, "channel", op.Spec.By.Channel, target.Object.LogAttr())
	err := s.write(ctx, op, target, triedBefore)
	if failure := failureOf(err, target); failure != nil {
		log.WarnContext(ctx, "refused", "why", err.Error())
		if denial, ok := errors.AsType[*k8s.Denial](err); ok && denial.HPA != "" && s.fleet[target.Object.Cluster].MayDeleteHPAs(ctx, target.Object.Namespace) {
			failure.Removable = denial.HPA
		}
		if op.Spec.Bulk && !op.Spec.Automatic {
			failure = &api.Failure{Summary: failure.Summary} // hundreds of quotes would not fit in the record
		}
		return &api.Result{State: api.StateFailed, Failure: failure}, nil
	}
	if err != nil {
		return nil, err
	}
	log.InfoContext(ctx, "changed", "change", describe(target.Hold), "reason", op.Spec.Reason,
		"until", annotationsFor(op, target)[api.AnnotationUntil], "automatic", op.Spec.Automatic)
	return &api.Result{State: api.StateRequested, WrittenAt: new(metav1.Now())}, nil
}

var errLate = errors.New("not applied within " + applyWithin.String())

func (s *Service) write(ctx context.Context, op *api.Operation, target *api.Target, triedBefore bool) error {
	if triedBefore {
		live, err := s.annotations(ctx, target.Object)
		if err != nil {
			return err
		}
		if live[api.AnnotationOperation] == op.Name || maps.Equal(live, annotationsFor(op, target)) {
			return nil
		}
		// A later request may have undone it, and left the object looking untouched.
		if ending, _ := s.successor(op.Name, target.Object); ending != nil {
			return nil
		}
	}
	deadline := op.Status.StartedAt.Add(applyWithin)
	if !time.Now().Before(deadline) {
		return errLate
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	return s.change(ctx, target.Object, k8s.Change{From: target.Before, To: annotationsFor(op, target)})
}

// failureOf explains an error that trying again would not cure. For any other it returns nil.
func failureOf(err error, target *api.Target) *api.Failure {
	byHand := api.Failure{Advice: "To do it by hand:", Commands: []string{Kubectl(target.Object, target.Hold)}}
	var denial *k8s.Denial
	switch {
	case errors.As(err, &denial):
		return &api.Failure{Summary: denial.Summary, Quote: denial.Quote, Advice: denial.Advice, Commands: denial.Commands}
	case errors.Is(err, k8s.ErrGone):
		return &api.Failure{Summary: "It was deleted or re-created just now."}
	case errors.Is(err, k8s.ErrChanged):
		return &api.Failure{Summary: "Someone else paused or resumed it just now. Check its status before you try again."}
	case errors.Is(err, errLate):
		byHand.Summary = "I could not write to it within a minute, and I do not apply a request late."
		return &byHand
	case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
		byHand.Summary, byHand.Quote = "You may do this, but my own ServiceAccount may not.", err.Error()
		return &byHand
	}
	return nil
}

// refused reports whether a failed write is sure not to have been stored.
func refused(err error) bool {
	var status apierrors.APIStatus
	return errors.Is(err, syscall.ECONNREFUSED) || errors.As(err, &status) && status.Status().Code < http.StatusInternalServerError
}

func eventFor(op *api.Operation, target *api.Target) fleet.Event {
	event := fleet.Event{
		Object: target.Object, Key: op.Name, Reason: "PausedFromSlack",
		Message: fmt.Sprintf("Autoscaling %s by %s from channel %s", describe(target.Hold), signature(op.Spec.By), op.Spec.By.Channel),
	}
	if target.Hold == nil {
		event.Reason = "ResumedFromSlack"
	}
	if op.Spec.Automatic {
		event.Message += ", automatically"
	}
	terms := op.FirstTerms(target)
	if terms.Until != nil {
		event.Message += " until " + terms.Until.UTC().Format(time.RFC3339)
	}
	if terms.Reason != "" {
		event.Message += ": " + terms.Reason
	}
	return event
}
