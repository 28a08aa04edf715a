package view

import (
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/hold/window"
)

// The Home tab takes 100 blocks, of which an answer can have half. Each of its pauses takes up to three.
const (
	mostHomePauses  = 13
	mostHomeWindows = 10
	mostHomeAnswer  = 45
)

// Home shows someone their pauses, in groups that share their terms, and their windows. Both are in the order to show.
// answer is what they are told of their last click there, and may be empty.
func Home(answer Message, groups [][]outbox.Due, windows []window.Listed) slack.HomeTabViewRequest {
	var own Message
	own.add(slack.NewHeaderBlock(plain("Your pauses and limits", maxButtonLabel)))
	for _, due := range groups[:min(len(groups), mostHomePauses)] {
		shown := pausesOfDue(due)
		own.say(groupWords(due))
		own.quote("Reason: ", due[0].Record.Spec.Reason)
		row := shown.resume(slack.StyleDefault)
		if due[0].Record.Spec.Until != nil {
			row = append(row, shown.extend("Extend 1h", 60), shown.extend("Extend…", 0))
		}
		if len(due) == 1 {
			row = append(row, whyButton(due[0].Record.Spec.Object))
		}
		own.buttons(row...)
	}
	if len(groups) > mostHomePauses {
		own.aside(format("And %s more, which end later: `/keda list --paused`.", number(len(slices.Concat(groups[mostHomePauses:]...)))))
	}
	if len(groups) == 0 {
		own.say("Nothing is paused or limited in your name. To start, type `/keda help` in your team's channel.")
	}
	if len(groups)+len(windows) > 0 {
		own.buttons(button{label: "Hand over all…", action: Action{Verb: HandOver, Record: "all"}, style: slack.StylePrimary})
	}
	addComingWindows(&own, windows)
	own.aside(format("As of %s. Open this tab again to bring it up to date.", moment(time.Now())))
	if answer, _ = answer.withoutChart(); !answer.Empty() {
		own.Blocks = slices.Concat(answer.Blocks[:min(len(answer.Blocks), mostHomeAnswer)], []slack.Block{slack.NewDividerBlock()}, own.Blocks)
	}
	return BareHome(own)
}

// BareHome shows only a message, for someone whose pauses cannot be shown. The Home tab takes no chart.
func BareHome(message Message) slack.HomeTabViewRequest {
	message, _ = message.withoutChart()
	return slack.HomeTabViewRequest{Type: slack.VTHomeTab, Blocks: slack.Blocks{BlockSet: message.Blocks}}
}

func addComingWindows(m *Message, windows []window.Listed) {
	if len(windows) == 0 {
		return
	}
	m.add(slack.NewHeaderBlock(plain("Your windows", maxButtonLabel)))
	var lines []mrkdwn
	for _, schedule := range windows[:min(len(windows), mostHomeWindows)] {
		lines = append(lines, windowLine(schedule))
	}
	if len(windows) > mostHomeWindows {
		lines = append(lines, format("And %s more: `/keda schedule list`.", number(len(windows)-mostHomeWindows)))
	}
	m.sayLines(lines)
}

// groupWords says what some pauses with the same terms ask for, and until when. It does not claim that they hold.
func groupWords(due []outbox.Due) mrkdwn {
	const mostListed = 5
	spec := due[0].Record.Spec
	var lines []mrkdwn
	for _, one := range due[:min(len(due), mostListed)] {
		lines = append(lines, join(" ", dueLine(one), brief(strings.Join(one.Problems, " "))))
	}
	if len(due) > mostListed {
		lines = append(lines, format("• and %s more of the same batch", number(len(due)-mostListed)))
	}
	deadline := format("*%s*%s", untilPhrase(spec.Until), thenResumes(spec.AutoResume))
	if spec.Overdue(time.Now()) {
		deadline += " (⏰ *overdue*)"
	}
	return join("\n", format("From %s, %s", channelLink(spec.Owner.Channel), deadline), join("\n", lines...))
}
