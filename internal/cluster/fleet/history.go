package fleet

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
)

// HistoryFor is how far back rescales are kept.
const HistoryFor = 24 * time.Hour

const (
	// exactFor is for how long they are kept one by one. Older ones are folded into runs.
	exactFor = time.Hour
	// mostSteps bounds a workload's memory. An HPA that keeps its default pace cannot make more runs in a day.
	mostSteps = 640
	// causeWithin is how far apart a rescale and the sign of its cause may arrive.
	causeWithin = 30 * time.Second
	// watchSkew is how far one watch may run ahead of another.
	watchSkew = 2 * time.Second
)

// history remembers how workloads have been scaled. A watched one whose count does not change uses no memory.
type history struct {
	mutex         sync.Mutex
	since, pruned time.Time
	timelines     map[string]*timeline
}

// timeline is one workload's.
type timeline struct {
	steps []packedStep
	// names holds each Name that the steps refer to.
	names []string
	// count is the last known of a workload that is not watched, or -1.
	count int32
	// zeroed is when one of its metrics last fell to zero, as a Unix time.
	zeroed int64
	// expected is a step that has been announced and not yet seen. Its To is -1 if it may go to any count.
	expected *rules.Step
}

// packedStep is a rules.Step in a sixth of the memory.
type packedStep struct {
	unix              uint32
	seconds, from, to uint16
	cause             rules.StepCause
	name              uint8
}

func (t *timeline) unpack(since time.Time) (steps []rules.Step) {
	for _, step := range t.steps {
		at := time.Unix(int64(step.unix), 0)
		if until := at.Add(time.Duration(step.seconds) * time.Second); !until.Before(since) {
			steps = append(steps, rules.Step{
				At: at, Until: until, From: int32(step.from), To: int32(step.to), Cause: step.cause, Name: t.names[step.name],
			})
		}
	}
	return steps
}

// pack drops what is too old or too much, and folds what is no longer recent.
//
//nolint:gosec // each number is cut to its size
func (t *timeline) pack(steps []rules.Step) {
	old := len(steps)
	if i := slices.IndexFunc(steps, func(step rules.Step) bool { return time.Since(step.Until) < exactFor }); i >= 0 {
		old = i
	}
	steps = slices.Concat(rules.Runs(steps[:old]), steps[old:])
	steps = steps[max(len(steps)-mostSteps, 0):]
	t.steps, t.names = make([]packedStep, len(steps)), []string{""}
	for i, step := range steps {
		if !slices.Contains(t.names, step.Name) && len(t.names) <= math.MaxUint8 {
			t.names = append(t.names, step.Name)
		}
		t.steps[i] = packedStep{
			unix: uint32(step.At.Unix()), seconds: uint16(step.Until.Sub(step.At).Seconds()), cause: step.Cause,
			from: uint16(min(step.From, math.MaxUint16)), to: uint16(min(step.To, math.MaxUint16)),
			name: uint8(max(slices.Index(t.names, step.Name), 0)),
		}
	}
}

func newHistory() *history { return &history{timelines: map[string]*timeline{}} }

func (h *history) begin() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.since = time.Now()
}

// edit passes a workload's steps of the last day, and keeps those that come back.
func (h *history) edit(workload string, edit func(t *timeline, steps []rules.Step) []rules.Step) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	horizon := time.Now().Add(-HistoryFor)
	if time.Since(h.pruned) > time.Hour {
		h.pruned = time.Now()
		maps.DeleteFunc(h.timelines, func(_ string, t *timeline) bool {
			return t.count < 0 && t.zeroed < horizon.Unix() && (len(t.steps) == 0 || int64(t.steps[len(t.steps)-1].unix) < horizon.Unix())
		})
	}
	t := cmp.Or(h.timelines[workload], &timeline{count: -1})
	h.timelines[workload] = t
	t.pack(edit(t, t.unpack(horizon)))
}

// note adds a step that has just been seen. If it has no cause, it takes the one that was announced.
func (h *history) note(workload string, step rules.Step) {
	h.edit(workload, func(t *timeline, steps []rules.Step) []rules.Step { return append(steps, t.explained(step)) })
}

func (t *timeline) explained(step rules.Step) rules.Step {
	step.At, step.Until = time.Now(), time.Now()
	if expected := t.expected; expected != nil && time.Since(expected.At) < causeWithin && step.Cause != rules.ByManager &&
		(expected.To < 0 || expected.To == step.To) {
		step.Cause, step.Name = expected.Cause, expected.Name
	}
	t.expected = nil
	return step
}

