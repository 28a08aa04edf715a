package view

import (
	"slices"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/hold/window"
)

// FieldPerson is the block ID of the field that picks someone.
const FieldPerson = "person"

// maxButtonValue is Block Kit's limit.
const maxButtonValue = 2000

// HandOverForm asks whom to offer someone's pauses to.
func HandOverForm(metadata string) slack.ModalViewRequest {
	person := slack.NewOptionsSelectBlockElement(slack.OptTypeUser, plain("The next person on call", maxOption), FieldPerson)
	return form("Hand over", "Offer", metadata,
		"I offer them all your pauses, limits and windows in a direct message. Each stays yours until they accept it.",
		slack.NewInputBlock(FieldPerson, plain("To", maxButtonLabel), nil, person))
}

// offered is one line of an offer, and the take-over that accepts it.
type offered struct {
	action Action
	words  Message
}

// Offers ask someone to take over groups of holds, and windows, that have one owner. It is one message, unless a button
// could not name them all.
func Offers(groups [][]outbox.Due, windows []window.Listed) (offers []Message) {
	const mostLines = 20
	var owner string
	var lines []offered
	for _, due := range groups {
		line := offered{action: pausesOfDue(due).takeOver().action}
		line.words.say(groupWords(due))
		line.words.quote("Reason: ", due[0].Record.Spec.Reason)
		lines, owner = append(lines, line), due[0].Record.Spec.Owner.User
	}
	for _, schedule := range windows {
		owner = schedule.Spec.By.User
		line := offered{action: Action{Verb: TakeOver, Record: schedule.Name, Shown: intent.Shown{Terms: owner}}}
		line.words.say(windowLine(schedule))
		lines = append(lines, line)
	}
	for len(lines) > 0 {
		accept := Action{Verb: Accept}
		var body Message
		for _, line := range lines[:min(len(lines), mostLines)] {
			more, longer := accept, body.Then(line.words)
			more.Each = append(more.Each, line.action)
			if len(accept.Each) > 0 && (len(more.Value()) > maxButtonValue || longer.length() > maxRowText) {
				break
			}
			accept, body = more, longer
		}
		offer := headed(format("🤝 %s asks you to *take over* what follows. If you accept, you get its reminders.", mention(owner))).Then(body)
		offer.buttons(button{label: "Accept", action: accept, style: slack.StylePrimary})
		offers, lines = append(offers, offer), lines[len(accept.Each):]
	}
	return offers
}

// Offered tells an owner that an offer has gone out.
func Offered(to string, holds, windows int) Message {
	var what []mrkdwn
	if holds > 0 {
		what = append(what, plural(holds, "hold"))
	}
	if windows > 0 {
		what = append(what, plural(windows, "window"))
	}
	return headed(format("🤝 I have offered %s your %s. Each *stays yours* until they accept it.", mention(to), join(" and ", what...)))
}

// Accepted answers a click on Accept. left says, for each group that was not taken over, why not.
func Accepted(taken, groups int, left []Message) Message {
	var message Message
	switch taken {
	case groups:
		return headed("✅ You have *taken over* everything in that offer that is not over yet. My Home tab lists what is yours.")
	case 0:
		message = headed("✋ You have taken over *nothing* in that offer.")
	default:
		message = headed("⚠️ You have taken over *only part* of that offer. My Home tab lists what is yours. As for the rest:")
	}
	var said []string
	for _, why := range left {
		if !slices.Contains(said, why.Text) {
			said, message = append(said, why.Text), message.Then(why)
		}
	}
	return message
}
