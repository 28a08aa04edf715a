package alert

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// engine raises alerts for one term of leadership. Its queues are keyed by references with no UID.
type engine struct {
	*Service
	alerts *store
	prober *prober

	objects  *kube.Queue[api.ObjectRef]
	channels *kube.Queue[string]
	expiries *kube.Queue[string]

	mutex sync.Mutex
	// unsettled holds, for each object, since when each finding has differed from what its Alert says.
	unsettled map[api.ObjectRef]map[string]wait
	budgets   map[string]*budget
}

// Lead raises alerts until ctx ends. Only one instance may lead at a time.
func (s *Service) Lead(ctx context.Context) {
	// The cache may lack what the last leader wrote a moment ago.
	stored, _, err := s.Records.Alerts.List(ctx, "")
	for ; err != nil; stored, _, err = s.Records.Alerts.List(ctx, "") {
		if !kube.Sleep(ctx, 2*time.Second) {
			return
		}
		s.Log.WarnContext(ctx, "will retry", "key", "the Alert records", "error", err)
	}
	e := &engine{
		Service: s, alerts: newStore(s.Records.Alerts, stored),
		unsettled: map[api.ObjectRef]map[string]wait{}, budgets: map[string]*budget{},
	}
	e.objects, e.channels, e.expiries = kube.NewQueue(e.stepObject, s.Log), kube.NewQueue(e.stepChannel, s.Log),
		kube.NewQueue(e.stepSilence, s.Log)
	s.Backlog.Follow(e.objects.Len, e.channels.Len)
	defer s.Backlog.Follow()
	e.prober = newProber(s, e.objects.Add)
	s.Records.Silences.Cache.Follow(ctx, e.silenceChanged)
	for _, alert := range e.alerts.matching(func(*api.Alert) bool { return true }) {
		e.deliver(alert)
	}

	e.revisit(func(alert *api.Alert) bool { return s.Fleet[alert.Spec.Object.Cluster] == nil })
	loops := []parallel.Loop{e.objects.Workers(8), e.channels.Workers(4), e.expiries.Workers(1), e.prober.run, e.runDigests}
	for _, cluster := range s.Fleet {
		loops = append(loops, func(ctx context.Context) { e.watch(ctx, cluster) })
	}
	parallel.Run(ctx, loops...)
}

// enforcedWithin gives the API server time to enforce a new policy, whose binding arrives separately.
const enforcedWithin = 3 * time.Second

// watch rechecks the objects that a change affects. It rechecks all of them at the start, at each sweep and when the config changes.
func (e *engine) watch(ctx context.Context, cluster *fleet.Cluster) {
	if cluster.Inventory.AwaitSync(ctx) != nil {
		return
	}
	var running parallel.Group
	stopEarlier := func() {}
	sweeps := kube.NewQueue(func(context.Context, string) (time.Duration, error) {
		objects := cluster.Inventory.Checkable()
		for i := range objects {
			objects[i] = objects[i].Named()
		}
		stopEarlier()
		sweeping, stop := context.WithCancel(ctx)
		stopEarlier = stop
		running.Go(sweeping, func(ctx context.Context) { e.objects.Feed(ctx, objects) })
		running.Go(sweeping, func(ctx context.Context) { e.prober.swept.Feed(ctx, objects) })
		e.revisit(func(alert *api.Alert) bool { return alert.Spec.Object.Cluster == cluster.ID })
		return e.Config.Current().Alerts.Sweep.Duration, nil
	}, e.Log)
	cluster.Inventory.Listen(ctx, func(change fleet.Change) {
		switch object := change.Object.Named(); {
		case change.Count:
		case object.Name == "":
			sweeps.AddAfter(cluster.ID, enforcedWithin)
		case change.Admission:
			e.prober.objectChanged(object)
			fallthrough
		default:
			e.objects.Add(object)
		}
	})
	if cluster.Inventory.AdmissionHasChanged() { // that may have been just now, before anyone was listening
		sweeps.AddAfter(cluster.ID, enforcedWithin)
	}
	running.Go(ctx, sweeps.Workers(1))
	e.Config.Follow(ctx, func() { sweeps.Add(cluster.ID) })
	running.Wait()
}

func (e *engine) revisit(matches func(*api.Alert) bool) {
	for _, alert := range e.alerts.matching(matches) {
		e.objects.Add(alert.Spec.Object.Named())
	}
}

func (e *engine) silenceChanged(before, after *api.Silence) {
	silence := cmp.Or(after, before)
	e.expiries.Add(silence.Name)
	e.revisit(func(alert *api.Alert) bool { return silence.Spec.Covers(&alert.Spec) })
}

// stepSilence deletes a silence that has expired.
func (e *engine) stepSilence(ctx context.Context, name string) (time.Duration, error) {
	silence := e.Records.Silences.Cached(name)
	if silence == nil {
		return 0, nil
	}
	if left := time.Until(silence.Spec.Until.Time); left > 0 {
		return left, nil
	}
	if err := e.Records.Silences.DeleteUnchanged(ctx, silence); !errors.Is(err, api.ErrConflict) {
		return 0, err
	}
	return 0, nil
}

// silenceFor returns the longest silence that covers a finding, or nil.
func (e *engine) silenceFor(finding *api.AlertSpec) *api.SilenceSpec {
	var longest *api.SilenceSpec
	for _, silence := range e.Records.Silences.Cache.All() {
		if spec := &silence.Spec; spec.Covers(finding) && time.Now().Before(spec.Until.Time) &&
			(longest == nil || longest.Until.Before(&spec.Until)) {
			longest = spec
		}
	}
	return longest
}
