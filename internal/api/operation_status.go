package api

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Phase is how far an Operation has come.
type Phase string

// The phases.
const (
	// PhaseAsking waits for its author's answer. Nothing has been changed.
	PhaseAsking Phase = "Asking"
	// PhaseClosed was cancelled, expired or reworded while asking. Nothing was changed.
	PhaseClosed Phase = "Closed"
	// PhaseRunning is writing to its targets, or watching for the effect.
	PhaseRunning Phase = "Running"
	// PhaseDone has nothing left to watch.
	PhaseDone Phase = "Done"
)

// OperationStatus is what came of a request.
type OperationStatus struct {
	Phase     Phase        `json:"phase"`
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// StartedMicros is the fraction of a second that StartedAt leaves out. It orders requests.
	StartedMicros int64 `json:"startedMicros,omitempty"`
	// ClaimedUntil keeps other workers off while the instance that took the request serves it.
	ClaimedUntil *metav1.Time `json:"claimedUntil,omitempty"`
	// Results has one entry for each target, in the same order.
	Results []Result `json:"results,omitempty"`
	// Messages are those that have been posted.
	Messages []Message `json:"messages,omitempty"`
	// Edits has one entry for each part of an Edit.
	Edits []EditState `json:"edits,omitempty"`
	// EditFailure says why an Edit did not go through.
	EditFailure string `json:"editFailure,omitempty"`
}

// State is how far one target has come.
type State string

// The states.
const (
	// StatePending has not been written to, as far as is known.
	StatePending State = "Pending"
	// StateFailed will not be written to. Unless its Failure is Unclear, it never was.
	StateFailed State = "Failed"
	// StateRequested was written to, but the cluster does not show the effect yet.
	StateRequested State = "Requested"
	// StateStalled is StateRequested for longer than is normal.
	StateStalled State = "Stalled"
	// StateConfirmed was seen to have the effect.
	StateConfirmed State = "Confirmed"
)

// Result is what came of one target.
type Result struct {
	State   State    `json:"state"`
	Failure *Failure `json:"failure,omitempty"`
	// WrittenAt is when the annotations were known to be stored.
	WrittenAt *metav1.Time `json:"writtenAt,omitempty"`
	// ChangedAt is when what was observed last changed.
	ChangedAt *metav1.Time `json:"changedAt,omitempty"`
	// Replicas is the count last observed.
	Replicas *int32 `json:"replicas,omitempty"`
	// Problems say why a stalled change is not confirmed.
	Problems []string `json:"problems,omitempty"`
	// Notes are oddities that do not stand in the way.
	Notes []string `json:"notes,omitempty"`
	// Drain follows what still runs, at zero replicas and for a ScaledJob.
	Drain *Drain `json:"drain,omitempty"`
	// Pods follows the Pods that are to become ready, after a resume or under a hold above the earlier count.
	Pods *Pods `json:"pods,omitempty"`
	// Overload is set once the load has called for twice the count that is held.
	Overload *Overload `json:"overload,omitempty"`
	// Terms are set once the pause has been extended or taken over.
	Terms *Terms `json:"terms,omitempty"`
	// Overridden is true while newer holds decide all that this one names.
	Overridden bool `json:"overridden,omitempty"`
	// Drift is set while a pause that is in force has been disturbed.
	Drift *Drift `json:"drift,omitempty"`
	// Ending is set once a later change has overtaken this one.
	Ending *Ending `json:"ending,omitempty"`
}

// Written reports whether the target's annotations were changed.
func (r Result) Written() bool { return r.State != StatePending && r.State != StateFailed }

// Failure says why a target was not changed.
type Failure struct {
	// Summary is the cause in plain words.
	Summary string `json:"summary"`
	// Quote is what the cluster said.
	Quote string `json:"quote,omitempty"`
	// Advice introduces Commands.
	Advice   string   `json:"advice,omitempty"`
	Commands []string `json:"commands,omitempty"`
	// Removable names the HPA that is in the way, if the bot may remove it.
	Removable string `json:"removable,omitempty"`
	// Unclear is true if the change may have been made after all, and then overwritten.
	Unclear bool `json:"unclear,omitempty"`
	// Needless is true if another request has just done the same.
	Needless bool `json:"needless,omitempty"`
}

// Drain counts what still runs.
type Drain struct {
	Pods int32 `json:"pods,omitempty"`
	Jobs int32 `json:"jobs,omitempty"`
	// Names are the first few of them.
	Names []string `json:"names,omitempty"`
	// Unknown says why they could not be counted.
	Unknown string `json:"unknown,omitempty"`
	// Awaited is true once anything was seen running, so that the owner is waiting for a notice.
	Awaited bool `json:"awaited,omitempty"`
	// EmptySince is when nothing was first seen running.
	EmptySince *metav1.MicroTime `json:"emptySince,omitempty"`
	// Done is true when nothing has run for long enough to say so.
	Done bool `json:"done,omitempty"`
}

// Drift is how a pause was disturbed from outside. Exactly one of Hold and Replicas is set.
type Drift struct {
	// Hold is what the annotations now ask for.
	Hold *Hold `json:"hold,omitempty"`
	// Replicas is the count that the workload has left the held one for.
	Replicas *int32 `json:"replicas,omitempty"`
	// Manager is the field manager that did it, if known.
	Manager string `json:"manager,omitempty"`
	// Told is true once the owner has been notified.
	Told bool `json:"told,omitempty"`
}

