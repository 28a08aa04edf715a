package command

import (
	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/change/refusal"
)

var errUnknownButton = refusal.New("I do not know that button, so I changed nothing. Type the command instead.")

// button is one row of the table of buttons. submit serves the form that it opens, if any.
type button struct{ click, submit actionRunner }

// buttonFor is the table. A verb that it does not know has the zero row.
func (p parts) buttonFor(verb view.Verb) button {
	switch verb {
	case view.Pause:
		return button{click: p.pauseForm.openClicked, submit: p.pauseForm.submit}
	case view.Resume:
		return p.clicks.inTurn(p.clicks.resume)
	case view.WarmUp:
		return p.clicks.inTurn(p.clicks.warmUp)
	case view.Raise:
		return button{click: p.pauses.raise}
	case view.HoldAgain:
		return p.clicks.inTurn(p.clicks.holdAgain)
	case view.AtPeak, view.OnlyScaleIn:
		return p.clicks.inTurn(p.clicks.changeHold)
	case view.Undo:
		return p.clicks.inTurn(p.clicks.undo)
	case view.Page:
		return button{click: p.clicks.page}
	case view.Extend:
		return button{click: p.amendments.extendClicked, submit: p.amendments.extendSubmitted}
	case view.TakeOver:
		return button{click: p.amendments.takeOverClicked}
	case view.HandOver:
		return button{click: p.handOvers.ask, submit: p.handOvers.offer}
	case view.Accept:
		return button{click: p.handOvers.accept}
	case view.Adopt:
		return button{click: p.amendments.adoptClicked}
	case view.Silence:
		return button{click: p.silences.silenceClicked, submit: p.silences.silenceSubmitted}
	case view.Unsilence:
		return button{click: p.silences.unsilenceClicked}
	case view.Unskip:
		return button{click: p.windows.unskipClicked}
	case view.Recheck:
		return button{click: p.checks.recheck}
	case view.RemoveHPA:
		return button{click: p.removals.ask}
	case view.Explain:
		return button{click: p.reads.whyClicked}
	case view.Confirm:
		return button{click: p.questions.confirm}
	case view.Cancel:
		return button{click: p.questions.cancel}
	case view.Choose:
		return button{click: p.questions.choose}
	case view.EndOne:
		return button{click: p.questions.endOne}
	}
	return button{}
}

// replaces reports whether the answer to a click takes the place of its message. A failure keeps its advice, which
// whoever may not remove the HPA still needs, and a status stays beside its explanation.
func replaces(click *transport.Click) bool {
	if click == nil || !click.Private {
		return false
	}
	action, _ := view.ParseAction(click.Value)
	return action.Verb != view.RemoveHPA && action.Verb != view.Explain && action.Verb != view.Raise
}
