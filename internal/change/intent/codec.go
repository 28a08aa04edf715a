package intent

import (
	"cmp"
	"slices"

	"github.com/kedabot/kedabot/internal/api"
)

// This file alone reads and writes the flags in which an Operation stores what kind of request it is. The linter holds that.
// They are all still written, so that a release which knows only the flags can be rolled back to.

// Spec is the stored form.
func (i Intent) Spec() api.OperationSpec {
	spec := api.OperationSpec{
		Intent: string(i.Kind), Action: i.Kind.Rules().action, By: i.By, Terms: i.Terms,
		Adopts: i.Kind == Adopt || i.Kind == Follow, Automatic: i.Kind == Expire, Bulk: i.Batch,
		Skipped: i.Skipped, Unreached: i.Unreached, Edit: i.Edit,
	}
	switch {
	case len(i.Of) == 0:
	case i.Kind == HoldAgain:
		spec.Renews = i.Of[0]
	default:
		spec.Undoes, spec.AlsoUndoes = i.Of[0], append([]string(nil), i.Of[1:]...)
	}
	if i.Edit == nil {
		spec.Targets = i.Targets
		return spec
	}
	// The targets of an Edit have no results, so they are stored inside it.
	edit := *i.Edit
	edit.Objects, edit.Amendments = nil, nil
	for _, target := range i.Targets {
		edit.Objects = append(edit.Objects, target.Object)
		edit.Amendments = append(edit.Amendments, api.Amendment{Object: target.Object, Pause: *target.Ends, Terms: *target.Terms})
	}
	spec.Edit = &edit
	return spec
}

// Of reads what an Operation asks for. The result shares its slices with op.
func Of(op *api.Operation) Intent {
	spec := &op.Spec
	request := Intent{
		Kind: cmp.Or(Kind(spec.Intent), kindByFlags(spec)), By: spec.By, Terms: spec.Terms, Batch: spec.Bulk,
		Targets: spec.Targets, Skipped: slices.Clip(spec.Skipped), Unreached: spec.Unreached, Edit: spec.Edit,
	}
	if first := cmp.Or(spec.Renews, spec.Undoes); first != "" {
		request.Of = append([]string{first}, spec.AlsoUndoes...)
	}
	if spec.Edit != nil {
		for i := range spec.Edit.Amendments {
			amendment := &spec.Edit.Amendments[i]
			request.Targets = append(request.Targets, Amending(amendment.Object, amendment.Pause, amendment.Terms))
		}
	}
	return request
}

// kindByFlags reads a record that does not name its kind.
func kindByFlags(spec *api.OperationSpec) Kind {
	switch spec.Action {
	case api.ActionPause:
		return pauseByFlags(spec)
	case api.ActionResume:
		return resumeByFlags(spec)
	case api.ActionExtend:
		return Extend
	case api.ActionTakeOver:
		return TakeOver
	case api.ActionSilence:
		return Silence
	case api.ActionUnsilence:
		return Unsilence
	case api.ActionSchedule:
		return AddWindow // such a record has ended, and only its summary is still read
	case api.ActionTolerance:
		return SetTolerance
	case api.ActionRemoveHPA:
		return RemoveHPA
	case api.ActionPost, api.ActionNote:
	}
	return ""
}

func pauseByFlags(spec *api.OperationSpec) Kind {
	switch {
	case spec.Adopts:
		return Adopt
	case spec.Renews != "":
		return HoldAgain
	case spec.Undoes != "":
		return ChangeHold
	case spec.Window != "":
		return OpenWindow
	case len(spec.Targets) > 0 && spec.Targets[0].Terms != nil:
		return UndoResume
	}
	return Pause
}

func resumeByFlags(spec *api.OperationSpec) Kind {
	switch {
	case spec.Automatic:
		return Expire
	case spec.Undoes == "":
		return Resume
	case len(spec.AlsoUndoes) > 0, slices.ContainsFunc(spec.Targets, func(target api.Target) bool { return target.Hold != nil }):
		return Undo
	}
	return Lift // an undo with nothing to put back does the same
}

// Amending is the target that gives a pause new terms.
func Amending(object api.ObjectRef, pause api.FoundPause, terms api.Terms) api.Target {
	return api.Target{Object: object, Hold: &pause.Hold, Ends: &pause, Terms: &terms}
}

// MakesPause reports whether a target starts a hold that is kedabot's to follow.
func MakesPause(target *api.Target) bool { return target.Hold != nil && !target.HandsBack }

// WindowOf names the window that an Operation starts or ends. It is empty for a person's request.
func WindowOf(op *api.Operation) string { return op.Spec.Window }
