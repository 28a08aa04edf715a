package pause

import (
	"context"
	"errors"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/fleet"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/parallel"
)

const (
	workers = 8
	// The scale subresource cannot be watched, so a change is polled: often at first, then less and less.
	fastestPoll = 250 * time.Millisecond
	slowestPoll = 10 * time.Second
)

// Lead follows up every stored Operation and Pause until ctx ends. Only one replica may lead at a time.
func (s *Service) Lead(ctx context.Context) {
	if !s.operations.Await(ctx) || !s.pauses.Await(ctx) {
		return
	}
	operations, pauses := kube.NewQueue(s.stepOperation, s.log), kube.NewQueue(s.stepPause, s.log)
	timers, pruning := kube.NewQueue(s.stepTimers, s.log), kube.NewQueue(s.stepPrune, s.log)
	s.Backlog.Follow(operations.Len, pauses.Len, timers.Len)
	defer s.Backlog.Follow()
	prune := func() { pruning.AddAfter("history", 2*time.Second) }
	s.operations.Follow(ctx, func(_, op *api.Operation) {
		if op == nil {
			return
		}
		if prune(); unfinished(op) {
			operations.Add(op.Name)
		}
		for _, record := range s.pauses.With(op.Name) {
			pauses.Add(record.Spec.Object)
		}
	})
	s.pauses.Follow(ctx, func(_, record *api.Pause) {
		if record == nil {
			prune()
			return
		}
		pauses.Add(record.Spec.Object)
		timers.Add(record.Spec.Operation)
	})
	for _, cluster := range s.fleet {
		cluster.Listen(ctx, func(change fleet.Change) {
			if s.Cached(change.Object) != nil {
				pauses.Add(change.Object)
			}
		})
	}

	var running parallel.Group
	running.Go(ctx, operations.Workers(workers))
	running.Go(ctx, pauses.Workers(workers))
	running.Go(ctx, timers.Workers(workers))
	running.Go(ctx, pruning.Workers(1))
	s.config.Follow(ctx, func() {
		prune()
		for _, record := range s.pauses.All() {
			timers.Add(record.Spec.Operation)
		}
	})
	running.Wait()
}

func unfinished(op *api.Operation) bool {
	switch op.Status.Phase {
	case api.PhaseAsking, api.PhaseRunning:
		return true
	case api.PhaseDone:
		return wellFormed(op) && (len(owedNotices(op)) > 0 || outOfDate(op))
	}
	return false
}

// stepOperation takes a request as far as it can go now.
func (s *Service) stepOperation(ctx context.Context, name string) (time.Duration, error) {
	if _, resting := s.resting.Get(name); resting {
		return bulkEvery / 4, nil
	}
	op, err := s.Operation(ctx, name)
	switch {
	case op == nil || !unfinished(op):
		return 0, err
	case !wellFormed(op):
		s.log.ErrorContext(ctx, "ignoring a damaged record", "operation", name)
		return 0, nil
	case Open(op):
		return time.Until(op.Spec.AskedAt.Add(AnswerWithin)), nil
	case op.Status.Phase == api.PhaseAsking:
		return 0, s.Close(ctx, op)
	case op.Status.ClaimedUntil != nil && time.Now().Before(op.Status.ClaimedUntil.Time):
		return time.Until(op.Status.ClaimedUntil.Time), nil
	}

	if op.Spec.Bulk {
		defer s.resting.Set(name, true, bulkEvery)
	}
	applyErr := s.apply(ctx, op, true)
	if err := s.confirm(ctx, op); err != nil {
		return 0, errors.Join(applyErr, err)
	}
	if len(owedNotices(op)) > 0 {
		err = s.inTurn(op.Spec.By.Channel, func() error { return s.announce(ctx, op, s.notifier) })
	} else {
		err = s.announce(ctx, op, s.notifier)
	}
	if errors.Is(err, errTurn) {
		return 3 * awaitTurn(), applyErr
	}
	switch err = errors.Join(applyErr, err); {
	case watchingAny(op):
		return min(max(time.Since(op.Status.StartedAt.Time)/8, fastestPoll), slowestPoll), err
	case op.Status.Phase == api.PhaseRunning: // only time has ended the watch
		return 0, errors.Join(err, s.update(ctx, op, derive))
	}
	return 0, err
}
