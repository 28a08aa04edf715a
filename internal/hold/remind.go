package hold

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// lookWithin keeps a cluster that does not answer from holding a reminder up.
const lookWithin = 5 * time.Second

// reminder sends reminders, warnings and escalations.
type reminder struct {
	reader  *Reader
	records *records
	journal *journal.Journal
	outbox  *outbox.Outbox
	log     *slog.Logger
}

// remind reports those of the records that are still paused.
func (r *reminder) remind(ctx context.Context, next sharedTask, records []*api.Pause) error {
	first := records[0].Spec
	notice := outbox.Notice{Purpose: next.purpose, To: first.Owner, Due: r.stillPaused(ctx, records)}
	if len(notice.Due) == 0 {
		return nil
	}
	if next.purpose != api.PurposeEscalation && first.Owned() {
		notice.Fallback = r.outbox.Routes(first.Object)
	}
	channels := next.channels()
	notice.To.Channel = channels[0]
	return r.outbox.Poster.Keep(ctx, outbox.Post{
		Key: fmt.Sprint(first.Operation, next), Records: len(records), Message: notice.Message(), Content: notice, Also: channels[1:],
		Note: func(ctx context.Context, sent []api.Message) error {
			r.log.InfoContext(ctx, "reminded", "purpose", next.purpose, "operation", first.Operation, "user", notice.To.User,
				first.Object.LogAttr())
			return r.note(ctx, next, notice.Due, sent)
		},
	})
}

func (r *reminder) note(ctx context.Context, sent sharedTask, due []outbox.Due, messages []api.Message) error {
	// The Operation keeps the message, to edit it once it has been answered.
	err := r.journal.UpdateNamed(ctx, due[0].Record.Spec.Operation, func(op *api.Operation) {
		for _, one := range due {
			copyTerms(op, one.Record)
		}
		for _, message := range messages {
			outbox.Remember(op, message)
		}
	})
	if err != nil {
		return err
	}
	now := metav1.Now()
	return parallel.Each(len(due), func(i int) error {
		_, err := r.records.mark(ctx, due[i].Record, func(status *api.PauseStatus) {
			if sent.purpose == api.PurposeReminder {
				status.Reminders, status.RemindedAt = sent.reminders+1, &now
			}
			if sent.purpose == api.PurposeEscalation {
				status.EscalatedTo = append(status.EscalatedTo, sent.channel)
			}
			status.Warned = status.Warned || sent.purpose == api.PurposeWarning
		})
		return err
	})
}

// stillPaused leaves out only what is known to be over: an object that cannot be read may well be paused.
func (r *reminder) stillPaused(ctx context.Context, records []*api.Pause) []outbox.Due {
	ctx, cancel := context.WithTimeout(ctx, lookWithin)
	defer cancel()
	op := r.journal.Cached(records[0].Spec.Operation)
	due := parallel.Map(records, func(record *api.Pause) outbox.Due {
		object := record.Spec.Object
		due := outbox.Due{Record: record, Member: -1, Held: heldCount(record, op.ResultFor(object))}
		if op != nil {
			due.Member = op.IndexOf(object)
		}
		status, err := r.reader.Status(ctx, object)
		switch {
		case errors.Is(err, k8s.ErrGone), err == nil && status.Set.of(record) == nil:
			return outbox.Due{}
		case err != nil:
			due.Problems = []string{"I cannot check it just now: " + err.Error()}
		default:
			one, seen := status.Set.of(record), status.Seen
			due.Drift, due.Overridden, due.Others = one.Drift, one.Overridden, status.Set.besides(record)
			if due.Drift == nil && !due.Overridden {
				due.Problems, due.Replicas = seen.Verdict().Problems, seen.Replicas
				if hpa := heldBack(seen); hpa != nil {
					due.CallsFor = &hpa.Wanted
				}
			}
		}
		return due
	})
	return slices.DeleteFunc(due, func(d outbox.Due) bool { return d.Record == nil })
}
