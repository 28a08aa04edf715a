package pause

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/parallel"
	"github.com/kedabot/kedabot/k8s"
)

var (
	// ErrNotPaused means that there is nothing to resume.
	ErrNotPaused = errors.New("it is not paused")
	// ErrEnded means that the pause to be undone is over, whether or not a newer one is in force.
	ErrEnded = errors.New("that pause has ended")
)

// ImpossibleError is a change that KEDA would ignore. Its text is for the person who asked.
type ImpossibleError struct{ Why string }

func (e *ImpossibleError) Error() string { return e.Why }

// Plan looks at each target, of which it needs only Object, Hold and any Terms, and works out what to write and what to
// ask first. It stores nothing.
func (s *Service) Plan(ctx context.Context, spec api.OperationSpec) (*api.Operation, error) {
	op := &api.Operation{Spec: *spec.DeepCopy()}
	op.Spec.AskedAt = metav1.Now()
	skips := make([]*api.Skip, len(spec.Targets))
	if err := parallel.Each(len(skips), func(i int) (err error) {
		if op.Spec.Targets[i], err = s.planTarget(ctx, &spec, spec.Targets[i]); !spec.Bulk {
			return err
		}
		op.Spec.Targets[i].Object = spec.Targets[i].Object
		skips[i] = skipOf(&spec, &op.Spec.Targets[i], err)
		return ctx.Err()
	}); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	Leave(&op.Spec, skips)
	return op, nil
}

func (s *Service) planTarget(ctx context.Context, spec *api.OperationSpec, wanted api.Target) (api.Target, error) {
	if wanted.Object.Kind == keda.ScaledJob && wanted.Hold != nil && wanted.Hold.Mode != api.ModeCurrent {
		return api.Target{}, &ImpossibleError{"A ScaledJob has no replica count or direction to hold: KEDA can only stop it starting Jobs, and those running carry on. Pause it without either."}
	}
	status, err := s.Status(ctx, wanted.Object)
	switch {
	case err != nil:
		return api.Target{}, s.explain(wanted.Object, err)
	case spec.Undoes != "" && (status.Pause == nil || status.Pause.Operation != spec.Undoes && !slices.Contains(spec.AlsoUndoes, status.Pause.Operation)),
		spec.Renews != "" && status.Pause != nil && status.Pause.Operation != spec.Renews,
		spec.Adopts && (status.Pause == nil || status.record != nil || liveHold(wanted.Hold) != status.Seen.Hold):
		return api.Target{}, ErrEnded
	case wanted.Hold == nil && status.Pause == nil:
		return api.Target{}, ErrNotPaused
	}
	return s.planChange(ctx, spec, wanted, status)
}

func (s *Service) planChange(ctx context.Context, spec *api.OperationSpec, wanted api.Target, status *Status) (api.Target, error) {
	cluster, seen := s.fleet[wanted.Object.Cluster], status.Seen
	target := api.Target{Object: wanted.Object, Hold: wanted.Hold, Terms: wanted.Terms, Before: seen.Annotations, Replicas: seen.Replicas, NotReady: seen.NotReady}
	if status.record != nil {
		target.NotReady = cmp.Or(target.NotReady, status.record.Spec.NotReady)
	}
	if target.Hold != nil {
		target.Peak = cluster.Peak(target.Object, seen.Replicas)
	}
	forecast := seen.Forecast(liveHold(wanted.Hold), cluster.KEDAVersion(ctx).String(), time.Now())
	if forecast.Contested != "" {
		target.Caveats = append(target.Caveats, forecast.Contested)
	}
	switch {
	case spec.Adopts:
		target.Write = kedaKeys(seen.Annotations)
		return target, nil
	case forecast.Impossible != "":
		return api.Target{}, &ImpossibleError{forecast.Impossible}
	case spec.Renews != "" && status.record != nil:
		target.Earlier = status.record.Spec.Earlier
	case status.Pause != nil:
		target.Ends = status.Pause
	}
	if target.Ends != nil && target.Hold != nil {
		target.Earlier = replaced(status)
	}
	target.Write, target.Questions = forecast.Write, questions(spec.By, &target, seen, forecast)

	if forecast.Unprovable {
		target.Caveats = append(target.Caveats, "KEDA already reported Paused before this, left over from an earlier pause, so its word proves little here.")
	}
	if holdsCount(target.Object.Kind, target.Hold) {
		if declarer := cluster.CountOwners(ctx, target.Object).Declarer; declarer != "" {
			target.Caveats = append(target.Caveats, "The workload's manifest sets its replicas ("+declarer+
				"), so applying it again moves the count while KEDA still reports Paused. Remove replicas from that manifest.")
		}
	}
	return target, nil
}

