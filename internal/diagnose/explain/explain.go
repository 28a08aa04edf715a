// Package explain says why a workload is at its count. It is pure, and follows the order in which KEDA and the HPA decide.
package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

// Snapshot is what is known of one autoscaler. From the caches alone it has no Metrics, and gives the same State in fewer words.
type Snapshot struct {
	Scaler *keda.Scaler
	Now    time.Time
	// Tolerance is the HPA controller's default.
	Tolerance float64

	// Replicas is nil for a ScaledJob, and if it is not known. Missing says so if the workload does not exist.
	Replicas *int32
	Missing  string
	// Pods is nil if they are not known. Jobs counts those of a ScaledJob that run, if that is known.
	Pods *Pods
	Jobs *int

	// HPA is KEDA's own, and nil if it has none.
	HPA        *rules.HPA
	HPAUnknown bool
	// LimitedSince is when the HPA's Limit began, if that is known.
	LimitedSince time.Time
	Metrics      []keda.Metric
	// Rivals names the workload's other autoscalers.
	Rivals []string

	Outage rules.Outage
	// Failure is the latest error of a trigger.
	Failure keda.RawText
	// Unconfirmed says why its pause has not been confirmed.
	Unconfirmed []string
	// Unseen says what could not be read.
	Unseen []string
}

// Pods is how many of a workload's Pods are ready.
type Pods struct {
	Ready int32
	// Stuck says why the others are not, if the cluster names a cause.
	Stuck string
}

// State is a Reason at a glance.
type State int

// The states.
const (
	// Unknown is for an autoscaler that cannot be seen to work.
	Unknown State = iota
	// Scaling follows its load, which may be at zero.
	Scaling
	// Starting follows its load, and waits for Pods.
	Starting
	// Capped wants more than its maximum.
	Capped
	Held
	// Troubled does not follow its load, or is not held as was asked.
	Troubled
)

// Reason is why a workload is at its count. Its texts may set names off in backticks, and quote nobody.
type Reason struct {
	State State
	// Label is a few words for a list. It is empty where the counts say it all.
	Label string
	// Claim, Since and Because make one sentence. Since may be zero, and Because empty.
	Claim   string
	Since   time.Time
	Because string
	// Raise is the count that the load calls for, if only the object's maximum is in the way.
	Raise int32
	// Evidence, Quotes and Unseen follow the sentence. They are plain text.
	Evidence, Quotes, Unseen []string
	// Error is the one that Quotes sums up, if any.
	Error keda.RawText
}

// Of explains a snapshot.
func Of(s *Snapshot) Reason {
	steps := []func() *Reason{
		s.missing, s.paused, s.kedaInactive, s.conflict, s.failing, s.limitUnconfirmed, s.idle,
		s.stopped, s.podsStuck, s.scaling,
	}
	if s.Scaler.Kind == keda.ScaledJob {
		steps = []func() *Reason{s.paused, s.kedaInactive, s.failing, s.jobs}
	}
	var reason *Reason
	for i := 0; reason == nil; i++ { // the last step always answers
		reason = steps[i]()
	}
	if reason.State == Scaling && s.Short() {
		reason.State = Starting
	}
	reason.Evidence, reason.Unseen = append(reason.Evidence, s.evidence(reason.State != Troubled)...), s.Unseen
	return *reason
}

// Loudest is the metric that calls for most, if any is known.
func (s *Snapshot) Loudest() (keda.Metric, bool) { return keda.Loudest(s.Metrics, s.ready()) }

func (s *Snapshot) ready() int32 {
	switch {
	case s.Pods != nil:
		return s.Pods.Ready
	case s.Replicas != nil:
		return *s.Replicas
	}
	return 0
}

// Short reports whether the workload is known to lack ready Pods.
func (s *Snapshot) Short() bool {
	return s.Pods != nil && s.Replicas != nil && s.Pods.Ready < *s.Replicas
}

// at is " at 4", or nothing if the count is not known.
func (s *Snapshot) at() string {
	if s.Replicas == nil {
		return ""
	}
	return fmt.Sprint(" at ", *s.Replicas)
}

func code(name string) string { return "`" + strings.ReplaceAll(name, "`", "'") + "`" }

func troubled(label, claim, because string, quotes ...string) *Reason {
	reason := &Reason{State: Troubled, Label: label, Claim: claim, Because: because}
	for _, quote := range quotes {
		if quote != "" {
			reason.Quotes = append(reason.Quotes, quote)
		}
	}
	return reason
}

// causedBy adds what kind of failure an error is, and how to read it whole. from may name its source.
func (s *Snapshot) causedBy(reason *Reason, err keda.RawText, from, seeWhole string) *Reason {
	if from != "" {
		from = ", from " + from
	}
	if err != "" {
		reason.Error, reason.Quotes = err, []string{"Cause: " + s.Scaler.Cause(err) + from + ". " + seeWhole}
	}
	return reason
}
