package pause

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// lookWithin keeps a cluster that does not answer from holding a reminder up.
const lookWithin = 5 * time.Second

// remind sends a reminder, a warning or an escalation about those of the records that are still paused.
func (s *Service) remind(ctx context.Context, next errand, records []*api.Pause) error {
	notice := Notice{Purpose: next.purpose, To: records[0].Spec.Owner, Due: s.stillPaused(ctx, records)}
	if len(notice.Due) == 0 {
		return nil
	}
	if next.purpose == api.PurposeEscalation {
		notice.To.Channel = next.channel
	} else {
		notice.Fallback = s.routes(records[0].Spec.Object)
	}
	operation := records[0].Spec.Operation
	return s.post(ctx, fmt.Sprint(operation, next), s.notifier, notice, func(ctx context.Context, message api.Message) error {
		// The Operation edits the message once it has been answered.
		err := s.amendOperation(ctx, operation, func(op *api.Operation) {
			for _, record := range records {
				copyTerms(op, record)
			}
			remember(op, message)
		})
		if err != nil {
			return err
		}
		s.log.InfoContext(ctx, "reminded", "purpose", next.purpose, "operation", operation, "user", notice.To.User, records[0].Spec.Object.LogAttr())
		now := metav1.Now()
		return s.mark(ctx, records, func(status *api.PauseStatus) {
			switch next.purpose {
			case api.PurposeWarning:
				status.Warned = true
			case api.PurposeEscalation:
				status.EscalatedTo = append(status.EscalatedTo, next.channel)
			default:
				status.Reminders, status.RemindedAt = next.reminders+1, &now
			}
		})
	})
}

// stillPaused leaves out only what is known to be over: an object that cannot be read may well be paused.
func (s *Service) stillPaused(ctx context.Context, records []*api.Pause) []Due {
	ctx, cancel := context.WithTimeout(ctx, lookWithin)
	defer cancel()
	due := make([]Due, len(records))
	_ = parallel.Each(len(records), func(i int) error { // each failure is a problem to show
		switch seen, err := s.observe(ctx, records[i].Spec.Object); {
		case errors.Is(err, k8s.ErrGone), err == nil && seen.Hold.Mode == k8s.ModeNone:
		case err != nil:
			due[i] = Due{Record: records[i], Problems: []string{"I cannot check it just now: " + err.Error()}}
		case seen.Hold != liveHold(&records[i].Spec.Hold):
			due[i] = Due{Record: records[i], Problems: []string{"It has been changed outside kedabot, and is now " + describe(new(storedHold(seen.Hold))) + "."}}
		default:
			due[i] = Due{Record: records[i], Problems: seen.Verdict().Problems}
		}
		return nil
	})
	return slices.DeleteFunc(due, func(d Due) bool { return d.Record == nil })
}
