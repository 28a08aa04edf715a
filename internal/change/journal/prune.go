package journal

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

const (
	// keepAtLeast outlasts every second delivery of a request, which only its record can recognise.
	keepAtLeast = 15 * time.Minute
	// PostedFor is how long the record of a post is kept. It keeps a GitOps tool's retries out of the channel.
	PostedFor = 24 * time.Hour
	// pruneEvery bounds how long the end of a pause goes unnoticed.
	pruneEvery = 10 * time.Minute
)

// Pruner closes the questions that nobody answered, and deletes the records that are too old or too many.
type Pruner struct {
	Journal *Journal
	Config  *config.Live
	// InForce lists the pauses, whose Operations must stay.
	InForce func() []*api.Pause
	// Owes reports whether an Operation still has a message to post or edit.
	Owes func(*api.Operation) bool
	Log  *slog.Logger
}

// Lead prunes until ctx ends. Start it once the pauses are known. Only one instance may lead at a time.
func (p Pruner) Lead(ctx context.Context) {
	queue := kube.NewQueue(p.step, p.Log)
	soon := func() { queue.AddAfter("history", 2*time.Second) }
	p.Journal.store.Cache.Follow(ctx, func(_, _ *api.Operation) { soon() })
	parallel.Run(ctx, queue.Workers(1), func(ctx context.Context) { p.Config.Follow(ctx, soon) })
}

func (p Pruner) step(ctx context.Context, _ string) (time.Duration, error) {
	needed := map[string]bool{}
	for _, pause := range p.InForce() {
		// Undo finds a pause that was held again through every request in between.
		for op := p.Journal.Cached(pause.Spec.Operation); op != nil && !needed[op.Name]; op = p.Journal.Cached(continues(op)) {
			needed[op.Name] = true
		}
	}
	var ended, expired []*api.Operation
	again := pruneEvery
	for _, op := range p.Journal.store.Cache.All() {
		switch {
		case Open(op):
			again = kube.Soonest(again, time.Until(op.Spec.AskedAt.Add(AnswerWithin)))
		case op.Status.Phase == api.PhaseAsking:
			expired = append(expired, op.DeepCopy())
		case op.Status.Phase != api.PhaseRunning && !needed[op.Name]:
			ended = append(ended, op)
		}
	}
	doomed, next := prunable(ended, p.Config.Current().History, p.Owes, time.Now())
	return kube.Soonest(again, next), errors.Join(
		parallel.Each(len(expired), func(i int) error { return p.Journal.Close(ctx, expired[i]) }),
		parallel.Each(len(doomed), func(i int) error { return p.Journal.Delete(ctx, doomed[i]) }),
	)
}

// prunable picks what to delete now, and says how soon there will be more. Each sort of record has a budget of its own,
// so that a storm of alerts, a busy pipeline or a frequent window cannot push out what people have changed.
func prunable(ended []*api.Operation, budget config.History, owes func(*api.Operation) bool, now time.Time) (
	doomed []*api.Operation, next time.Duration,
) {
	slices.SortFunc(ended, func(a, b *api.Operation) int { return endedAt(b).Compare(endedAt(a)) })
	counts := map[string]int{}
	for _, op := range ended {
		keep := max(budget.MaxAge.Duration, keepAtLeast)
		switch {
		case op.Status.Message(api.PurposeHealth) != nil:
			continue // its message is open, and the record is deleted when that is closed
		case op.Spec.Action == api.ActionPost:
			keep = PostedFor
		default:
			sort := sortOf(op)
			counts[sort]++
			if counts[sort] > int(budget.MaxRecords) && !owes(op) {
				keep = keepAtLeast
			}
		}
		if left := endedAt(op).Add(keep).Sub(now); left > 0 {
			next = kube.Soonest(next, left)
		} else {
			doomed = append(doomed, op)
		}
	}
	return doomed, next
}

func sortOf(op *api.Operation) string {
	switch note, unattended := op.Spec.Note, intent.Of(op).Kind.Rules().Unattended; {
	case note != nil && note.OfAlert():
		return "alerts"
	case note != nil, unattended && op.Spec.By.User == "":
		return "outside"
	case unattended:
		return "automatic"
	}
	return string(op.Status.Phase) // a change, or a request that never started
}

func endedAt(op *api.Operation) time.Time {
	last := op.Spec.AskedAt.Time
	for _, result := range op.Status.Results {
		if result.Ending != nil && result.Ending.At.After(last) {
			last = result.Ending.At.Time
		}
	}
	return last
}
