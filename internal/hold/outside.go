package hold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// Anyone who may edit an object can write these, at any length.
const (
	longestName   = 100
	longestReason = 500
)

// mostNoteBytes bounds the annotations that one Operation holds, twice, for all of its members.
const mostNoteBytes = 256 << 10

// recorder gives a record to each pause that was made outside the bot and names its deadline. It never writes to the object.
// Pauses with the same terms share an Operation, so they are reminded of as one batch.
type recorder struct {
	objects objects
	records *records
	journal *journal.Journal
	outbox  *outbox.Outbox
	config  *config.Live
	log     *slog.Logger
}

// asksForRecord reports whether an object is under such a pause.
func asksForRecord(scaler *keda.Scaler) bool {
	return scaler.Paused() && scaler.Annotations[api.AnnotationOperation] == "" && api.Deadline(scaler.Annotations) != nil
}

// outsideBatch is what the pauses of one batch from outside the bot have in common.
type outsideBatch struct {
	cluster, by, reason string
	until               int64
}

func batchOf(cluster string, scaler *keda.Scaler) outsideBatch {
	notes := scaler.Annotations
	return outsideBatch{
		cluster: cluster, by: api.Clip(cmp.Or(notes[api.AnnotationPausedBy], scaler.PauseWriter().Manager), longestName),
		reason: api.Clip(notes[api.AnnotationReason], longestReason), until: api.Deadline(notes).Unix(),
	}
}

func (b outsideBatch) has(scaler *keda.Scaler) bool {
	return asksForRecord(scaler) && batchOf(b.cluster, scaler) == b
}

func (r *recorder) step(ctx context.Context, batch outsideBatch) (again time.Duration, _ error) {
	cluster := r.objects.fleet[batch.cluster]
	var objects []api.ObjectRef
	for _, scaler := range cluster.Inventory.Scalers() {
		if batch.has(scaler) && r.records.cached(cluster.Inventory.RefOf(scaler)) == nil {
			objects = append(objects, cluster.Inventory.RefOf(scaler))
		}
	}
	slices.SortFunc(objects, func(a, b api.ObjectRef) int { return cmp.Compare(a.Path(), b.Path()) })
	found := make([]*api.Target, len(objects))
	err := parallel.Each(len(objects), func(i int) (err error) {
		found[i], err = r.observe(ctx, batch, objects[i])
		return err
	})
	targets := slices.DeleteFunc(found, func(target *api.Target) bool { return target == nil })
	if len(targets) < len(objects) {
		again = time.Second // a request of ours is at work on one, or the caches are behind
	}
	// The same pauses may be made again and again, and an Operation has room for only so many.
	for n := 0; len(targets) > 0; n++ {
		var joinErr error
		if targets, joinErr = r.join(ctx, api.OperationName(fmt.Sprintf("outside/%#v/%d", batch, n)), batch, targets); joinErr != nil {
			return 0, errors.Join(err, joinErr)
		}
	}
	return again, err
}

// observe reads an object's pause live. It returns nil if that needs no record from this batch.
func (r *recorder) observe(ctx context.Context, batch outsideBatch, object api.ObjectRef) (*api.Target, error) {
	if busy, err := r.journal.Busy(ctx, object); busy || err != nil {
		return nil, err
	}
	if record, err := r.records.get(ctx, object); record != nil || err != nil {
		return nil, err
	}
	seen, err := r.objects.observe(ctx, object)
	if errors.Is(err, k8s.ErrGone) || err == nil && !batch.has(seen.Scaler) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	scaler := seen.Scaler
	target := &api.Target{
		Object: object, Hold: seen.Hold, Before: seen.Annotations, Write: seen.Annotations, Replicas: seen.Replicas,
		Terms: &api.Terms{Owner: api.Person{Name: batch.by}, Reason: batch.reason, Until: api.Deadline(seen.Annotations)},
		Since: new(metav1.NowMicro()),
	}
	if mayEndByItself(scaler) && !r.config.Current().AlertsOnly {
		target.Terms.AutoResume = api.AutoResumeSafe
	}
	if written := scaler.PauseWriter().Time; written != nil && time.Since(written.Time) > time.Minute { // the bot was not running
		target.Since.Time = written.Time
	}
	return target, nil
}

