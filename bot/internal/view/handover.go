package view

import (
	"slices"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/change/outbox"
)

// FieldPerson is the block ID of the field that picks someone.
const FieldPerson = "person"

// maxButtonValue is Block Kit's limit.
const maxButtonValue = 2000

// HandOverForm asks whom to offer someone's pauses to.
func HandOverForm(metadata string) slack.ModalViewRequest {
	person := slack.NewOptionsSelectBlockElement(slack.OptTypeUser, plain("The next person on call", maxOption), FieldPerson)
	return form("Hand over", "Offer", metadata,
		"I offer them all your pauses and limits in a direct message. Each stays yours until they accept it. Your windows stay yours.",
		slack.NewInputBlock(FieldPerson, plain("To", maxButtonLabel), nil, person))
}

// Offers ask someone to take over groups of pauses that have one owner. It is one message, unless a button could not name them all.
func Offers(groups [][]outbox.Due) (offers []Message) {
	const mostGroups = 20
	for len(groups) > 0 {
		accept, count := Action{Verb: Accept}, 0
		var body Message
		for _, due := range groups[:min(len(groups), mostGroups)] {
			more, longer := accept, body
			more.Each = append(more.Each, pausesOfDue(due).takeOver().action)
			longer.say(groupWords(due))
			longer.quote("Reason: ", due[0].Record.Spec.Reason)
			if count > 0 && (len(more.Value()) > maxButtonValue || longer.length() > maxRowText) {
				break
			}
			accept, body, count = more, longer, count+len(due)
		}
		offer := headed(format("🤝 %s asks you to *take over* the pauses and limits of %s. If you accept, you get their reminders.",
			mention(groups[0][0].Record.Spec.Owner.User), plural(count, "autoscaler"))).Then(body)
		offer.buttons(button{label: "Accept", action: accept, style: slack.StylePrimary})
		offers, groups = append(offers, offer), groups[len(accept.Each):]
	}
	return offers
}

// Offered tells an owner that an offer has gone out.
func Offered(to string, count int) Message {
	return headed(format("🤝 I have offered %s your pauses and limits of %s. Each *stays yours* until they accept it.",
		mention(to), plural(count, "autoscaler")))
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
