package intent

import (
	"errors"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

// Rules are all that differs between kinds of request, apart from their words.
type Rules struct {
	action api.Action
	// Needs lists the verbs that it takes on one target. It is asked again once the target has been planned.
	Needs func(Intent, api.Target) []Need
	// Limits says which of a channel's limits bind it.
	Limits Limits
	// ForAlerts is true if it is allowed where the bot is installed for alerts only.
	ForAlerts bool
	// Unattended is true if nobody is there to be asked or answered.
	Unattended bool
	// Previewed is true if a batch of it names objects that nobody has seen listed. Such a batch is shown before it
	// starts, and leaves other people's pauses alone.
	Previewed bool
	// Continues is true if the hold that it starts carries on one that it ends, and so takes its place in the set.
	Continues bool
	// Ends picks, from an object's set, the holds that the request ends. Its error says why the set rules the request out.
	Ends func(Intent, api.Target, []api.FoundPause) ([]api.FoundPause, error)
}

// Need is a verb, and the reason for it if the caller did not type it.
type Need struct {
	Verb authz.Verb
	Why  string
}

// Limits are those of a channel's config.
type Limits int

// The ways in which they bind a request.
const (
	// NoLimits is for a request that starts no pause, or carries on one that has met them.
	NoLimits Limits = iota
	// NewPause needs a reason if the channel does, and a length within its maximum.
	NewPause
	// NewDeadline must keep the whole pause within the maximum.
	NewDeadline
)

// Why an object's set rules a request out.
var (
	ErrNotPaused = errors.New("it is not paused or limited")
	ErrEnded     = errors.New("that pause is over")
	ErrChanged   = errors.New("its pause has been changed outside kedabot")
)

// Rules is the table.
func (k Kind) Rules() Rules {
	const pause, resume = api.ActionPause, api.ActionResume
	switch k {
	case Pause:
		return Rules{action: pause, Needs: toHold, Limits: NewPause, Previewed: true, Ends: authorsOwn}
	case Resume:
		return Rules{action: resume, Needs: toHold, Previewed: true, Ends: toResume}
	case Adopt:
		return Rules{action: pause, Needs: toHold, Limits: NewPause, Continues: true, Ends: withNoOwner}
	case Follow:
		return Rules{action: pause, Needs: toHold, Unattended: true, Ends: withNoOwner}
	case Lift:
		return Rules{action: resume, Needs: toHold, Ends: named}
	case HoldAgain:
		return Rules{action: pause, Needs: toHoldAgain, Continues: true, Ends: namedIfAny}
	case ChangeHold:
		return Rules{action: pause, Needs: toHold, Continues: true, Ends: named}
	case Undo:
		return Rules{action: resume, Needs: toHold, Continues: true, Ends: namedAndUntouched}
	case UndoResume:
		return Rules{action: pause, Needs: toHold, Previewed: true, Ends: none}
	case Expire:
		return Rules{action: resume, Needs: toHold, Unattended: true, Ends: namedAndUntouched}
	case OpenWindow:
		return Rules{action: pause, Needs: toKeepWindow, Limits: NewPause, Unattended: true, Ends: sameWindow}
	case Extend:
		return Rules{action: api.ActionExtend, Needs: toAmend, Limits: NewDeadline}
	case TakeOver:
		return Rules{action: api.ActionTakeOver, Needs: toAmend, Limits: NewDeadline}
	case Silence:
		return Rules{action: api.ActionSilence, Needs: only(authz.Silence), ForAlerts: true}
	case Unsilence:
		return Rules{action: api.ActionUnsilence, Needs: only(authz.Silence), ForAlerts: true}
	case AddWindow:
		return Rules{action: api.ActionSchedule, Needs: toKeepWindow, Limits: NewPause}
	case UnskipWindow:
		return Rules{action: api.ActionSchedule, Needs: only(authz.Schedule)}
	case TakeWindow:
		return Rules{action: api.ActionSchedule, Needs: toKeepWindow}
	case SkipWindow, RemoveWindow:
		return Rules{action: api.ActionSchedule, Needs: only(authz.Schedule), ForAlerts: true}
	case SetTolerance:
		return Rules{action: api.ActionTolerance, Needs: only(authz.Patch)}
	case RemoveHPA:
		return Rules{action: api.ActionRemoveHPA, Needs: only(authz.Delete)}
	}
	return Rules{} // a later release's, which Known tells
}

// Known is false for a record that is no request, and for a kind that a later release has stored.
func (k Kind) Known() bool { return k.Rules().action != "" }

// VerbFor is the right that it takes to put an object under a hold, or to end one if the hold is nil.
func VerbFor(kind string, hold *api.Hold) authz.Verb {
	switch {
	case hold == nil:
		return authz.Resume
	case kind == keda.ScaledJob && hold.NeedsCount(): // it will be refused, but not for want of a right
		return authz.Pause
	}
	return authz.Verb(keda.ShapeOf(kind, *hold).Verb)
}

func only(verb authz.Verb) func(Intent, api.Target) []Need {
	return func(Intent, api.Target) []Need { return []Need{{Verb: verb}} }
}

func toHold(request Intent, target api.Target) []Need {
	needs := []Need{{Verb: VerbFor(target.Object.Kind, target.Hold)}}
	if target.Hold == nil {
		return needs
	}
	if target.Hold.WarmUp {
		return []Need{{Verb: authz.Resume}, {authz.Pause, "A resume at a count first holds it at that count."}}
	}
	if takesOver(target) && target.Replicas != nil && ptr.Equal(target.Hold.Replicas, target.Replicas) {
		needs[0].Verb = authz.Freeze // on an older KEDA, that is how a freeze replaces a pause
	}
	if target.Object.Kind == keda.ScaledJob && needs[0].Verb == authz.Pause {
		needs[0].Why = "Holding a ScaledJob stops its work, so `freeze` is not enough."
	}
	if request.Terms.AutoResume != "" {
		needs = append(needs, Need{authz.Resume, "`--auto-resume` resumes it in your name."})
	}
	return append(needs, toTakeOver(target)...)
}

// takesOver reports whether a new hold ends or overrides another.
func takesOver(target api.Target) bool { return target.Ends != nil || len(target.Overrides()) > 0 }

func toTakeOver(target api.Target) []Need {
	if !takesOver(target) {
		return nil
	}
	return []Need{{authz.Resume, "It is paused or limited already, and this would end that, or override it."}}
}

func toHoldAgain(_ Intent, target api.Target) []Need {
	need := Need{authz.Pause, "Holding it again can change its count, so `freeze` is not enough."}
	if target.Hold.Limits() {
		need = Need{Verb: authz.Limit}
	}
	return append([]Need{need}, toTakeOver(target)...)
}

func toKeepWindow(_ Intent, target api.Target) []Need {
	return []Need{
		{Verb: authz.Schedule},
		{VerbFor(target.Object.Kind, target.Hold), "A window holds it in your name."},
		{authz.Resume, "A window resumes it in your name."},
	}
}

func toAmend(_ Intent, target api.Target) []Need {
	needs := []Need{{VerbFor(target.Object.Kind, target.Hold), "Changing a " + target.Hold.Noun() + " takes the same right as starting it."}}
	switch before, after := target.Ends.Terms, target.Terms; {
	case after.AutoResume == "":
	case after.Owner != before.Owner:
		needs = append(needs, Need{authz.Resume, "It ends by itself, and would then be resumed in your name."})
	case after.Until.Before(before.Until):
		needs = append(needs, Need{authz.Resume, "That would resume it sooner."})
	}
	return needs
}
