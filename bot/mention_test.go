package bot

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// thread starts one in the channel ops, and returns its TS.
func (r *rig) thread() string {
	const ts = "900000000.000100"
	r.slack.Restore(message{Content: fakeslack.Content{Text: "It is down."}, Channel: ops, TS: ts, From: lead})
	return ts
}

func (r *rig) mention(user, thread, text string) fakeslack.Request {
	r.Helper()
	request, err := r.slack.NewMention(user, ops, thread, text)
	require.NoError(r, err)
	return request
}

func (r *rig) say(user, thread, text string) {
	r.Helper()
	r.deliver(r.mention(user, thread, text))
	time.Sleep(aWhile)
}

func TestAMentionIsAnsweredInItsThread(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		thread := r.thread()
		r.say(oncall, thread, "@keda pause cart at 0 for 1m because migration --notify @lead")
		r.assertHolds("cart", "at 0")
		change := r.saw("holding at 0", "<@"+lead+">")
		assert.Equal(r, thread, change.Thread)

		r.say(lead, thread, "@keda: status cart")
		status := r.saw("Held at 0")
		assert.Equal(r, []string{thread, lead}, []string{status.Thread, status.OnlyFor})
		r.say(lead, thread, "@keda freeze")
		r.say(lead, thread, "@keda status crat --bogus")
		r.saw("See `@keda help status`")

		time.Sleep(time.Minute)
		assert.Empty(r, r.saw("time is up").Thread, "a reminder reaches the channel")
		r.say(oncall, thread, "@keda extend cart by 1h")
		assert.Equal(r, thread, r.saw("extended").Thread)
		r.click(oncall, change, "Resume")
		assert.Equal(r, thread, r.saw("is resumed").Thread)

		r.say(oncall, "", "@keda freeze cart")
		assert.Empty(r, r.saw("is holding at", "for 4h").Thread)
	})
}

func TestQuestionsAndFormsStayInTheirThread(t *testing.T) {
	play(t, "", two(), func(r *rig) {
		thread := r.thread()
		r.say(oncall, thread, "@keda pause cart at 30")
		question := r.saw("Please confirm")
		question.Thread = "" // Slack may leave it out of a click on a private message
		r.click(oncall, question, "Pause anyway")
		assert.Equal(r, thread, r.saw("holding at 30").Thread)

		r.say(oncall, thread, "@keda pause")
		r.click(oncall, r.saw("fill in the form"), "Open the form")
		r.submit(oncall, map[string]string{"target": r.suggested(oncall, "db")})
		assert.Equal(r, thread, r.saw("shop/db", "holding at 5").Thread)
	})
}

func (r *rig) suggested(user, typed string) string {
	r.Helper()
	options, err := r.slack.Suggest(r.Context(), r.slack.Forms()[user], "target", typed)
	require.NoError(r, err)
	require.Len(r, options, 1)
	return options[0].Value
}

func TestMentionsThatChangeNothing(t *testing.T) {
	t.Parallel()
	const command = "@keda freeze cart"
	for name, test := range map[string]struct {
		text   string
		alter  func(*rig, *fakeslack.EventPayload)
		answer string
	}{
		"an edit":       {command, func(_ *rig, e *fakeslack.EventPayload) { e.Event.Edited = &fakeslack.Edit{User: oncall} }, ""},
		"a bot":         {command, func(_ *rig, e *fakeslack.EventPayload) { e.Event.BotID = "B0OTHER" }, ""},
		"a late retry":  {command, func(_ *rig, e *fakeslack.EventPayload) { e.Retry = 2 }, "a minute or more"},
		"an hour old":   {command, func(*rig, *fakeslack.EventPayload) { time.Sleep(time.Hour) }, "a minute or more"},
		"talk about it": {"should we ask @keda to freeze cart?", func(*rig, *fakeslack.EventPayload) {}, "like `@keda help`"},
		"to a person":   {"@lead freeze cart with @keda", func(*rig, *fakeslack.EventPayload) {}, "start your message"},
		"a guest": {command, func(r *rig, _ *fakeslack.EventPayload) {
			r.slack.Edit(func(w *fakeslack.Workspace) { w.Users[0].Guest = true })
		}, "you are a guest"},
		"an outsider": {command, func(r *rig, _ *fakeslack.EventPayload) {
			r.slack.Edit(func(w *fakeslack.Workspace) { w.Users[0].Team = "T0OTHER" })
		}, "another organisation"},
		"no right": {command, func(r *rig, _ *fakeslack.EventPayload) { r.deny(ops, "freeze", "pause", "patch") }, "Not allowed here"},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, "", one(), func(r *rig) {
				request := r.mention(oncall, r.thread(), test.text)
				test.alter(r, request.Event)
				r.deliver(request)
				time.Sleep(aWhile)
				r.assertHolds("cart", "free")
				if answers := r.slack.Messages()[2:]; test.answer == "" {
					assert.Empty(r, answers)
				} else if assert.Len(r, answers, 1) {
					assert.Equal(r, oncall, r.saw(test.answer).OnlyFor)
				}
			})
		})
	}
}

func TestARetriedMentionActsOnce(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.addInstance()
		request := r.mention(oncall, r.thread(), "@keda freeze cart")
		r.deliver(request)
		time.Sleep(aWhile)
		r.send(oncall, "resume cart")
		before := len(r.slack.Messages())
		for request.Event.Retry = 1; request.Event.Retry <= 3; request.Event.Retry++ {
			r.restart()
			r.deliver(request)
			time.Sleep(aWhile)
		}
		r.assertHolds("cart", "free")
		assert.Len(r, r.slack.Messages(), before)
	})
}

func TestAClickIsJudgedByItsAge(t *testing.T) {
	t.Parallel()
	for delay, want := range map[time.Duration]string{59 * time.Second: "free", time.Minute: "at 2"} {
		t.Run(delay.String(), func(t *testing.T) {
			play(t, "", one(), func(r *rig) {
				r.send(oncall, "pause cart at 2")
				time.Sleep(time.Hour) // the age of the message does not count
				click := r.press(oncall, r.saw("holding at 2"), "Resume")
				time.Sleep(delay)
				r.deliver(click)
				time.Sleep(aWhile)
				r.assertHolds("cart", want)
				if want != "free" {
					assert.Equal(r, oncall, r.saw("a minute or more", "changed nothing").OnlyFor)
				}
			})
		})
	}
}
