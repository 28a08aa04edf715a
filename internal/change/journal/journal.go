// Package journal is the only writer of Operations: the record of each request, and of each message that must be posted once.
package journal

import (
	"cmp"
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
)

// ErrHandled means that another delivery of the request, or another click, got there first.
var ErrHandled = errors.New("the request has been handled already")

// Journal reads and writes Operations. What it returns from its cache is shared: do not change it.
type Journal struct{ store *api.Operations }

// New makes no request.
func New(store *api.Operations) *Journal { return &Journal{store} }

// continues names the Operation whose pauses op has taken the place of through a button, if any.
func continues(op *api.Operation) string {
	if request := intent.Of(op); request.Kind == intent.HoldAgain || request.Kind == intent.ChangeHold {
		return cmp.Or(request.Of...)
	}
	return ""
}

// Follow calls changed for every Operation, and for each change of one until ctx ends. changed must not block.
func (j *Journal) Follow(ctx context.Context, changed func(before, after *api.Operation)) {
	j.store.Cache.Follow(ctx, changed)
}

// Cached returns an Operation as it was a moment ago, or nil.
func (j *Journal) Cached(name string) *api.Operation { return j.store.Cached(name) }

// Get reads an Operation live. It returns nil if there is none, or if it is damaged.
func (j *Journal) Get(ctx context.Context, name string) (*api.Operation, error) {
	return j.store.Get(ctx, name)
}

// Store creates op, or replaces the version that was read. Of two that try at once, one gets ErrHandled.
func (j *Journal) Store(ctx context.Context, op *api.Operation) error {
	if err := op.Fit(); err != nil {
		return err
	}
	derivePhase(op)
	if err := j.store.Save(ctx, op); !errors.Is(err, api.ErrConflict) {
		return err
	}
	return ErrHandled
}

// Update stores an edit of op, as api.Store does.
func (j *Journal) Update(ctx context.Context, op *api.Operation, edit func(*api.Operation)) error {
	return j.store.Update(ctx, op, func(op *api.Operation) error {
		edit(op)
		derivePhase(op)
		return nil
	})
}

// UpdateNamed is Update for the Operation of that name, if it is still there and has started.
func (j *Journal) UpdateNamed(ctx context.Context, name string, edit func(*api.Operation)) error {
	op, err := j.Get(ctx, name)
	if op == nil || op.Status.StartedAt == nil {
		return err
	}
	return j.Update(ctx, op, edit)
}

// Delete removes op, unless it has been re-created.
func (j *Journal) Delete(ctx context.Context, op *api.Operation) error {
	return j.store.Delete(ctx, op)
}

// CheckStore tries a record in a dry run, so that a missing namespace shows at start-up and not in an incident.
func (j *Journal) CheckStore(ctx context.Context) error {
	return j.store.TryCreate(ctx, &api.Operation{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "probe-"}, Spec: api.OperationSpec{Action: api.ActionPause, AskedAt: metav1.Now()},
	})
}

// Note adds a line to history. key is the same at each try of it.
func (j *Journal) Note(ctx context.Context, key string, note api.Note) error {
	const longestDetail = 500
	note.Detail = api.Clip(note.Detail, longestDetail)
	err := j.Store(ctx, &api.Operation{
		ObjectMeta: metav1.ObjectMeta{Name: api.OperationName(string(note.Event) + "/" + key)},
		Spec:       api.OperationSpec{Action: api.ActionNote, AskedAt: metav1.Now(), Note: &note}, Status: api.Begun(api.PhaseDone),
	})
	if errors.Is(err, ErrHandled) {
		return nil
	}
	return err
}
