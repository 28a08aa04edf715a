package hold

import (
	"cmp"
	"context"
	"log/slog"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/k8s"
)

// TermsWriter is the request.Writer of extensions and take-overs.
type TermsWriter struct {
	objects objects
	records *records
	reader  *Reader
	journal *journal.Journal
	log     *slog.Logger
}

// NewTermsWriter makes no request.
func NewTermsWriter(needs Needs) *TermsWriter {
	reader := &Reader{objects: objects{needs.Fleet, needs.Writers}, records: &records{needs.Records}, journal: needs.Journal}
	return &TermsWriter{objects: reader.objects, records: reader.records, reader: reader, journal: needs.Journal, log: needs.Log}
}

// Write implements request.Writer.
func (w *TermsWriter) Write(ctx context.Context, op *api.Operation, part int) error {
	amendment := &op.Spec.Edit.Amendments[part]
	record, err := w.records.get(ctx, amendment.Object, amendment.Pause.Operation)
	if record == nil {
		return cmp.Or(err, ErrOver)
	}
	err = w.records.Update(ctx, record, func(record *api.Pause) error {
		switch {
		case record.Status.Resuming:
			return refusal.New("Its time is up and I am resuming it just now, so I left its terms alone. Pause it again if it needs longer.")
		case !record.Spec.Same(amendment.Pause.Terms):
			return refusal.New("Someone has just changed that, so I left it as they have it. " + refusal.Command("status") + " shows it.")
		}
		// The object may still show these terms for a while, and that must not be taken for a script's work.
		if _, scaler := w.objects.cached(amendment.Object); scaler != nil {
			now := entry(record.Spec.Written).signed(record.Spec.Operation, record.Spec.Terms)
			if maps.Equal(now.notes(), entry(scaler.Annotations).notes()) {
				record.Spec.Written = now
			}
		}
		setTerms(record, amendment.Terms)
		return nil
	})
	if err == nil {
		w.annotate(ctx, record)
	}
	return refusalOf(err, "")
}

func setTerms(record *api.Pause, terms api.Terms) {
	before, status, now := record.Spec.Terms, &record.Status, metav1.Now()
	record.Spec.Terms = terms
	switch {
	case !before.Until.Equal(terms.Until):
		*status = api.PauseStatus{ExtendedAt: &now}
	case before.Owner != terms.Owner && status.Reminders > 0:
		// The new owner knows that it is overdue, and gets the shortest gap before they are reminded.
		status.Reminders, status.Inherited, status.RemindedAt, status.EscalatedTo = 1, 1, &now, nil
	case before.Owner != terms.Owner:
		status.Warned = false
	}
}

// annotate brings our notes on the object up to date. The record is what counts, and admission may well refuse the notes.
func (w *TermsWriter) annotate(ctx context.Context, record *api.Pause) {
	spec := &record.Spec
	status, err := w.reader.Status(ctx, spec.Object)
	if err == nil {
		// The notes of a pause from outside the bot are replaced too, so that its script finds it to be somebody else's now.
		one, seen := status.Set.of(record), status.Seen
		if one == nil || entry(one.Pause.Written).operation() == "" && ownedByGit(seen.Scaler) {
			return
		}
		one.Pause.Written = entry(one.Pause.Written).signed(spec.Operation, spec.Terms)
		notes := tidied(spec.Object, status.Set, seen.Annotations, nil)
		err = w.objects.change(ctx, k8s.Change{Object: spec.Object, From: seen.Annotations, To: notes})
	}
	if err != nil {
		w.log.InfoContext(ctx, "left our annotations out of date", "error", err, spec.Object.LogAttr())
	}
}

// Look implements request.Writer.
func (w *TermsWriter) Look(ctx context.Context, op *api.Operation, part int) (api.EditState, error) {
	amendment := &op.Spec.Edit.Amendments[part]
	if w.journal.Found(op, amendment) {
		return api.EditMade, nil
	}
	record, err := w.records.get(ctx, amendment.Object, amendment.Pause.Operation)
	switch {
	case err != nil:
		return "", err
	case record == nil:
		return w.lookAtEnded(ctx, amendment)
	case record.Spec.Same(amendment.Terms):
		w.annotate(ctx, record)
		return api.EditMade, nil
	case record.Spec.Same(amendment.Pause.Terms):
		return api.EditPending, nil
	}
	return api.EditUnknown, nil
}

// lookAtEnded goes by the terms that the pause had at its end, which its Operation keeps.
func (w *TermsWriter) lookAtEnded(ctx context.Context, amendment *api.Amendment) (api.EditState, error) {
	made, err := w.journal.Get(ctx, amendment.Pause.Operation)
	if made.ResultFor(amendment.Object) != nil && made.Terms(made.IndexOf(amendment.Object)).Same(amendment.Terms) {
		return api.EditMade, nil
	}
	return api.EditUnknown, err
}
