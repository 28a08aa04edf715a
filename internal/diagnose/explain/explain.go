// Package explain says why a workload is at its count. It is pure, and follows the order in which KEDA and the HPA decide.
package explain

import (
	"fmt"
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
	// Pods and Usage are nil if they are not known.
	Pods  *Pods
	Usage *Usage
	// HPA is KEDA's own, and nil if it has none.
	HPA        *rules.HPA
	HPAUnknown bool
	// LimitedSince is when the HPA's Limit began, if that is known.
	LimitedSince time.Time
	// Metrics are as fresh as could be read, and Seen are the same as the HPA last saw them.
	Metrics, Seen []keda.Metric
	// Rivals names the workload's other autoscalers.
	Rivals []string

	rules.Causes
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
	// CPURequest is that of one Pod, in cores. It is zero if there is none, or it is not known.
	CPURequest float64
}

// Usage is what a Pod uses on average, in cores and bytes.
type Usage struct{ CPU, Memory float64 }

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
	// Usage is the line of Evidence that gives cpu and memory, if any.
	Usage string
	// Error is the one that Quotes sums up, if any.
	Error keda.RawText
}

// Of explains a snapshot.
func Of(s *Snapshot) Reason {
	steps := []func() *Reason{s.missing, s.paused, s.conflict, s.diagnosed, s.limitUnconfirmed, s.idle, s.unreported, s.podsStuck, s.scaling}
	switch s.Scaler.Kind {
	case keda.ScaledJob:
		steps = []func() *Reason{s.paused, s.diagnosed, s.jobs}
	case keda.KindHPA:
		steps = []func() *Reason{s.missing, s.switchedOff, s.conflict, s.diagnosed, s.unreported, s.podsStuck, s.scaling}
	}
	var reason *Reason
	for i := 0; reason == nil; i++ { // the last step always answers
		reason = steps[i]()
	}
	if reason.State == Scaling && s.Short() {
		reason.State = Starting
	}
	if metric, silent := s.Silent(); silent && s.busy() && reason.State != Troubled {
		reason.Because += ". But " + rules.Code(s.Scaler.NameOf(metric.ID)) +
			" is exactly 0 while its Pods are busy, so that source may be returning no data"
	}
	if s.Usage != nil {
		reason.Usage = s.usageLine()
	}
	reason.Evidence, reason.Unseen = append(reason.Evidence, s.evidence()...), s.Unseen
	return *reason
}

// Signs picks them out.
func (s *Snapshot) Signs() rules.Signs {
	return rules.Signs{Scaler: s.Scaler, HPA: s.HPA, Replicas: s.Replicas, Causes: s.Causes}
}

// Trouble is the diagnosis that the alerts would give, or nil.
func (s *Snapshot) Trouble() *rules.Trouble { return s.Signs().Diagnose() }

func (s *Snapshot) diagnosed() *Reason {
	trouble := s.Trouble()
	if trouble == nil {
		return nil
	}
	reason := troubled(trouble.Label, trouble.Claim, trouble.Because, trouble.Detail)
	reason.Error = trouble.Error
	return reason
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

func troubled(label, claim, because string, quotes ...string) *Reason {
	reason := &Reason{State: Troubled, Label: label, Claim: claim, Because: because}
	for _, quote := range quotes {
		if quote != "" {
			reason.Quotes = append(reason.Quotes, quote)
		}
	}
	return reason
}