// noteCount is for a workload that is not watched, whose count shows only in its HPA or its pause. -1 forgets the count.
func (h *history) noteCount(workload string, count int32) {
	h.mutex.Lock()
	t := h.timelines[workload]
	unchanged := t == nil && count < 0 || t != nil && t.count == count
	h.mutex.Unlock()
	if unchanged {
		return
	}
	h.edit(workload, func(t *timeline, steps []rules.Step) []rules.Step {
		if t.count >= 0 && count >= 0 {
			steps = append(steps, t.explained(kedaStep(t.count, count)))
		}
		t.count = count
		return steps
	})
}

// kedaStep knows that only KEDA takes a workload to and from zero by itself.
func kedaStep(from, to int32) rules.Step {
	step := rules.Step{From: from, To: to}
	if from == 0 {
		step.Cause = rules.Activated
	} else if to == 0 {
		step.Cause = rules.WentIdle
	}
	return step
}

// noteZero is for a metric that has just fallen to zero.
func (h *history) noteZero(workload string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.timelines[workload] = cmp.Or(h.timelines[workload], &timeline{count: -1})
	h.timelines[workload].zeroed = time.Now().Unix()
}

// fellToZero tells a metric that has done so lately from one that has been at zero all along.
func (h *history) fellToZero(workload string) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.timelines[workload] != nil && time.Since(time.Unix(h.timelines[workload].zeroed, 0)) < time.Hour
}

// expectHold puts the next step down to a hold, if that is soon and to a count, or to any if that is -1.
// The workload's watch may be ahead of the ScaledObject's, and then the step has just been seen, with a cause that was a guess.
func (h *history) expectHold(workload string, to int32) {
	guesses := []rules.StepCause{rules.Unexplained, rules.Activated, rules.WentIdle}
	h.edit(workload, func(t *timeline, steps []rules.Step) []rules.Step {
		if last := len(steps) - 1; last >= 0 && (to < 0 || steps[last].To == to) && time.Since(steps[last].Until) < watchSkew &&
			slices.Contains(guesses, steps[last].Cause) {
			steps[last].Cause = rules.ByHold
		} else {
			t.expected = &rules.Step{At: time.Now(), To: to, Cause: rules.ByHold}
		}
		return steps
	})
}

// explain gives the cause of a step to a count. The step may have been seen a moment ago, or be about to be.
func (h *history) explain(workload string, to int32, cause rules.StepCause, name string) {
	h.edit(workload, func(t *timeline, steps []rules.Step) []rules.Step {
		if last := len(steps) - 1; last >= 0 && steps[last].To == to && time.Since(steps[last].Until) < causeWithin {
			steps[last].Cause, steps[last].Name = cause, name
		} else {
			t.expected = &rules.Step{At: time.Now(), To: to, Cause: cause, Name: name}
		}
		return steps
	})
}

// seed puts steps from before the watching began ahead of those that it has seen.
func (h *history) seed(workload string, earlier []rules.Step) {
	h.edit(workload, func(_ *timeline, steps []rules.Step) []rules.Step {
		return append(slices.DeleteFunc(earlier, func(step rules.Step) bool {
			return !step.At.Before(h.since) || time.Since(step.At) > HistoryFor || len(steps) > 0 && !step.At.Before(steps[0].At)
		}), steps...)
	})
}

// History is how a workload's count has moved.
type History struct {
	// Since is when the watching began, or else as far back as is kept. Steps from before that are what Events still told.
	Since time.Time
	// Steps has the oldest first.
	Steps []rules.Step
}

func (h *history) of(workload string, since time.Time) History {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	horizon := time.Now().Add(-HistoryFor)
	found := History{Since: latest(cmp.Or(h.since, time.Now()), horizon)}
	if t := h.timelines[workload]; t != nil {
		if found.Steps = t.unpack(latest(since, horizon)); len(t.steps) == mostSteps {
			found.Since = latest(found.Since, time.Unix(int64(t.steps[0].unix), 0))
		}
	}
	return found
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// Known is the time from which the count is known at all.
func (h History) Known() time.Time {
	if len(h.Steps) > 0 && h.Steps[0].At.Before(h.Since) {
		return h.Steps[0].At
	}
	return h.Since
}

// Most is the highest count from one time until another, given the count now.
func (h History) Most(from, until time.Time, now int32) int32 {
	most := int32(0)
	for _, step := range h.Steps {
		if step.Until.After(from) {
			most = max(most, step.From)
		}
		if !step.At.Before(until) {
			return most
		}
		if !step.Until.Before(from) {
			most = max(most, step.To)
		}
	}
	return max(most, now)
}

// Peak is the most replicas in the last hour.
func (h History) Peak(now int32) api.Peak {
	peak := api.Peak{Replicas: h.Most(time.Now().Add(-time.Hour), time.Now().Add(time.Second), now)}
	if known := time.Since(h.Known()); known < time.Hour {
		peak.Watched = &metav1.Duration{Duration: known.Truncate(time.Second)}
	}
	return peak
}
