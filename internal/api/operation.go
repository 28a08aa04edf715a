package api

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Operation is one request to change something, and what came of it. It is stored before anything is changed.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=kedabot
// +kubebuilder:metadata:annotations={"argocd.argoproj.io/sync-options=Prune=false,Delete=false","kustomize.toolkit.fluxcd.io/prune=disabled"}
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name="In",type=string,JSONPath=`.spec.targets[0].object.namespace`
// +kubebuilder:printcolumn:name="Object",type=string,JSONPath=`.spec.targets[0].object.name`
// +kubebuilder:printcolumn:name="By",type=string,JSONPath=`.spec.by.name`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Result",type=string,JSONPath=`.status.results[0].state`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.spec.reason`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Operation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Integrity         `json:"-"`

	Spec OperationSpec `json:"spec"`
	// +optional
	Status OperationStatus `json:"status,omitzero"`
}

// OperationList is a page of Operations.
// +kubebuilder:object:root=true
type OperationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Operation `json:"items"`
}

// OperationName derives a name from what makes a request unique, so that a second delivery finds the first.
func OperationName(requestID string) string { return hashedName("op", requestID) }

// NewPost is the record that one occurrence of something has been posted in a channel.
func NewPost(occurrence, channel string) *Operation {
	return &Operation{
		ObjectMeta: metav1.ObjectMeta{Name: OperationName(occurrence + "/" + channel)},
		Spec:       OperationSpec{Action: ActionPost, By: Person{Channel: channel}, AskedAt: metav1.Now()},
		Status:     Begun(PhaseDone),
	}
}

// LabelApplying is "true" on an Operation that may still write to one of its targets.
const LabelApplying = "kedabot.dev/applying"

// Action is what an Operation does to its targets.
type Action string

// The actions. A freeze is a pause in mode "current".
const (
	ActionPause  Action = "pause"
	ActionResume Action = "resume"

	// These have an Edit and no targets.
	ActionSilence   Action = "silence"
	ActionUnsilence Action = "unsilence"
	ActionTolerance Action = "tolerance"
	ActionRemoveHPA Action = "remove-hpa"
	ActionExtend    Action = "extend"
	ActionSchedule  Action = "schedule"
	ActionTakeOver  Action = "take-over"

	// ActionPost notes that a digest, a rejection or a notice of the bot's own health was posted.
	ActionPost Action = "post"
	// ActionNote keeps, for history, something that nobody asked the bot for.
	ActionNote Action = "note"
)

// OperationSpec is what was asked for. Only the package intent reads and writes the fields from Intent to Bulk.
type OperationSpec struct {
	Action  Action      `json:"action"`
	By      Person      `json:"by"`
	AskedAt metav1.Time `json:"askedAt"`
	// Thread is the TS of the thread in By's channel that it was asked in, if any.
	Thread string `json:"thread,omitempty"`
	// Terms are those of a new pause. Other requests have a reason, and some an end.
	Terms `json:",inline"`

	// Intent is the kind of request. Without it, Action and the fields below tell that.
	Intent string `json:"intent,omitempty"`
	// Automatic is true if the bot made the change unattended, as By had asked earlier.
	Automatic bool `json:"automatic,omitempty"`
	// Adopts is true if the pause was there already, and only gains an owner.
	Adopts bool `json:"adopts,omitempty"`
	// Renews names the Operation whose broken pauses this one holds again.
	Renews string `json:"renews,omitempty"`
	// Undoes limits a change to the pauses that this other Operation made.
	Undoes string `json:"undoes,omitempty"`
	// AlsoUndoes adds the pauses that the buttons of its message have put in their place.
	AlsoUndoes []string `json:"alsoUndoes,omitempty"`
	// Bulk is true for a request about many objects, where one that cannot be changed is skipped.
	Bulk bool `json:"bulk,omitempty"`

	Skipped []Skip `json:"skipped,omitempty"`
	// Unreached lists the clusters that were down when the targets were looked for.
	Unreached []string `json:"unreached,omitempty"`
	// Targets are the exact objects to change.
	Targets []Target `json:"targets,omitempty"`
	// Choices are the readings of a request that was ambiguous. Such a request has no targets.
	Choices []Choice `json:"choices,omitempty"`
	// Edit is a change that writes no pause annotation.
	Edit *Edit `json:"edit,omitempty"`
	// Note is what happened, for ActionNote.
	Note *Note `json:"note,omitempty"`
	// Packed holds the targets, the skipped, the edit and the results of a very large batch, as gzipped JSON.
	Packed []byte `json:"packed,omitempty"`
}

// Held is an object and the pause that it is under.
type Held struct {
	Object ObjectRef   `json:"object"`
	Pause  *FoundPause `json:"pause"`
	// Disturbed is true if it no longer holds as it was paused.
	Disturbed bool `json:"disturbed,omitempty"`
}

// Choice is one reading of an ambiguous request.
type Choice struct {
	Label string `json:"label"`
	// Command is the request, reworded to mean only this.
	Command string `json:"command"`
}

