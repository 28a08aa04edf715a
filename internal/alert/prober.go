package alert

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

const (
	// Dry runs per second, for changed objects and for the sweep. Each one calls every webhook.
	changeRate = 20
	sweepRate  = 5
	// retryAfter applies to a refused or unanswered dry run, whose cause can go away with no change that we watch.
	retryAfter = time.Minute
)

// prober asks admission about each object, and remembers the answers.
type prober struct {
	*Service
	answered       func(api.ObjectRef)
	changed, swept *kube.Queue[api.ObjectRef]

	mutex   sync.Mutex
	answers map[api.ObjectRef]answer
}

type answer struct {
	refusal  *rules.Probe
	answered bool
	// changes counts the object's changes, and probed is the count that the last answer covers.
	changes, probed int32
}

func newProber(s *Service, answered func(api.ObjectRef)) *prober {
	p := &prober{Service: s, answered: answered, answers: map[api.ObjectRef]answer{}}
	p.changed, p.swept = kube.NewQueue(p.stepAt(changeRate), s.Log), kube.NewQueue(p.stepAt(sweepRate), s.Log)
	return p
}

func (p *prober) run(ctx context.Context) {
	parallel.Run(ctx, p.changed.Workers(4), p.swept.Workers(2))
}

// objectChanged queues a dry run. Until it is answered, an earlier refusal does not count.
func (p *prober) objectChanged(object api.ObjectRef) {
	if p.asksAbout(object) {
		p.edit(object, func(a *answer) { a.changes, a.answered, a.refusal = a.changes+1, a.answered && a.refusal == nil, nil })
		p.changed.Add(object)
	}
}

func (p *prober) asksAbout(object api.ObjectRef) bool {
	return object.Kind != keda.KindHPA && p.Config.Current().Probing()
}

func (p *prober) edit(object api.ObjectRef, edit func(*answer)) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := p.answers[object]
	edit(&a)
	p.answers[object] = a
}

// answer returns the latest answer, and whether a newer one is pending.
func (p *prober) answer(object api.ObjectRef) (probe rules.Probe, asking bool) {
	if !p.asksAbout(object) {
		return probe, false
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a, known := p.answers[object]
	return ptr.Deref(a.refusal, rules.Probe{Answered: a.answered}), !known || a.changes != a.probed
}

func (p *prober) forget(object api.ObjectRef) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	delete(p.answers, object)
}

func (p *prober) stepAt(perSecond rate.Limit) kube.Step[api.ObjectRef] {
	limit := rate.NewLimiter(perSecond, int(perSecond))
	return func(ctx context.Context, object api.ObjectRef) (time.Duration, error) {
		cluster := p.Fleet[object.Cluster]
		if cluster.Inventory.Scaler(object) == nil || !p.asksAbout(object) {
			return 0, nil
		}
		if !cluster.Health.DownSince().IsZero() {
			return retryAfter, nil
		}
		if err := limit.Wait(ctx); err != nil {
			return 0, err
		}
		var changes int32
		p.edit(object, func(a *answer) {
			a.changes = max(a.changes, 1)
			changes = a.changes
		})
		probe := cluster.Inspector.Probe(ctx, object)
		p.edit(object, func(a *answer) {
			if a.changes != changes {
				return
			}
			if *a = (answer{answered: probe.Answered, changes: changes, probed: changes}); probe.Refuser != "" {
				a.refusal = &probe
			}
		})
		p.answered(object)
		if probe.Refuser != "" || !probe.Answered && !probe.Forbidden {
			p.swept.AddAfter(object, retryAfter)
		}
		return 0, nil
	}
}
