package hold

import (
	"context"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/k8s"
)

// keeper makes the records agree with an object's set.
type keeper struct {
	objects objects
	records *records
	journal *journal.Journal
}

// news is what has become of one Operation's hold on one object.
type news struct {
	operation string
	object    api.ObjectRef
	// record is nil if it has none.
	record *api.Pause
	// ending is nil if it is still in the set.
	ending     *api.Ending
	overridden bool
}

// afterWrite is for the targets that op has just written to. It reads the records first and the object second,
// so that a hold which a later request has already ended gets no record.
func (k *keeper) afterWrite(ctx context.Context, op *api.Operation, targets []*api.Target) error {
	all, needsRecord := make([][]news, len(targets)), make([]bool, len(targets))
	err := parallel.Each(len(targets), func(i int) error {
		target := targets[i]
		records, err := k.records.on(ctx, target.Object)
		if err != nil {
			return err
		}
		live, err := k.objects.annotations(ctx, target.Object)
		if err != nil && !errors.Is(err, k8s.ErrGone) {
			return err
		}
		all[i], needsRecord[i] = k.newsOf(op, target, records), lists(live, op.Name) && madeBy(records, op.Name) == nil
		return k.storeHidden(ctx, op, target, records)
	})
	if err == nil {
		err = k.store(ctx, slices.Concat(all...)...)
	}
	if err != nil {
		return err
	}
	return parallel.Each(len(targets), func(i int) error {
		if !needsRecord[i] {
			return nil
		}
		return k.records.create(ctx, newRecord(op, targets[i]))
	})
}

// newsOf lists what a change has done to the other holds of its object.
func (k *keeper) newsOf(op *api.Operation, target *api.Target, records []*api.Pause) (all []news) {
	var ended []string
	for _, found := range target.Ended() {
		ended = append(ended, found.Operation)
	}
	// A hold that is renewed goes on under its new Operation. One that was lost has its ending already, and keeps that.
	if request := intent.Of(op); request.Kind == intent.HoldAgain {
		ended = append(ended, request.Of...)
	}
	for _, operation := range ended {
		how := endingBy(op, target)
		all = append(all, news{operation: operation, object: target.Object, record: madeBy(records, operation), ending: &how})
	}
	for i, found := range target.Stays {
		decides := found.Hold.Decides(target.Stays[:i])
		if i >= target.Place {
			decides &^= target.Hold.Rows()
		}
		if result := k.journal.Cached(found.Operation).ResultFor(target.Object); result == nil || result.Ending != nil ||
			result.Overridden != (decides == 0) {
			all = append(all, news{operation: found.Operation, object: target.Object, overridden: decides == 0})
		}
	}
	return slices.DeleteFunc(all, func(one news) bool { return one.operation == "" })
}

// store notes each piece of news in the Operation that made the hold, and only then deletes the records of those that have ended.
func (k *keeper) store(ctx context.Context, all ...news) error {
	byOperation := map[string][]news{}
	for _, one := range all {
		byOperation[one.operation] = append(byOperation[one.operation], one)
	}
	names := slices.Collect(maps.Keys(byOperation))
	err := parallel.Each(len(names), func(n int) error {
		return k.journal.UpdateNamed(ctx, names[n], func(op *api.Operation) {
			for _, one := range byOperation[op.Name] {
				switch result := op.ResultFor(one.object); {
				case result == nil || result.Ending != nil:
				case one.ending != nil:
					result.Ending, result.Drift = one.ending, nil
					copyTerms(op, one.record)
				default:
					setOverridden(result, one.overridden)
				}
			}
		})
	})
	if err != nil {
		return err
	}
	return parallel.Each(len(all), func(i int) error {
		if all[i].ending == nil || all[i].record == nil {
			return nil
		}
		return k.records.Delete(ctx, all[i].record)
	})
}

// setOverridden has a hold that decides again confirmed again, since another may have moved the workload.
func setOverridden(result *api.Result, overridden bool) {
	if result.Overridden == overridden {
		return
	}
	result.Overridden, result.Drift = overridden, nil
	if !overridden && result.Written() {
		result.State, result.WrittenAt, result.Problems, result.Drain, result.Pods = api.StateRequested, new(metav1.Now()), nil, nil, nil
	}
}

// reopen stores a record, and takes back the end that its Operation has noted.
func (k *keeper) reopen(ctx context.Context, record *api.Pause, overridden bool) error {
	object := record.Spec.Object
	err := k.journal.UpdateNamed(ctx, record.Spec.Operation, func(op *api.Operation) {
		if i := indexByName(op, object); i >= 0 {
			op.Spec.Targets[i].Object, op.Status.Results[i].Ending = object, nil
			setOverridden(&op.Status.Results[i], overridden)
		}
	})
	if err != nil {
		return err
	}
	return k.records.create(ctx, record)
}
