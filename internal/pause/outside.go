package pause

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/intent"
	"github.com/kedabot/kedabot/internal/journal"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/k8s"
)

// Anyone who may edit an object can write these, at any length.
const (
	longestName   = 100
	longestReason = 500
)

// recorder gives a record to each pause that was made outside Slack and names its deadline. It never writes to the object.
type recorder struct {
	objects objects
	records *records
	journal *journal.Journal
	config  *config.Live
	log     *slog.Logger
}

// asksForRecord reports whether an object is under such a pause.
func asksForRecord(scaler *keda.Scaler) bool {
	return scaler.Paused() && scaler.Annotations[api.AnnotationOperation] == "" && api.Deadline(scaler.Annotations) != nil
}

func (r *recorder) step(ctx context.Context, object api.ObjectRef) (time.Duration, error) {
	if _, scaler := r.objects.cached(object); scaler == nil || !asksForRecord(scaler) || r.records.cached(object) != nil {
		return 0, nil
	}
	if busy, err := r.journal.Busy(ctx, object); busy || err != nil {
		return time.Second, err
	}
	if record, err := r.records.get(ctx, object); record != nil || err != nil {
		return 0, err
	}
	seen, err := r.objects.observe(ctx, object)
	if errors.Is(err, k8s.ErrGone) || err == nil && !asksForRecord(seen.Parts().Scaler) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	op, err := r.operationFor(ctx, object, seen)
	if err != nil {
		return 0, err
	}
	if err := r.records.create(ctx, newRecord(op, &op.Spec.Targets[0])); err != nil {
		return 0, err
	}
	r.log.InfoContext(ctx, "recorded an outside pause", "operation", op.Name, "change", Describe(op.Spec.Targets[0].Hold),
		"by", op.Spec.By.Name, "reason", op.Spec.Reason, "until", seen.Annotations[api.AnnotationUntil], object.LogAttr())
	return 0, nil
}

// operationFor stores the Operation, or finds the one that was stored before a crash. The same pause may be made again and again.
func (r *recorder) operationFor(ctx context.Context, object api.ObjectRef, seen *k8s.Observation) (*api.Operation, error) {
	for again := 0; ; again++ {
		name := api.OperationName(fmt.Sprint("outside/", api.PauseName(object), seen.Annotations, again))
		switch op, err := r.journal.Get(ctx, name); {
		case err != nil:
			return nil, err
		case op == nil:
			op = following(name, object, seen, r.config.Current())
			return op, r.journal.Store(ctx, op)
		case op.Stage(0) != api.StageEnded:
			return op, nil
		}
	}
}

func following(name string, object api.ObjectRef, seen *k8s.Observation, settings *config.File) *api.Operation {
	notes, scaler := seen.Annotations, seen.Parts().Scaler
	terms := api.Terms{Reason: api.Clip(notes[api.AnnotationReason], longestReason), Until: api.Deadline(notes)}
	if mayEndByItself(scaler) && !settings.AlertsOnly {
		terms.AutoResume = api.AutoResumeSafe
	}
	op := &api.Operation{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: api.Begun(api.PhaseRunning), Spec: intent.Intent{
		Kind: intent.Follow, Terms: terms, By: api.Person{Name: api.Clip(cmp.Or(notes[api.AnnotationPausedBy], seen.Manager), longestName)},
		Targets: []api.Target{{Object: object, Hold: new(storedHold(seen.Hold)), Before: notes, Write: notes, Replicas: seen.Replicas}},
	}.Spec()}
	op.Spec.AskedAt = metav1.Now()
	op.Status.Results = []api.Result{{State: api.StateRequested, WrittenAt: &op.Spec.AskedAt}}
	if written := scaler.PauseWriter().Time; written != nil && time.Since(written.Time) > time.Minute { // the bot was not running
		op.Status.StartedAt, op.Status.StartedMicros = written, 0
	}
	return op
}

// mayEndByItself is true if whoever wrote a pause asked for that, with this deadline and before it, and Git would not put it back.
func mayEndByItself(scaler *keda.Scaler) bool {
	writer, asked := scaler.PauseWriter(), scaler.Annotations[api.AnnotationAutoResume]
	return asked == scaler.Annotations[api.AnnotationUntil] && kube.Owns(writer, api.AnnotationAutoResume) &&
		!api.Deadline(scaler.Annotations).Before(writer.Time) && !ownedByGit(scaler)
}

func ownedByGit(scaler *keda.Scaler) bool {
	tool, _ := scaler.PauseTool()
	return tool == kube.Git
}

// replacedOutside reports whether the annotations of an object that is still held are those of a newer pause than its record's.
// A person's pause that is only disturbed stays theirs.
func replacedOutside(record *api.Pause, live map[string]string) bool {
	signed := live[api.AnnotationOperation] == "" && (api.Deadline(live) != nil || live[api.AnnotationPausedBy] != "")
	return (signed || !record.Spec.Owned()) && !maps.Equal(live, record.Spec.Written)
}
