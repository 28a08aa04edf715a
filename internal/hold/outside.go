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
	reader  *Reader
	journal *journal.Journal
	outbox  *outbox.Outbox
	config  *config.Live
	log     *slog.Logger
}

// outsideBatch is what the pauses of one batch from outside the bot have in common.
type outsideBatch struct {
	cluster, by, reason string
	until               int64
}

// batchOf reports false for a hold that has a record, or asks for none.
func batchOf(cluster string, one Standing) (outsideBatch, bool) {
	notes := entry(one.Pause.Written)
	if one.record != nil || notes.operation() != "" || api.Deadline(notes) == nil {
		return outsideBatch{}, false
	}
	return outsideBatch{
		cluster: cluster, by: api.Clip(cmp.Or(notes[api.AnnotationPausedBy], one.Pause.Manager), longestName),
		reason: api.Clip(notes[api.AnnotationReason], longestReason), until: api.Deadline(notes).Unix(),
	}, true
}

// in returns the index of the batch's hold in a set, or -1.
func (b outsideBatch) in(set Set) int {
	return slices.IndexFunc(set, func(one Standing) bool {
		batch, asks := batchOf(b.cluster, one)
		return asks && batch == b
	})
}

func (r *recorder) step(ctx context.Context, batch outsideBatch) (again time.Duration, _ error) {
	cluster := r.objects.fleet[batch.cluster]
	var objects []api.ObjectRef
	for _, scaler := range cluster.Inventory.Scalers() {
		if batch.in(r.reader.Set(cluster.Inventory.RefOf(scaler), scaler)) >= 0 {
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
	status, err := r.reader.Status(ctx, object)
	if errors.Is(err, k8s.ErrGone) || err == nil && batch.in(status.Set) < 0 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	i, scaler := batch.in(status.Set), status.Seen.Scaler
	found := status.Set[i].Pause
	target := &api.Target{
		Object: object, Hold: &found.Hold, Write: found.Written, Replicas: status.Seen.Replicas, Since: new(metav1.NowMicro()),
		Terms: &api.Terms{Owner: api.Person{Name: batch.by}, Reason: batch.reason, Until: api.Deadline(found.Written)},
	}
	if i+1 < len(status.Set) {
		target.Before, target.Previous = status.Set[i+1].Pause.Written, status.Set[i+1].Pause.Previous
	}
	if found.Manager == "" { // notes can be left behind for another writer's pause
		target.Previous = cmp.Or(entry(found.Written).previous(), target.Previous)
	}
	if mayEndByItself(scaler, status.Set, i) && !r.config.Current().AlertsOnly {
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
	if err := r.records.create(ctx, newRecord(op, target)); err != nil {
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
func mayEndByItself(scaler *keda.Scaler, set Set, index int) bool {
	notes, writer := set[index].Pause.Written, scaler.PauseWriter()
	switch {
	case notes[api.AnnotationAutoResume] != notes[api.AnnotationUntil]:
		return false
	case index > 0, set[index].Pause.Hold.Limits(): // the object does not tell who wrote it, and a terminal signs its holds
		return notes[api.AnnotationPausedBy] != ""
	}
	// Notes can be left behind for a later pause. But to write a value that is there leaves it with its manager.
	covers := len(set) > 1 && set[1].Pause.Hold.Pauses()
	return (covers || kube.Owns(writer, api.AnnotationAutoResume)) && !api.Deadline(notes).Before(writer.Time) && !ownedByGit(scaler)
}

func ownedByGit(scaler *keda.Scaler) bool {
	tool, _ := scaler.PauseTool()
	return tool == keda.Git
}
