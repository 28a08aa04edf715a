package window

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
)

// tooLate is the attempt for a start whose time is over.
func (*starter) tooLate(_ context.Context, schedule *api.Schedule, start time.Time) (*Miss, error) {
	if retrying(schedule, start) {
		return &Miss{Why: schedule.Status.Missed}, nil
	}
	return &Miss{Why: "I was down, or could not reach the cluster or look its author up, for as long as it lasted. " +
		"I do not start a window late."}, nil
}

// open is the attempt for a start whose time has come.
func (s *starter) open(ctx context.Context, schedule *api.Schedule, start time.Time) (*Miss, error) {
	for _, entry := range s.schedules.objectsOf(schedule.Spec) { // their order is fixed, so two windows cannot wait for each other
		unlock, err := s.starting.Lock(ctx, entry.Cluster+"/"+entry.Qualified())
		if err != nil {
			return nil, err
		}
		defer unlock() // all are held until the start is made
	}
	cluster := s.Fleet[schedule.Spec.Object.Cluster]
	if cluster == nil {
		return &Miss{Why: "Its cluster is no longer in my config."}, nil
	}
	if !cluster.Inventory.Synced() || !cluster.StaleSince().IsZero() {
		return nil, fmt.Errorf("cannot see the cluster %s", cluster.ID)
	}
	planned, miss, err := s.plan(ctx, schedule, start)
	if miss != nil || err != nil {
		return miss, err
	}
	op, err := s.Pauses.Requests.StartOnce(ctx, operationName(schedule, start), planned)
	if err != nil {
		return nil, err
	}
	return missOf(op)
}

// plan asks the gate afresh, as the window's author.
func (s *starter) plan(ctx context.Context, schedule *api.Schedule, start time.Time) (intent.Intent, *Miss, error) {
	spec := &schedule.Spec
	var wanted intent.Intent
	caller, err := s.Gate.Identify(ctx, spec.By.User, spec.By.Channel)
	if err == nil {
		wanted, err = s.schedules.opening(ctx, caller, spec)
	}
	if wanted.Terms.Window = schedule.Name; err == nil && len(wanted.Targets) > 0 {
		err = caller.Authorize(ctx, &wanted)
	}
	switch refused := isRefusal(err); {
	// A user group that could not be read may be what grants it.
	case (refused || len(wanted.Targets) == 0 && wanted.Batch) && caller != nil && len(caller.Remarks) > 0:
		return wanted, nil, errors.New(caller.Remarks[0])
	case refused:
		return wanted, &Miss{Why: "The window's author may no longer do this: " + err.Error()}, nil
	case err != nil:
		return wanted, nil, err
	case len(wanted.Targets) == 0 && wanted.Batch:
		return wanted, &Miss{Why: "It matches nothing that its author may see."}, nil
	case len(wanted.Targets) == 0:
		return wanted, &Miss{Why: "It does not exist."}, nil
	}
	planned, err := s.Pauses.Requests.Plan(ctx, caller, wanted)
	switch {
	case isRefusal(err):
		return planned, &Miss{Why: err.Error()}, nil
	case err != nil:
		return planned, nil, err
	}
	// The channel's limits were held against its whole length. It ends on time, however late it starts.
	planned.Terms = planned.Terms.From(start)
	miss := s.leaveOut(&planned, spec, start)
	return planned, miss, nil
}

// leaveOut skips the targets that must not be held unasked. It returns a Miss if that leaves none.
func (s *starter) leaveOut(planned *intent.Intent, spec *api.ScheduleSpec, start time.Time) (miss *Miss) {
	changed := s.Journal.ChangedSince(start.Add(time.Second)) // "from now" is rounded down, perhaps to before a resume
	skips := make([]*api.Skip, len(planned.Targets))
	for i := range planned.Targets {
		target := &planned.Targets[i]
		if miss = obstacle(spec, target); changed[target.Object] {
			miss = &Miss{Why: "Someone has paused or resumed it by hand since the window opened, and that wins."}
		}
		if target.Questions = nil; miss != nil {
			skips[i] = &api.Skip{Why: api.SkipOther, Detail: miss.Why}
		}
	}
	if planned.Skip(skips); len(planned.Targets) > 0 {
		return nil
	} else if !planned.Batch {
		return miss
	}
	last := planned.Skipped[len(planned.Skipped)-1]
	return &Miss{Why: fmt.Sprintf("I had to leave out all %d, such as %s: %s", len(planned.Skipped), last.Object.Path(), last.Detail)}
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*refusal.Error](err)
	_, forbidden := errors.AsType[*access.Forbidden](err)
	return refused || forbidden
}

// obstacle finds what a person would have been asked about.
func obstacle(spec *api.ScheduleSpec, target *api.Target) *Miss {
	if risk := target.VolumesAtRisk(); risk != nil && !risk.CoveredBy(spec.Agreed) {
		return &Miss{
			Why:      risk.Text + " You have not agreed to that for this window. To agree, remove it and add it again.",
			Retrying: risk.Topic == api.TopicVolumesUnknown,
		}
	}
	if question := target.Asks(api.TopicNotReady, api.TopicAboveMax, api.TopicDeletesJobs); question != nil {
		return &Miss{Why: question.Text}
	}
	return nil
}
