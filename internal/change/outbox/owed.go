package outbox

import (
	"slices"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
)

// Owes reports whether op has a message to post or to edit.
func Owes(op *api.Operation) bool {
	return len(owed(op)) > 0 || slices.ContainsFunc(op.Status.Messages, func(m api.Message) bool { return m.Shows != shouldShow(op, m) })
}

// pendingNotices collects one notice for each purpose and person, with all the targets that it is about.
type pendingNotices struct {
	op      *api.Operation
	notices []Notice
}

func (d *pendingNotices) add(purpose api.Purpose, to api.Person, targets ...int) {
	i := slices.IndexFunc(d.notices, func(n Notice) bool { return n.Purpose == purpose && n.To.User == to.User })
	if i < 0 {
		d.notices = append(d.notices, Notice{Purpose: purpose, To: to, Operation: d.op, Targets: slices.Clone(targets)})
	} else {
		d.notices[i].Targets = slices.Compact(append(d.notices[i].Targets, targets...))
	}
}

// once is add for what a person hears at most once about an Operation.
func (d *pendingNotices) once(purpose api.Purpose, to api.Person, targets ...int) {
	if !slices.ContainsFunc(d.op.Status.Messages, func(m api.Message) bool { return m.Purpose == purpose && m.To == to.User }) {
		d.add(purpose, to, targets...)
	}
}

// overruled tells someone whose pause or silence the change has touched. In their own channel, its message has mentioned them.
func (d *pendingNotices) overruled(owner api.Person, change *api.Message, targets ...int) {
	if owner.User != "" && owner.User != d.op.Spec.By.User && owner.Channel != change.Channel {
		d.once(api.PurposeOverruled, owner, targets...)
	}
}

// owed lists what op has yet to tell.
func owed(op *api.Operation) []Notice {
	all, request := &pendingNotices{op: op}, intent.Of(op)
	switch {
	case !request.Kind.Known():
	case op.Spec.Edit != nil:
		all.ofEdit()
	default:
		allClear := !op.Has(api.StagePending, api.StageRequested, api.StageDraining, api.StageStarting)
		for i := range op.Status.Results {
			all.ofTarget(request, i, allClear)
		}
	}
	return all.notices
}

// ofTarget takes allClear, which is true if no target of the batch has yet to show that its Pods have gone or come.
func (d *pendingNotices) ofTarget(request intent.Intent, i int, allClear bool) {
	op, author := d.op, d.op.Spec.By
	target, result, change := &op.Spec.Targets[i], &op.Status.Results[i], op.Status.Message(api.PurposeChange)
	if author.Channel == "" { // it was asked for outside the bot, so only someone who has taken it over is told anything
		d.ofOwner(i)
		return
	}
	if result.Written() {
		if change == nil {
			d.once(api.PurposeChange, author, i)
			return
		}
		for _, owner := range Overruled(target) {
			d.overruled(owner, change, i)
		}
	}
	switch op.Stage(i) {
	case api.StageFailed, api.StageUnknown:
		switch {
		case request.Kind.Rules().Unattended: // its reminder or its window says why
		case request.Batch:
			d.once(api.PurposeChange, author, i)
		default:
			d.once(api.PurposeFailure, author, i)
		}
	case api.StageStalled:
		d.once(api.PurposeStalled, author, i)
	case api.StageHolding, api.StageResumed:
		if allClear && journal.AwaitsAllClear(op, i) {
			d.once(api.PurposeDrained, author, i)
		}
		if pods := result.Pods; allClear && pods != nil && pods.Awaited && pods.Unknown == "" && !request.Kind.Rules().Unattended &&
			!target.Hold.WarmsUp() { // the message about its hand-back mentions the author
			d.once(api.PurposeReady, author, i)
		}
	case api.StagePending, api.StageRequested, api.StageDraining, api.StageStarting, api.StageDrifted, api.StageOverridden, api.StageEnded:
	}
	d.ofOwner(i)
}

// ofOwner is for what has happened to a pause since it was made.
func (d *pendingNotices) ofOwner(i int) {
	op, result := d.op, &d.op.Status.Results[i]
	if !op.Terms(i).Owned() {
		return
	}
	if op.Stage(i) == api.StageDrifted && !result.Drift.Told {
		d.add(api.PurposeDrift, op.Terms(i).Owner, i)
	}
	if op.Stage(i) == api.StageEnded && intent.MakesPause(&op.Spec.Targets[i]) && result.Ending.By == nil && !result.Ending.Told {
		d.add(api.PurposeLost, op.Terms(i).Owner, i)
	}
	if result.Overload != nil && !result.Overload.Told && op.Stage(i).InForce() {
		d.add(api.PurposeOverload, op.Terms(i).Owner, i)
	}
}

// Overruled lists the owners of the holds that a change ends or overrides.
func Overruled(target *api.Target) (owners []api.Person) {
	for _, found := range slices.Concat(target.Ended(), target.Overrides()) {
		if found.Owned() {
			owners = append(owners, found.Owner)
		}
	}
	return owners
}

// ofEdit waits until every part has an outcome, since the announcement is never edited. An Edit with no parts listed
// was announced by the release that made it.
func (d *pendingNotices) ofEdit() {
	status, edit := &d.op.Status, d.op.Spec.Edit
	if status.EditsIn(api.EditPending) > 0 {
		return
	}
	made := status.EditsIn(api.EditMade)
	if made < len(status.Edits) {
		d.once(api.PurposeFailure, d.op.Spec.By)
	}
	if made == 0 || edit.Quiet {
		return
	}
	change := status.Message(api.PurposeChange)
	if change == nil {
		d.once(api.PurposeChange, d.op.Spec.By)
		return
	}
	for i, amendment := range edit.Amendments {
		if status.Edits[i] == api.EditMade {
			d.overruled(amendment.Pause.Owner, change)
		}
	}
	if edit.Schedule != nil && intent.Of(d.op).Kind != intent.TakeWindow { // its author has asked for a take-over
		d.overruled(edit.Schedule.Spec.By, change)
	}
	for _, silence := range edit.EndedSilences {
		d.overruled(silence.By, change)
	}
}

// answered is what a message shows once there is nothing left to do about it.
const answered = "answered"

// shouldShow sums up the facts that a message should show now. Most messages have none that can change.
func shouldShow(op *api.Operation, message api.Message) string {
	switch message.Purpose {
	case api.PurposeChange:
		return Digest(op)
	case api.PurposeDrift:
		if !op.Has(api.StageDrifted) {
			return answered
		}
	case api.PurposeReminder, api.PurposeWarning, api.PurposeEscalation:
		for i := range op.Status.Results {
			if stage := op.Stage(i); (stage.InForce() || stage == api.StagePending) && op.Terms(i).Key() == message.Shows {
				return message.Shows
			}
		}
		return answered
	case api.PurposeFailure, api.PurposeStalled, api.PurposeDrained, api.PurposeOverruled, api.PurposeLost,
		api.PurposeReady, api.PurposeOverload, api.PurposeHealth, api.PurposeManifest, api.PurposeOutage:
	}
	return message.Shows
}

// Digest sums up what the message about a change shows.
func Digest(op *api.Operation) string {
	results := op.Status.DeepCopy().Results
	for i := range results {
		result := &results[i]
		result.ChangedAt, result.Overload = nil, nil
		if result.Ending != nil {
			result.Ending.Told = false
		}
		if result.Drift != nil {
			result.Drift.Told = false
		}
	}
	return DigestOf(results)
}
