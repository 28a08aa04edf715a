package alert

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/kube"
)

const (
	// reopenWithin is how long a closed Alert is kept, and so how long its message can reopen.
	reopenWithin = time.Hour
	// pollUnwatched is how often a finding is checked again if no watch would announce its end.
	pollUnwatched = 15 * time.Second
)

// outcome is what becomes of one finding now.
type outcome struct {
	// state is the one to enter. It is empty to stay as it is.
	state api.AlertState
	prune bool
	// differs is true while the finding and its Alert disagree, and wait is when to check again.
	differs bool
	wait    time.Duration
}

// observation is what the rules say of one finding now.
type observation struct {
	found, ignored, undecided, objectGone, unwatched bool
}

// judge decides an Alert's next state. alert may be nil. differed is how long the finding has disagreed with it.
func judge(alert *api.Alert, seen observation, differed, settle time.Duration) outcome {
	open := alert != nil && alert.Open()
	var next api.AlertState
	switch {
	case open && seen.unwatched:
		next = api.AlertUnwatched
	case open && seen.ignored:
		return outcome{state: api.AlertIgnored, wait: reopenWithin}
	case !open && seen.found && !seen.ignored:
		next = api.AlertOpen
	case open && seen.objectGone:
		next = api.AlertDeleted
	case open && !seen.found && !seen.undecided:
		next = api.AlertResolved
	case open || alert == nil:
		return outcome{}
	default:
		left := reopenWithin - time.Since(alert.Status.Since.Time)
		return outcome{prune: left <= 0, wait: left}
	}
	if differed < settle {
		return outcome{differs: true, wait: settle - differed}
	}
	return outcome{state: next, wait: reopenWithin}
}

// wait is since when a finding has differed from what its Alert says.
type wait struct {
	since time.Time
	// grace is how long a new finding may vanish without losing its wait. KEDA says Ready for moments while a source is down.
	grace time.Duration
	// gone is since when it has vanished, if it has.
	gone time.Time
}

func (w wait) lapsed() bool { return !w.gone.IsZero() && time.Since(w.gone) >= w.grace }

// start is when the wait began, or now if there is none.
func (w wait) start() time.Time {
	if w.since.IsZero() || w.lapsed() {
		return time.Now()
	}
	return w.since
}

// flickering keeps the waits of new findings that have only just vanished. It says when to come back and forget them,
// since no change will bring that about for an object that has been deleted.
func flickering(earlier map[string]wait, found map[string]bool) (kept map[string]wait, again time.Duration) {
	kept = map[string]wait{}
	for name, waiting := range earlier {
		if waiting.gone = cmp.Or(waiting.gone, time.Now()); !found[name] && waiting.grace > 0 && !waiting.lapsed() {
			kept[name], again = waiting, kube.Soonest(again, waiting.grace)
		}
	}
	return kept, again
}

func settleFor(settings config.Alerts, rule string) time.Duration {
	// These two rules have already waited for their configured settle time before they report a finding.
	if own := settings.Rules[config.RuleName(rule)].Settle; own != nil && rule != rules.PausedTooLong && rule != rules.PodsStuck {
		return own.Duration
	}
	return max(settings.Settle.Duration, rules.Named(rule).Settle)
}

// stepObject checks one object, and brings its Alerts into line with what has settled.
func (e *engine) stepObject(ctx context.Context, object api.ObjectRef) (time.Duration, error) {
	cluster, settings := e.Fleet[object.Cluster], e.Config.Current()
	if cluster == nil {
		return e.stepUnwatched(ctx, object)
	}
	if !cluster.Inventory.Synced() {
		return 0, nil // the next sweep queues it again
	}
	if !cluster.StaleSince().IsZero() {
		e.swapUnsettled(object, nil)
		return pollUnwatched, nil // what cannot be seen is neither opened nor resolved
	}
	probe, asking := e.prober.answer(object)
	inspection := e.inspect(ctx, cluster, object, fleet.Evidence{Probe: probe})
	inspection.Report = inspection.With(e.Validators.Scanned(object))
	if inspection.Gone {
		e.prober.forget(object)
	}

	stored := e.alerts.of(object)
	specs, ignored := map[string]api.AlertSpec{}, map[string]bool{}
	for name, alert := range stored {
		spec := alert.Spec
		spec.Message = api.WithoutEarlierQuote(spec.Message)
		specs[name] = spec
	}
	found := map[string]bool{}
	for _, finding := range inspection.Configured(settings.Alerts.Rules).Findings {
		unasked := rules.Named(finding.Rule).IsAdvice(finding.Severity) && !config.AnyRouteTakes(settings.Alerts, finding.Rule, finding.Severity)
		if spec := specOf(cluster.ID, finding); spec.Object.Named() == object && !unasked {
			name := spec.Name()
			specs[name], found[name], ignored[name] = e.addressed(ctx, cluster, spec, stored[name], asking), true, finding.Ignored
		}
	}

	var errs []error
	earlier := e.swapUnsettled(object, nil)
	unsettled, forget := flickering(earlier, found)
	again := kube.Soonest(inspection.Again, forget)
	for name, spec := range specs {
		since, settle := earlier[name].start(), settleFor(settings.Alerts, spec.Rule)
		next := judge(stored[name], observation{
			found: found[name], objectGone: inspection.Gone, undecided: rules.Unsure(inspection.Undecided, spec.Rule),
			ignored: ignored[name] || off(settings, spec.Rule),
		}, time.Since(since), settle)
		err := e.enact(ctx, stored[name], spec, next)
		if next.differs || err != nil && next.state != "" {
			waiting := wait{since: since}
			if found[name] && rules.Named(spec.Rule).Settle > 0 {
				waiting.grace = min(settle/2, time.Minute)
			}
			unsettled[name] = waiting
		}
		again, errs = kube.Soonest(again, next.wait), append(errs, err)
	}
	e.swapUnsettled(object, unsettled)
	if inspection.Unwatched && len(specs) > 0 {
		again = kube.Soonest(again, pollUnwatched)
	}
	return again, errors.Join(errs...)
}

// stepUnwatched closes the Alerts of an object whose cluster has left the config, and later deletes them.
func (e *engine) stepUnwatched(ctx context.Context, object api.ObjectRef) (again time.Duration, err error) {
	for _, alert := range e.alerts.of(object) {
		next := judge(alert, observation{unwatched: true}, 0, 0)
		again, err = kube.Soonest(again, next.wait), errors.Join(err, e.enact(ctx, alert, alert.Spec, next))
	}
	return again, err
}

func (e *engine) swapUnsettled(object api.ObjectRef, next map[string]wait) map[string]wait {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	earlier := e.unsettled[object]
	if e.unsettled[object] = next; len(next) == 0 {
		delete(e.unsettled, object)
	}
	return earlier
}

// addressed fills in a finding's channels and the actions that are available for it.
func (e *engine) addressed(ctx context.Context, cluster *fleet.Cluster, spec api.AlertSpec, stored *api.Alert, asking bool) api.AlertSpec {
	address := cluster.Inventory.Address(spec.Object)
	spec.Channels = config.ChannelsFor(e.Config.Current().Alerts, address, spec.Rule, config.Severity(spec.Severity))
	spec.Removable = spec.Rule == rules.HPAConflict && e.MayRemoveHPA(ctx, spec.Object)
	if stored != nil {
		spec.Group = stored.Spec.Group // it stays with the message that it is in
		if asking && stored.Open() {
			// The pending dry run may change the wording, so wait for it and edit only once.
			spec.Message = api.WithoutEarlierQuote(stored.Spec.Message)
		}
	}
	return spec
}