// replaced lists the pause that an object is under, and then those that it replaced in its turn.
func replaced(status *Status) []api.EarlierPause {
	const most = 5
	earlier := []api.EarlierPause{{Hold: status.Pause.Hold, Write: kedaKeys(status.Seen.Annotations)}}
	if record := status.record; record != nil {
		earlier[0].Terms = &record.Spec.Terms
		earlier = append(earlier, record.Spec.Earlier...)
	}
	return earlier[:min(most, len(earlier))]
}

// holdsCount reports whether a hold keeps a workload at one count.
func holdsCount(kind string, hold *api.Hold) bool {
	return kind == keda.ScaledObject && hold != nil && (hold.Mode == api.ModeCurrent || hold.Mode == api.ModeReplicas)
}

func questions(by api.Person, target *api.Target, seen *k8s.Observation, forecast k8s.Forecast) []api.Question {
	var asked []api.Question
	ask := func(topic api.Topic, text string) { asked = append(asked, api.Question{Topic: topic, Text: text}) }
	switch ends := target.Ends; {
	case ends == nil:
	case !ends.Owned():
		ask(api.TopicOthersPause, "This ends a pause that was made outside kedabot, so I cannot tell its owner.")
	case ends.Outside:
		ask(api.TopicOthersPause, "This ends a pause that someone has since changed outside kedabot.")
	case ends.Owner.User != by.User:
		ask(api.TopicOthersPause, "This ends somebody else's pause. I will tell them.")
	}
	if forecast.AboveMax {
		ask(api.TopicAboveMax, fmt.Sprintf("%d is above its maxReplicaCount of %d. KEDA will run that many all the same.", *target.Hold.Replicas, forecast.Max))
	}
	if target.Hold != nil && seen.Missing != "" {
		ask(api.TopicNotReady, "It is broken, so there is nothing to hold: "+seen.Missing)
	} else if forecast.NoWayBack && target.NotReady != "" {
		ask(api.TopicNotReady, "It is broken, so it would not come back: after a resume it stays where you hold it until it is fixed. KEDA says: "+target.NotReady)
	}
	if forecast.DropsToZero {
		ask(api.TopicDropsToZero, fmt.Sprintf("It would drop from %d straight to zero unless a trigger is active right now: it may scale to zero, and its cooldown has run out.", *target.Replicas))
	}
	if jobs := forecast.DeletesJobs; len(jobs) > 0 {
		ask(api.TopicDeletesJobs, fmt.Sprintf("KEDA will delete %d of its running Jobs on resume (%s). To keep them, wait for them to finish or set rollout.strategy to gradual.",
			len(jobs), strings.Join(firstFew(jobs), ", ")))
	} else if target.Hold == nil && target.Object.Kind == keda.ScaledJob && seen.Running.Unknown != "" {
		ask(api.TopicDeletesJobs, "A resume can delete running Jobs, and I cannot see whether it has any: "+seen.Running.Unknown)
	}
	return asked
}

func firstFew(names []string) []string {
	const few = 3
	if len(names) <= few {
		return names
	}
	return append(slices.Clone(names[:few]), "…")
}

// HasQuestions reports whether op must be agreed to before it starts.
func HasQuestions(op *api.Operation) bool {
	return slices.ContainsFunc(op.Spec.Targets, func(t api.Target) bool { return len(t.Questions) > 0 })
}

// Covers reports whether agreeing to one plan of a target is agreement to a later one.
func Covers(then, now api.Target) bool {
	unasked := slices.ContainsFunc(now.Questions, func(question api.Question) bool {
		return !slices.ContainsFunc(then.Questions, func(q api.Question) bool { return q.Topic == question.Topic })
	})
	return !unasked && maps.Equal(then.Before, now.Before)
}

// DryRun asks admission about each target, and returns the failures that a real run would meet.
func (s *Service) DryRun(ctx context.Context, op *api.Operation) ([]api.Result, error) {
	op = op.DeepCopy()
	op.Status.StartedAt = new(metav1.Now())
	results := make([]api.Result, len(op.Spec.Targets))
	return results, parallel.Each(len(results), func(i int) error {
		target := &op.Spec.Targets[i]
		err := s.change(ctx, target.Object, k8s.Change{From: target.Before, To: annotationsFor(op, target), DryRun: true})
		if results[i].Failure = failureOf(err, target); results[i].Failure != nil {
			return nil
		}
		return err
	})
}
