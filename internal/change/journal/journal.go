// Package journal is the only writer of Operations: the record of each request, and of each message that must be posted once.
package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// ErrHandled means that another delivery of the request, or another click, got there first.
var ErrHandled = errors.New("the request has been handled already")

// Journal reads and writes Operations. What it returns from its cache is shared: do not change it.
type Journal struct {
	client *gentype.ClientWithList[*api.Operation, *api.OperationList]
	cache  *kube.Cache[api.Operation]
	// writing lets one of this instance's workers write an Operation at a time. As a batch ends they all want to,
	// and on a slow API server one of them would lose every retry.
	writing parallel.Locks
}

// New makes no request.
func New(records *api.Client) *Journal {
	return &Journal{client: records.Operations, cache: kube.NewRecords(records.Operations.GetNamespace(), records.Operations, cacheKeys)}
}

// cacheKeys files an Operation under its label, and under the request whose pauses it carries on.
func cacheKeys(op *api.Operation) []string {
	var keys []string
	if op.Labels[api.LabelApplying] != "" {
		keys = append(keys, api.LabelApplying)
	}
	if continued := continues(op); continued != "" {
		keys = append(keys, continued)
	}
	return keys
}

// continues names the Operation whose pauses op has taken the place of through a button, if any.
func continues(op *api.Operation) string {
	if request := intent.Of(op); request.Kind == intent.HoldAgain || request.Kind == intent.ChangeHold {
		return cmp.Or(request.Of...)
	}
	return ""
}

// Cache is for running it, and for following changes.
func (j *Journal) Cache() *kube.Cache[api.Operation] { return j.cache }

// Cached returns an Operation as it was a moment ago, or nil.
func (j *Journal) Cached(name string) *api.Operation {
	return j.cache.Get(j.client.GetNamespace(), name)
}

// Get reads an Operation live. It returns nil if there is none, or if it is damaged.
func (j *Journal) Get(ctx context.Context, name string) (*api.Operation, error) {
	op, err := j.client.Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err), err == nil && op.Damage() != "":
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read the record %s: %w", name, err)
	}
	return op, nil
}

// Store creates op, or replaces the version that was read. Of two that try at once, one gets ErrHandled.
func (j *Journal) Store(ctx context.Context, op *api.Operation) (err error) {
	if err := op.Fit(); err != nil {
		return err
	}
	derivePhase(op)
	var stored *api.Operation
	if op.ResourceVersion == "" {
		stored, err = j.client.Create(ctx, op, metav1.CreateOptions{})
	} else {
		stored, err = j.client.Update(ctx, op, metav1.UpdateOptions{})
	}
	switch {
	case apierrors.IsAlreadyExists(err), apierrors.IsConflict(err):
		return ErrHandled
	case err != nil:
		return fmt.Errorf("record the request: %w", err)
	}
	*op = *stored
	return nil
}

// Update stores an edit of op, and leaves the stored version in op. If someone else wrote first, edit runs
// again on what they wrote, so it must touch only what it means to change.
func (j *Journal) Update(ctx context.Context, op *api.Operation, edit func(*api.Operation)) error {
	unlock, err := j.writing.Lock(ctx, op.Name)
	if err != nil {
		return fmt.Errorf("wait to update the record %s: %w", op.Name, err)
	}
	defer unlock()
	base := op.DeepCopy()
	err = retry.RetryOnConflict(kube.Contended(), func() (err error) {
		if base == nil {
			if base, err = j.client.Get(ctx, op.Name, metav1.GetOptions{}); err != nil {
				return err
			}
		}
		if base.Damage() != "" {
			return errors.New("it is damaged: " + base.Damage())
		}
		before, edited := base, base.DeepCopy()
		base = nil
		edit(edited)
		derivePhase(edited)
		if !equality.Semantic.DeepEqual(before.Status, edited.Status) || !maps.Equal(before.Labels, edited.Labels) {
			if edited, err = j.client.Update(ctx, edited, metav1.UpdateOptions{}); err != nil {
				return err
			}
		}
		*op = *edited
		return nil
	})
	if err != nil {
		return fmt.Errorf("update the record %s: %w", op.Name, err)
	}
	return nil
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
	err := j.client.Delete(ctx, op.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &op.UID}})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("delete the record %s: %w", op.Name, err)
	}
	return nil
}

// CheckStore tries a record in a dry run, so that a missing namespace shows at start-up and not in an incident.
func (j *Journal) CheckStore(ctx context.Context) error {
	probe := &api.Operation{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "probe-"},
		Spec:       api.OperationSpec{Action: api.ActionPause, AskedAt: metav1.Now()},
	}
	if _, err := j.client.Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
		return fmt.Errorf("cannot store records in %q: %w", j.client.GetNamespace(), err)
	}
	return nil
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
