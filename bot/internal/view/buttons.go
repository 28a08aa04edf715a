package view

import (
	"cmp"
	"fmt"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/keda"
)

// pauses are what a set of buttons acts on: those of one Operation, as far as the message shows them.
// A message that is kept up to date, and is about all of them, needs no shown.
type pauses struct {
	operation string
	shown     intent.Shown
	// warmAt labels the count to offer a resume at, if they hold a workload below the count that it had.
	warmAt string
	// end labels the button that ends them, if that is not "Resume".
	end string
}

// from adds one of the holds, and the count from before it.
func (p pauses) from(hold *api.Hold, previous *int32) pauses {
	p.end = keda.ShapeOf(keda.ScaledObject, *hold).End
	switch {
	case !hold.Below(previous):
	case p.warmAt == "":
		p.warmAt = fmt.Sprintf("previous (%d)", *previous)
	default:
		p.warmAt = "previous"
	}
	return p
}

func (p pauses) button(label string, verb Verb, style slack.Style) button {
	return button{label: label, action: Action{Verb: verb, Record: p.operation, Shown: p.shown}, style: style}
}

// resume is one button, or two if a warm way back can be offered.
func (p pauses) resume(style slack.Style) []button {
	return append([]button{p.button(cmp.Or(p.end, "Resume"), Resume, style)}, p.warmUp()...)
}

func (p pauses) warmUp() []button {
	if p.warmAt == "" {
		return nil
	}
	return []button{p.button("Resume at "+p.warmAt, WarmUp, slack.StyleDefault)}
}

func (p pauses) takeOver() button { return p.button("Take over", TakeOver, slack.StyleDefault) }

func (p pauses) holdAgain() button { return p.button("Hold again", HoldAgain, slack.StylePrimary) }

func (p pauses) extend(label string, minutes int) button {
	extend := p.button(label, Extend, slack.StyleDefault)
	extend.action.Number = minutes
	return extend
}

// addPauseButtons is the row for pauses that are in force.
func addPauseButtons(m *Message, p pauses, disturbed bool, more ...button) {
	row := append(p.resume(slack.StyleDefault), p.takeOver())
	if disturbed {
		row = append(row, p.holdAgain())
	}
	m.buttons(append(row, more...)...)
}

func confirmButton(label string, op *api.Operation) button {
	return button{label: label, action: Action{Verb: Confirm, Record: op.Name}, style: slack.StyleDanger}
}

func cancelButton(op *api.Operation) button {
	return button{label: "Cancel", action: Action{Verb: Cancel, Record: op.Name}}
}
