package command

import (
	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/refusal"
)

var errUnknownButton = refusal.New("I do not know that button, so I changed nothing. Type the command instead.")

// button is one row of the table of buttons. submit serves the form that it opens, if any.
type button struct{ click, submit actionRunner }

func buttons(p parts) map[view.Verb]button {
	return map[view.Verb]button{
		view.Pause:       {click: p.pauseForm.openClicked, submit: p.pauseForm.submit},
		view.Resume:      {click: p.clicks.resume},
		view.HoldAgain:   {click: p.clicks.holdAgain},
		view.AtPeak:      {click: p.clicks.changeHold},
		view.OnlyScaleIn: {click: p.clicks.changeHold},
		view.Undo:        {click: p.clicks.undo},
		view.Page:        {click: p.clicks.page},
		view.Extend:      {click: p.amendments.extendClicked, submit: p.amendments.extendSubmitted},
		view.TakeOver:    {click: p.amendments.takeOverClicked},
		view.Adopt:       {click: p.amendments.adoptClicked},
		view.Silence:     {click: p.silences.silenceClicked, submit: p.silences.silenceSubmitted},
		view.Unsilence:   {click: p.silences.unsilenceClicked},
		view.Recheck:     {click: p.checks.recheck},
		view.RemoveHPA:   {click: p.removals.ask},
		view.Confirm:     {click: p.questions.confirm},
		view.Cancel:      {click: p.questions.cancel},
		view.Choose:      {click: p.questions.choose},
		view.GoBack:      {click: p.questions.goBack},
	}
}

// replaces reports whether the answer to a click takes the place of its message. A failure keeps its advice, which
// whoever may not remove the HPA still needs.
func replaces(click *transport.Click) bool {
	if click == nil || !click.Private {
		return false
	}
	action, _ := view.ParseAction(click.Value)
	return action.Verb != view.RemoveHPA
}
