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
	unlock, err := s.starting.Lock(ctx, schedule.Spec.Object.Path())
	if err != nil {
		return nil, err
	}
	defer unlock()
	cluster := s.Fleet[schedule.Spec.Object.Cluster]
	if cluster == nil {
		return &Miss{Why: "Its cluster is no longer in my config."}, nil
	}
	if !cluster.Inventory.Synced() || !cluster.StaleSince().IsZero() {
		return nil, fmt.Errorf("cannot see the cluster %s", cluster.ID)
	}
	scaler := cluster.Inventory.Scaler(schedule.Spec.Object)
	if scaler == nil {
		return &Miss{Why: "It does not exist."}, nil
	}
	planned, miss, err := s.plan(ctx, schedule, cluster.Inventory.RefOf(scaler), start)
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
func (s *starter) plan(ctx context.Context, schedule *api.Schedule, object api.ObjectRef, start time.Time) (intent.Intent, *Miss, error) {
	spec := &schedule.Spec
	wanted := intent.Intent{Kind: intent.OpenWindow, Targets: []api.Target{{Object: object, Hold: &spec.Hold}}, Terms: api.Terms{
		Reason: spec.Reason, Window: schedule.Name, AutoResume: api.AutoResumeIdle, For: &spec.For,
	}}
	caller, err := s.Gate.Identify(ctx, spec.By.User, spec.By.Channel)
	if err == nil {
		err = caller.Authorize(ctx, &wanted)
	}
	switch refused := isRefusal(err); {
	case refused && caller != nil && len(caller.Remarks) > 0: // a user group that could not be read may be what grants it
		return wanted, nil, errors.New(caller.Remarks[0])
	case refused:
		return wanted, &Miss{Why: "The window's author may no longer do this: " + err.Error()}, nil
	case err != nil:
		return wanted, nil, err
	}
	planned, err := s.Pauses.Requests.Plan(ctx, caller, wanted)
	switch {
	case isRefusal(err):
		return planned, &Miss{Why: err.Error()}, nil
	case err != nil:
		return planned, nil, err
	case s.Journal.ChangedSince(start.Add(time.Second))[object]: // "from now" is rounded down, perhaps to before a resume
		return planned, &Miss{Why: "Someone has paused or resumed it by hand since the window opened, and that wins."}, nil
	}
	target := &planned.Targets[0]
	if miss := obstacle(spec, target); miss != nil {
		return planned, miss, nil
	}
	// The channel's limits were held against its whole length. It ends on time, however late it starts.
	planned.Terms = planned.Terms.From(start)
	target.Questions = nil
	return planned, nil, nil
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
