package validator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/kube"
)

const conditionReady = "Ready"

// stepStatus writes a Validator's Ready condition, and reports a failure that has lasted.
func (s *Service) stepStatus(ctx context.Context, name string) (time.Duration, error) {
	key, subject := "validator/"+name, "validator `"+name+"`"
	e := s.endpoint(name)
	if e == nil {
		return 0, s.faults.Show(ctx, key, outbox.Fault{Headline: "the " + subject + " was deleted."})
	}
	now, _ := e.health()
	if !now.tried {
		return 0, nil
	}
	// No event announces that it has stopped failing for an object, so poll.
	again, effect := time.Duration(0), "so I skip it until it recovers"
	if objectFailure := e.objectError(); objectFailure != nil && now.cause == nil {
		now.cause, again, effect = objectFailure, 5*time.Second, "though only for some objects, which I skip"
	}
	ready := metav1.Condition{
		Type: conditionReady, ObservedGeneration: e.record.Generation, Status: metav1.ConditionTrue, Reason: "Answering", Message: "It answers.",
	}
	if now.cause != nil {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, reasonFor(now.cause), oneLine(now.cause.Error())
	}
	record, err := s.records.Get(ctx, name)
	if record == nil {
		return 0, err
	}
	if meta.SetStatusCondition(&record.Status.Conditions, ready) {
		if err := s.records.SaveStatus(ctx, record); err != nil {
			return 0, fmt.Errorf("write the status of the %s: %w", subject, err)
		}
	}
	since := meta.FindStatusCondition(record.Status.Conditions, conditionReady).LastTransitionTime
	if left := s.config.Current().Alerts.Settle.Duration - time.Since(since.Time); left > 0 {
		return kube.Soonest(left, again), nil
	}
	if now.cause == nil {
		return 0, s.faults.Show(ctx, key, outbox.Fault{Headline: "the " + subject + " answers again."})
	}
	return again, s.faults.Show(ctx, key, outbox.Fault{
		Cause: errors.New(ready.Message), Headline: "The " + subject + " *is failing*, " + effect + ". Its open alerts stay open.",
	})
}
