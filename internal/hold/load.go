package hold

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

// overloadAfter gives the HPA time to act on a new hold before its status is believed.
const overloadAfter = time.Minute

// heldBack returns an object's HPA if a hold keeps that from a higher count which the load calls for, and otherwise nil.
// Under a full pause nothing measures the load, and a fallback's metric is not the load.
func heldBack(seen *k8s.Observation) *rules.HPA {
	scaler, live := seen.Scaler, seen.HPA
	if live == nil || scaler.Stopped() || scaler.Is(keda.ConditionFallback) {
		return nil
	}
	hpa := rules.SlimHPA(live)
	atLimit := scaler.Limit().Max != nil && hpa.Desired == scaler.Max()
	if hpa.Fault != nil || hpa.Wanted <= hpa.Desired || !atLimit && !keda.SwitchedOn(scaler.Annotations, keda.PausedScaleOut) {
		return nil
	}
	return hpa
}

// overloads notes in its Operation when the load calls for twice the count that a hold allows. The outbox then tells its owner.
type overloads struct {
	objects objects
	reader  *Reader
	journal *journal.Journal
}

func (o *overloads) step(ctx context.Context, object api.ObjectRef) (time.Duration, error) {
	cluster, scaler := o.objects.cached(object)
	if scaler == nil || !cluster.Inventory.OwnHPA(scaler).Outgrown() {
		return 0, nil
	}
	set := o.reader.Set(object, scaler)
	i := slices.IndexFunc(set, func(one Standing) bool {
		_, noScaleOut := one.Pause.Hold.Directions()
		return !one.Overridden && (noScaleOut || one.Pause.Hold.Limit.Max != nil)
	})
	if i < 0 || set[i].record == nil {
		return 0, nil
	}
	record := set[i].record
	if result := o.journal.Cached(record.Spec.Operation).ResultFor(object); result == nil || result.Overload != nil || result.Drift != nil {
		return 0, nil
	}
	if early := time.Until(record.Spec.Since.Add(overloadAfter)); early > 0 {
		return early, nil
	}
	seen, err := o.objects.observe(ctx, object)
	if errors.Is(err, k8s.ErrGone) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	hpa := heldBack(seen)
	if !hpa.Outgrown() {
		return 0, nil
	}
	return 0, o.journal.UpdateNamed(ctx, record.Spec.Operation, func(op *api.Operation) {
		if stored := op.ResultFor(object); stored != nil && stored.Overload == nil {
			stored.Overload = &api.Overload{CallsFor: hpa.Wanted, Replicas: &hpa.Desired}
		}
	})
}