// join records as many of the targets as it can in the Operation of that name, and returns the rest.
func (r *recorder) join(ctx context.Context, name string, batch outsideBatch, targets []*api.Target) ([]*api.Target, error) {
	op, err := r.journal.Get(ctx, name)
	switch {
	case err != nil:
	case op == nil:
		op = &api.Operation{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: api.Begun(api.PhaseRunning), Spec: intent.Intent{
			Kind: intent.Follow, By: api.Person{Name: batch.by}, Terms: api.Terms{Reason: batch.reason, Until: targets[0].Terms.Until},
		}.Spec()}
		op.Spec.AskedAt = metav1.Now()
		addMembers(op, targets)
		err = r.journal.Store(ctx, op)
	default:
		err = r.journal.Update(ctx, op, func(op *api.Operation) { addMembers(op, targets) })
	}
	if err != nil {
		return nil, err
	}
	var members, rest []*api.Target
	for _, target := range targets {
		if i := op.IndexOf(target.Object); i >= 0 && op.Stage(i) != api.StageEnded && maps.Equal(op.Spec.Targets[i].Write, target.Write) {
			members = append(members, &op.Spec.Targets[i])
		} else {
			rest = append(rest, target)
		}
	}
	return rest, parallel.Each(len(members), func(i int) error { return r.create(ctx, op, members[i]) })
}

// addMembers adds the targets that op lacks, while it has room.
func addMembers(op *api.Operation, targets []*api.Target) {
	request, size := intent.Of(op), 0
	for _, member := range request.Targets {
		size += len(fmt.Sprint(member.Write))
	}
	for _, target := range targets {
		if op.IndexOf(target.Object) < 0 && len(request.Targets) < api.MaxTargets && size < mostNoteBytes {
			request.Targets, size = append(request.Targets, *target), size+len(fmt.Sprint(target.Write))
			op.Status.Results = append(op.Status.Results, api.Result{State: api.StateRequested, WrittenAt: new(metav1.Now())})
		}
	}
	request.Batch = len(request.Targets) > 1
	askedAt := op.Spec.AskedAt
	op.Spec = request.Spec()
	op.Spec.AskedAt = askedAt
}

func (r *recorder) create(ctx context.Context, op *api.Operation, target *api.Target) error {
	if err := r.records.Save(ctx, newRecord(op, target)); err != nil {
		return err
	}
	r.log.InfoContext(ctx, "recorded an outside pause", "operation", op.Name, "change", Describe(target.Hold),
		"by", op.Spec.By.Name, "reason", op.Spec.Reason, "until", target.Write[api.AnnotationUntil], target.Object.LogAttr())
	if channels, err := r.outbox.Audience(ctx, target.Object); len(channels) == 0 && err == nil {
		r.log.WarnContext(ctx, "nobody will be reminded of this pause: no alert route takes it, and no channel is bound to resume it",
			target.Object.LogAttr())
	}
	return nil
}

// mayEndByItself is true if whoever wrote a pause asked for that, with this deadline and before it, and Git would not put it back.
func mayEndByItself(scaler *keda.Scaler) bool {
	writer, asked := scaler.PauseWriter(), scaler.Annotations[api.AnnotationAutoResume]
	return asked == scaler.Annotations[api.AnnotationUntil] && kube.Owns(writer, api.AnnotationAutoResume) &&
		!api.Deadline(scaler.Annotations).Before(writer.Time) && !ownedByGit(scaler)
}

func ownedByGit(scaler *keda.Scaler) bool {
	tool, _ := scaler.PauseTool()
	return tool == keda.Git
}

// replacedOutside reports whether the annotations of an object that is still held are those of a newer pause than its record's.
// A person's pause that is only disturbed stays theirs.
func replacedOutside(record *api.Pause, live map[string]string) bool {
	signed := live[api.AnnotationOperation] == "" && (api.Deadline(live) != nil || live[api.AnnotationPausedBy] != "")
	return (signed || !record.Spec.Owned()) && !maps.Equal(live, record.Spec.Written)
}