// Target is one object to change, and what was true of it when the change was planned.
type Target struct {
	Object ObjectRef `json:"object"`
	// Hold is the one to start. A change that only ends holds has none.
	Hold *Hold `json:"hold,omitempty"`
	// Terms are those of a pause that is carried on. A new one takes them from the request.
	Terms *Terms `json:"terms,omitempty"`
	// HandsBack and Earlier are only in the records of earlier releases.
	HandsBack bool           `json:"handsBack,omitempty"`
	Earlier   []EarlierPause `json:"earlier,omitempty"`
	// Before holds the pause annotations that were found. If they have changed since, nothing is written.
	Before map[string]string `json:"before,omitempty"`
	// Write holds KEDA's annotations as they should be afterwards.
	Write map[string]string `json:"write,omitempty"`
	// Replicas is the count that was found.
	Replicas *int32 `json:"replicas,omitempty"`
	Peak     *Peak  `json:"peak,omitempty"`
	// Since is when a pause from outside the bot began. Such pauses join their Operation one by one.
	Since *metav1.MicroTime `json:"since,omitempty"`
	// Previous is the count from before the pauses that this one follows, where that is known.
	Previous *int32 `json:"previous,omitempty"`
	// Bounds are both of the object's bounds afterwards, if the change starts or ends a limit.
	Bounds *Bounds `json:"bounds,omitempty"`
	// CallsFor is the count that the load called for before a resume. Only the records of earlier releases have it.
	CallsFor *int32 `json:"callsFor,omitempty"`
	// NotReady is KEDA's complaint about the object, if it had one.
	NotReady string `json:"notReady,omitempty"`
	// Ends is the first hold that this change ends, and AlsoEnds the others.
	Ends     *FoundPause  `json:"ends,omitempty"`
	AlsoEnds []FoundPause `json:"alsoEnds,omitempty"`
	// Stays lists the holds that it leaves in the set, in their order. Place counts those that are ahead of Hold.
	Stays []FoundPause `json:"stays,omitempty"`
	Place int          `json:"place,omitempty"`
	// Starts holds the annotations of Hold alone. If it is the only hold, they are Write.
	Starts map[string]string `json:"starts,omitempty"`
	// Count is the one that a freeze or a one-way pause goes back to before it holds.
	Count *int32 `json:"count,omitempty"`
	// Then is what the set comes to afterwards, if any hold stays: the pause that decides, with the bounds of the limits.
	Then *Hold `json:"then,omitempty"`
	// Questions must be agreed to before the change starts.
	Questions []Question `json:"questions,omitempty"`
	// Caveats are worth knowing, but need no answer.
	Caveats []string `json:"caveats,omitempty"`
}

// FoundPause describes one hold of an object's set, whoever made it.
type FoundPause struct {
	Hold Hold `json:"hold"`
	// Operation and Terms are known only for a pause made through kedabot.
	Operation string `json:"operation,omitempty"`
	Terms     `json:",inline"`
	// Outside is true if the annotations were written or changed without kedabot.
	Outside bool `json:"outside,omitempty"`
	// Manager is the field manager that did so, if known.
	Manager string `json:"manager,omitempty"`
	// Previous is the count from before it, if known.
	Previous *int32 `json:"previous,omitempty"`
	// Since is when it began, if known.
	Since *metav1.Time `json:"since,omitempty"`
	// Written holds its own annotations.
	Written map[string]string `json:"written,omitempty"`
}

// Topic is what a Question is about.
type Topic string

// The topics.
const (
	TopicAboveMax       Topic = "above-max"
	TopicOthersPause    Topic = "others-pause"
	TopicNotReady       Topic = "not-ready"
	TopicDropsToZero    Topic = "drops-to-zero"
	TopicDeletesJobs    Topic = "deletes-jobs"
	TopicDeletesVolumes Topic = "deletes-volumes"
	TopicVolumesUnknown Topic = "volumes-unknown"
	TopicSeveralHolds   Topic = "several-holds"
	TopicNeedsTriggers  Topic = "needs-triggers"
	TopicCanary         Topic = "canary"
	TopicRaises         Topic = "raises"
	TopicCutsReplicas   Topic = "cuts-replicas"
	TopicHighMinimum    Topic = "high-minimum"
	TopicGoesIdle       Topic = "goes-idle"
	TopicOwnedByGit     Topic = "owned-by-git"
	TopicStartsPods     Topic = "starts-pods"
)

// Question is a surprise that a change would bring.
type Question struct {
	Topic Topic  `json:"topic"`
	Text  string `json:"text"`
	// Size counts what would be lost. A yes does not cover more than that.
	Size int `json:"size,omitempty"`
}

// Asks returns the target's first question on one of the topics, or nil.
func (t *Target) Asks(topics ...Topic) *Question {
	if i := slices.IndexFunc(t.Questions, func(q Question) bool { return slices.Contains(topics, q.Topic) }); i >= 0 {
		return &t.Questions[i]
	}
	return nil
}

// VolumesAtRisk returns the target's question about volumes, or nil.
func (t *Target) VolumesAtRisk() *Question { return t.Asks(TopicDeletesVolumes, TopicVolumesUnknown) }

// CoveredBy reports whether a yes to some questions is a yes to this one too.
func (q Question) CoveredBy(agreed []Question) bool {
	return slices.ContainsFunc(agreed, func(yes Question) bool { return yes.Topic == q.Topic && yes.Size >= q.Size })
}