// Same reports whether two drifts, which may be nil, show the same state.
func (d *Drift) Same(other *Drift) bool {
	if d == nil || other == nil {
		return d == other
	}
	return equality.Semantic.DeepEqual(d.Hold, other.Hold) && ptr.Equal(d.Replicas, other.Replicas)
}

// SameNews reports whether to report one drift is to report the other. A count that keeps moving is one disturbance.
func (d *Drift) SameNews(other *Drift) bool {
	return d != nil && other != nil && (d.Hold == nil && other.Hold == nil || d.Same(other))
}

// Cause is how a change was overtaken.
type Cause string

// The causes.
const (
	CauseResumed  Cause = "resumed"
	CauseReplaced Cause = "replaced"
	// CauseCovered is how an earlier release noted that a hold had been overridden.
	CauseCovered Cause = "covered"
	// CauseContinued goes on in the pause that one of its buttons has made.
	CauseContinued Cause = "continued"
	CauseOutside   Cause = "outside"
	CauseDeleted   Cause = "deleted"
)

// Ending says how and when a change was overtaken.
type Ending struct {
	Cause Cause       `json:"cause"`
	At    metav1.Time `json:"at"`
	// Operation and By are set if it happened through kedabot.
	Operation string  `json:"operation,omitempty"`
	By        *Person `json:"by,omitempty"`
	// Automatic is true if the bot did it unattended.
	Automatic bool `json:"automatic,omitempty"`
	// StillHeld is true if another hold has taken over from it.
	StillHeld bool `json:"stillHeld,omitempty"`
	// Manager is the field manager that did it outside kedabot, if known.
	Manager string `json:"manager,omitempty"`
	// Resumer is who did it with kedabot in a terminal, as their Event has it.
	Resumer string `json:"resumer,omitempty"`
	// Bounds are those that the object was left with, if a limit has ended outside kedabot.
	Bounds *Bounds `json:"bounds,omitempty"`
	// Told is true once the owner has been notified of an end outside kedabot.
	Told bool `json:"told,omitempty"`
}

// Purpose is what a Message is for.
type Purpose string

// The purposes.
const (
	// PurposeChange is the one message about the change, kept up to date.
	PurposeChange Purpose = "change"
	// PurposeFailure tells the author what was not changed.
	PurposeFailure Purpose = "failure"
	// PurposeStalled tells the author that the change has not taken effect.
	PurposeStalled Purpose = "stalled"
	// PurposeDrained tells the author that nothing runs any more.
	PurposeDrained Purpose = "drained"
	// PurposeReady tells the author that all Pods are ready.
	PurposeReady Purpose = "ready"
	// PurposeOverload tells the owner that the load calls for far more than is held.
	PurposeOverload Purpose = "overload"
	// PurposeOverruled tells the owner of a pause that someone in another channel ended it.
	PurposeOverruled Purpose = "overruled"
	// PurposeReminder tells the owner that the time is up.
	PurposeReminder Purpose = "reminder"
	// PurposeEscalation tells an alert route that reminders go unanswered.
	PurposeEscalation Purpose = "escalation"
	// PurposeWarning tells the owner that an automatic resume is near.
	PurposeWarning Purpose = "warning"
	// PurposeDrift tells the owner that a pause has been disturbed.
	PurposeDrift Purpose = "drift"
	// PurposeLost tells the owner that a pause has ended outside kedabot.
	PurposeLost Purpose = "lost"
	// PurposeHealth tells an alert route that something is wrong with the bot's own setup.
	PurposeHealth Purpose = "trouble"
	// PurposeManifest holds the manifest of an HPA that is about to be removed.
	PurposeManifest Purpose = "manifest"
	// PurposeOutage tells the owner that the time is up while the records are out of reach. It is never stored.
	PurposeOutage Purpose = "outage"
)

// Message is something that was posted about an Operation.
type Message struct {
	Purpose Purpose `json:"purpose"`
	// To is the user that it is addressed to.
	To string `json:"to,omitempty"`
	// Channel and TS locate it. A private reply has neither.
	Channel string `json:"channel,omitempty"`
	TS      string `json:"ts,omitempty"`
	// Shows is a digest of the facts that it shows, to tell when it needs an edit.
	Shows string `json:"shows,omitempty"`
}

// Message returns the first message with that purpose, or nil.
func (s *OperationStatus) Message(purpose Purpose) *Message {
	if i := slices.IndexFunc(s.Messages, func(m Message) bool { return m.Purpose == purpose }); i >= 0 {
		return &s.Messages[i]
	}
	return nil
}

// Begun is the status of a request that starts now. What is derived from StartedAt comes out the same once it is stored.
func Begun(phase Phase) OperationStatus {
	now := time.Now()
	second := now.Truncate(time.Second)
	return OperationStatus{Phase: phase, StartedAt: &metav1.Time{Time: second}, StartedMicros: now.Sub(second).Microseconds()}
}

// Began is exactly when the change to a target began.
func (o *Operation) Began(target *Target) time.Time {
	if target.Since != nil {
		return target.Since.Time
	}
	return o.Started()
}

// Started is exactly when it began, or the zero time.
func (o *Operation) Started() time.Time {
	if o.Status.StartedAt == nil {
		return time.Time{}
	}
	return o.Status.StartedAt.Add(time.Duration(o.Status.StartedMicros) * time.Microsecond)
}
