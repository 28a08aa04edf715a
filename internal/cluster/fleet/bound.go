package fleet

import (
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/scheduler"
)

// Bound is a workload's stay at its minimum or its maximum.
type Bound struct {
	High  bool
	Since time.Time
	// Longer is true if it was there already when the watching began.
	Longer bool
}

// CountOf is the count of a ScaledObject's workload as the caches have it, or nil.
func (v *Inventory) CountOf(scaler *keda.Scaler) *int32 {
	if scaler.Kind != keda.ScaledObject {
		return nil
	}
	if count := v.WatchedCount(scaler); count != nil {
		return &count.Replicas
	}
	if hpa := v.OwnHPA(scaler); hpa != nil && hpa.Reported {
		return &hpa.Desired
	}
	return nil
}

// AtBound returns nil unless a workload autoscales, and is at its maximum, or without high at its minimum.
func (v *Inventory) AtBound(scaler *keda.Scaler, high bool) *Bound {
	at := func(count int32) bool { return high && count >= scaler.Max() || !high && count <= scaler.Min() }
	if count := v.CountOf(scaler); count == nil || scaler.Stopped() || !at(*count) {
		return nil
	}
	past := v.History(scaler, time.Time{})
	for _, step := range slices.Backward(past.Steps) {
		if !at(step.From) {
			return &Bound{High: high, Since: step.Until}
		}
	}
	return &Bound{High: high, Since: past.Known(), Longer: true}
}

// Words are "at its maximum for 12m".
func (b *Bound) Words() string {
	words, length := "at its minimum for ", time.Since(b.Since)
	if b.High {
		words = "at its maximum for "
	}
	if b.Longer {
		words += "at least "
	}
	if length > time.Minute {
		length = length.Truncate(time.Minute)
	}
	return words + scheduler.FormatDuration(max(length.Truncate(time.Second), time.Second))
}
