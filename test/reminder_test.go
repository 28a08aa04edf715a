package test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

func TestAReminderSurvivesACrash(t *testing.T) {
	w := running(t)
	w.change("freeze checkout for 6s", "holding at 7")
	w.bot.Kill()
	time.Sleep(time.Until(w.pauses()[0].Spec.Until.Time))

	w.start()
	reminder := w.posted("time is up", "still frozen")
	w.eventually("the reminder to be noted", func() bool { return w.pauses()[0].Status.Reminders == 1 })

	// Nor does a restart send it again, and its button outlives the process that posted it.
	w.bot.Kill()
	w.start()
	w.click(oncall, reminder, "Resume")
	w.posted("is resumed")
}

func TestWithoutTheBotInTheChannel(t *testing.T) {
	w := running(t)
	w.editChannel(w.ops, func(channel *fakeslack.Channel) { channel.HasBot = false })
	direct := fakeslack.DirectChannel(oncall)

	assert.Equal(t, w.ops, w.change("freeze checkout for 3s", "I am not in this channel", "direct message").Channel)
	assert.Equal(t, direct, w.posted("holding at 7").Channel)
	reminder := w.posted("time is up")
	assert.Equal(t, direct, reminder.Channel)

	// The button has the channel's rights only for a member of it.
	w.editChannel(w.ops, func(channel *fakeslack.Channel) { channel.Members = []string{guest, lead} })
	w.click(oncall, reminder, "Resume")
	w.replied("You need the verb `resume`", "no longer in the channel", "kind: User")
	w.editChannel(w.ops, func(channel *fakeslack.Channel) {
		channel.Members, channel.Private = []string{guest, lead, oncall}, true
	})
	w.click(oncall, reminder, "Resume")
	w.replied("You need the verb `resume`", "cannot see who is in the channel")

	w.editChannel(w.ops, func(channel *fakeslack.Channel) { channel.Private = false })
	w.click(oncall, reminder, "Resume")
	assert.Equal(t, direct, w.posted("is resumed").Channel)
}

func TestUntilIsInTheCallersTimeZone(t *testing.T) {
	w := running(t)
	w.change("freeze checkout until tomorrow 18:00", "holding at 7")
	assert.Equal(t, "12:30", w.pauses()[0].Spec.Until.UTC().Format("15:04"), "18:00 in Kolkata")
}

func TestExtendAndTakeOver(t *testing.T) {
	w := running(t)
	change := w.change("freeze checkout for 2s --notify @lead @s0sre", "holding at 7", "Reminders also go to")
	reminder := w.posted("time is up")
	assert.ElementsMatch(t, []string{oncall, lead, sre}, reminder.Notified)
	left := func() time.Duration { return time.Until(w.pauses()[0].Spec.Until.Time) }

	w.click(oncall, reminder, "Extend 1h")
	w.posted("extended the pause")
	assert.Empty(t, w.becomes(reminder, "Answered").Buttons())
	assert.InDelta(t, 60, left().Minutes(), 2)
	w.click(lead, reminder, "Extend 30m")
	w.replied("already runs for that long")

	w.click(oncall, reminder, "Extend…")
	assert.Contains(t, w.submit(oncall, map[string]string{"for": "soon"})["for"], "not a duration")
	assert.Empty(t, w.submit(oncall, map[string]string{"for": "3h"}))
	w.posted("extended the pause")
	w.change("extend checkout by 1h because it is slow", "extended the pause", "it is slow")
	assert.InDelta(t, 240, left().Minutes(), 2)

	w.click(lead, change, "Take over")
	w.posted("<@" + lead + "> took over")
	w.becomes(change, "now with <@"+lead+">")
	assert.Equal(t, lead, w.pauses()[0].Spec.Owner.User)
	assert.Contains(t, w.scaler(keda.ScaledObject, "checkout").Annotations[api.AnnotationPausedBy], lead)
	w.askAs(oncall, w.viewers, "extend checkout by 1h", "You need the verb `freeze`")
}

func TestOldButtonsLeaveANewerPauseAlone(t *testing.T) {
	w := running(t)
	w.change("freeze checkout for 2s", "holding at 7")
	reminder := w.posted("time is up")
	w.change("pause checkout at 3 for 1h", "holding at 3")
	before := w.pauses()
	for _, button := range reminder.Buttons() {
		w.click(lead, reminder, button.Text.Text)
		if button.Text.Text == "Why?" {
			w.replied("Held at 3")
		} else {
			w.replied("already over")
		}
	}
	assert.Equal(t, before, w.pauses())
	assert.Equal(t, "paused-replicas=3", w.holds("checkout"))
}

func TestMaxDurationBoundsExtensions(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout())
	w.options.Config = "channels: {" + w.ops + ": {maxDuration: 2h}}"
	w.start()
	w.ask("freeze checkout for ever", "at most `2h`")
	w.change("freeze checkout for 1h", "holding at 7")
	w.ask("extend checkout by 90m", "at most `2h` in all")
	w.ask("extend checkout for ever", "at most `2h` in all")
	w.change("extend checkout by 50m", "extended")
}

func TestUnansweredRemindersEscalate(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout())
	w.options.Config = "reminders: {repeat: 4s, escalateAfter: 1}\nalerts: {routes: [{channel: " + w.nobody + "}]}"
	w.start()
	w.change("freeze checkout for 2s", "holding at 7")
	first, second := w.posted("time is up"), w.posted("time is up")
	escalation := w.posted("Escalated", "1 earlier reminder")
	assert.Equal(t, []string{w.ops, w.ops, w.nobody}, []string{first.Channel, second.Channel, escalation.Channel})

	// The route has no rights of its own.
	w.eventually("the escalation to be noted", func() bool { return len(w.pauses()[0].Status.EscalatedTo) == 1 })
	w.click(lead, escalation, "Extend 4h")
	assert.Equal(t, w.ops, w.posted("extended").Channel)
	for _, answered := range []message{first, second, escalation} {
		w.becomes(answered, "Answered")
	}
}

func TestAReminderIsRerouted(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout())
	w.options.Config = "alerts: {routes: [{channel: " + w.viewers + "}]}"
	w.start()
	w.change("freeze checkout for 1h", "holding at 7")
	w.editChannel(w.ops, func(channel *fakeslack.Channel) { channel.Archived = true })
	w.slack.Inject("chat.postMessage", 1, fakeslack.Fault{})
	w.slack.Inject("chat.postMessage", 1, fakeslack.Fault{Code: "user_disabled"})
	w.dueAt(time.Now())
	assert.Equal(t, w.viewers, w.posted("time is up", "I can reach neither").Channel)
}

func TestAReminderForAnObjectThatAdmissionHasLocked(t *testing.T) {
	w := running(t)
	w.change("freeze checkout for 1h", "holding at 7")
	w.fight("checkout")
	w.dueAt(time.Now())
	reminder := w.posted("time is up", "checkout-cpu is not KEDA's")
	w.click(oncall, reminder, "Extend 1h")
	w.posted("extended")
	assert.InDelta(t, 60, time.Until(w.pauses()[0].Spec.Until.Time).Minutes(), 2)
}
