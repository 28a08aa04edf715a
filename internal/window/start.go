package window

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/pause"
)

const (
	// handOverEarly lets a window take over from one that ends as it starts, before that one resumes the workload.
	handOverEarly = 3 * time.Second
	// lookEvery bounds how long a change of the machine's clock goes unnoticed.
	lookEvery = time.Hour
)

// Lead starts windows until ctx ends. Only one replica may lead at a time.
func (s *Service) Lead(ctx context.Context, authorizer Authorizer) {
	schedules := kube.NewQueue(func(ctx context.Context, name string) (time.Duration, error) { return s.step(ctx, authorizer, name) }, s.log)
	s.cached.Follow(ctx, func(_, schedule *api.Schedule) {
		if schedule != nil {
			schedules.Add(schedule.Name)
		}
	})
	schedules.Run(ctx, 4)
}

// step deals with the occurrence that is open now, unless that has been done. One that is over is never looked at.
func (s *Service) step(ctx context.Context, authorizer Authorizer, name string) (time.Duration, error) {
	schedule := s.cached.Get(s.records.Schedules.GetNamespace(), name)
	if schedule == nil {
		return 0, nil
	}
	window, err := Of(schedule.Spec)
	if hold := schedule.Spec.Hold; err != nil || (hold.Mode == api.ModeReplicas) != (hold.Replicas != nil) {
		s.log.ErrorContext(ctx, "ignoring a damaged record", "schedule", name, "error", err)
		return 0, nil
	}
	now := time.Now()
	start, open := window.Open(now)
	if early, soon := window.Open(now.Add(handOverEarly)); soon && early.After(now) && s.inWindow(schedule.Spec.Object) {
		start, open = early, true
	}
	if open && due(schedule, start) {
		if err := s.open(ctx, authorizer, name, start); err != nil {
			return 0, err
		}
	}

	for next := range window.Starts(now) {
		return kube.Soonest(time.Until(next)-handOverEarly, max(time.Until(next), time.Millisecond), lookEvery), nil
	}
	if open {
		return max(time.Until(start.Add(schedule.Spec.For.Duration)), time.Second), nil
	}
	return 0, s.Remove(ctx, name)
}

func due(schedule *api.Schedule, start time.Time) bool {
	last := schedule.Status.LastStart
	return (last == nil || start.After(last.Time)) && !skips(schedule.Spec, start)
}

// inWindow reports whether an object is under a window's pause.
func (s *Service) inWindow(object api.ObjectRef) bool {
	cluster := s.fleet[object.Cluster]
	if cluster == nil {
		return false
	}
	scaler := cluster.Scaler(object)
	return scaler != nil && cmp.Or(s.pauses.Found(cluster.RefOf(scaler), scaler), &api.FoundPause{}).Window != ""
}

func (s *Service) open(ctx context.Context, authorizer Authorizer, name string, start time.Time) error {
	schedule, err := s.records.Schedules.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && !due(schedule, start) {
		return nil
	} else if err != nil {
		return fmt.Errorf("read the window: %w", err)
	}
	unlock, err := s.starting.Lock(ctx, schedule.Spec.Object.Path())
	if err != nil {
		return err
	}
	missed, err := s.pause(ctx, authorizer, schedule, start)
	unlock()
	if err == nil && missed != "" {
		s.log.WarnContext(ctx, "refused", "why", missed, "schedule", name, schedule.Spec.Object.LogAttr())
		err = s.notifier.PostMissed(ctx, schedule, missed)
	}
	if err != nil {
		return err
	}
	err = s.edit(ctx, name, func(schedule *api.Schedule) {
		schedule.Status = api.ScheduleStatus{LastStart: &metav1.Time{Time: start}, Missed: missed}
	})
	if errors.Is(err, ErrGone) {
		return nil
	}
	return err
}

// pause starts one occurrence, or says why not.
func (s *Service) pause(ctx context.Context, authorizer Authorizer, schedule *api.Schedule, start time.Time) (missed string, err error) {
	spec, name := schedule.Spec, api.OperationName(fmt.Sprint("window/", schedule.UID, "/", start.Unix()))
	if earlier, err := s.pauses.Operation(ctx, name); earlier != nil || err != nil {
		return "", err
	}
	cluster := s.fleet[spec.Object.Cluster]
	if cluster == nil {
		return "Its cluster is no longer in my config.", nil
	}
	if !cluster.Synced() || !s.pauses.Synced() || !cluster.StaleSince().IsZero() {
		return "", fmt.Errorf("cannot see the cluster %s yet", cluster.ID)
	}
	scaler := cluster.Scaler(spec.Object)
	if scaler == nil {
		return "It does not exist.", nil
	}
	if refusal, err := authorizer.MayStart(ctx, schedule); refusal != "" || err != nil {
		return refusal, err
	}

	object := cluster.RefOf(scaler)
	op, err := s.pauses.Plan(ctx, api.OperationSpec{
		Action: api.ActionPause, By: spec.By, Terms: api.Terms{
			Reason: spec.Reason, Window: schedule.Name, AutoResume: api.AutoResumeAlways, Until: &metav1.Time{Time: start.Add(spec.For.Duration)},
		}, Targets: []api.Target{{Object: object, Hold: &spec.Hold}},
	})
	if impossible, ok := errors.AsType[*pause.ImpossibleError](err); ok {
		return impossible.Why, nil
	} else if err != nil {
		return "", err
	}
	if s.pauses.ChangedSince(object, start) {
		return "Someone has paused or resumed it by hand since the window opened, and that wins.", nil
	}
	if missed := obstacle(&op.Spec.Targets[0]); missed != "" {
		return missed, nil
	}
	op.Name, op.Spec.Targets[0].Questions = name, nil
	return "", s.pauses.Start(ctx, op, nil)
}

// obstacle finds what a person would have been asked about. Only another window's pause may be replaced.
func obstacle(target *api.Target) string {
	if ends := target.Ends; ends != nil && (ends.Outside || ends.Window == "") {
		return "It is paused by hand, and that wins."
	}
	for _, question := range target.Questions {
		if question.Topic == api.TopicNotReady || question.Topic == api.TopicAboveMax {
			return question.Text
		}
	}
	return ""
}
