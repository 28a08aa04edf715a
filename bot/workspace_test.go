package bot

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

func TestTenUserGroupsCostOneCallAndAnOldAnswerGrantsNothing(t *testing.T) {
	var ids []string
	for i := range 10 {
		ids = append(ids, fmt.Sprint("S0GROUP", i))
	}
	play(t, "channelDefaults: {allow: ["+strings.Join(ids, ", ")+"]}", one(), func(r *rig) {
		r.slack.Edit(func(w *fakeslack.Workspace) { w.UserGroups = map[string][]string{ids[9]: {oncall}} })
		time.Sleep(time.Minute)
		before := r.slack.Calls("usergroups.list")
		for range 6 {
			r.send(oncall, "freeze cart --dry-run")
		}
		assert.Len(r, r.showing("Dry run"), 6)
		assert.Equal(r, before+1, r.slack.Calls("usergroups.list"))
		r.send(lead, "freeze cart")
		r.saw("`allow` list")

		r.slack.Inject("usergroups.list", 1000, fakeslack.Fault{Status: http.StatusServiceUnavailable})
		time.Sleep(time.Minute)
		r.send(oncall, "freeze cart")
		r.assertHolds("cart", "frozen")
		time.Sleep(time.Minute)
		r.send(oncall, "resume cart")
		r.assertHolds("cart", "frozen")
		r.slack.Heal()
		time.Sleep(15 * time.Second)
		r.send(oncall, "resume cart")
		r.assertHolds("cart", "free")
	})
}

func TestChannelDefaultsBindAChannelThatTheConfigDoesNotName(t *testing.T) {
	play(t, "channelDefaults: {requireReason: true, maxDuration: 1h}", one(), func(r *rig) {
		r.send(oncall, "freeze cart")
		r.saw("needs a reason")
		r.send(oncall, "freeze cart for 2h because x")
		r.saw("at most `1h`")
		r.send(oncall, "freeze cart because x")
		r.saw("holding at 5", "for 1h")
	})
}

func TestAPreviewOfLongNamesShowsEveryRow(t *testing.T) {
	var apps []string
	for i := range 45 {
		apps = append(apps, fmt.Sprintf("%s-%02d", strings.Repeat("n", 240), i))
	}
	play(t, "", apps, func(r *rig) {
		r.send(oncall, "list")
		r.saw("Page 1 of 2")
		r.send(oncall, "freeze --all because "+strings.Repeat("x", 500))
		preview, shown := r.saw("Please confirm"), ""
		for shown += preview.Shown(); !strings.Contains(preview.Shown(), "Page 3 of 3"); shown += preview.Shown() {
			r.click(oncall, preview, "Next page")
			preview = r.now(preview)
		}
		for _, app := range apps {
			assert.Contains(r, shown, app)
		}
		r.neverSaw("cut short")
	})
}

func TestRefusedBlocksGiveWayToPlainText(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(oncall, "pause cart at 3 for 1m because <b> & co")
		r.slack.Inject("chat.postMessage", 1, fakeslack.Fault{Code: "msg_blocks_too_long"})
		time.Sleep(time.Minute)
		reminder := r.saw("time is up", "Reason: <b> & co")
		assert.Equal(r, []string{oncall}, reminder.Notified)
		assert.Contains(r, r.logged(), "an injected fault", "Slack's own explanation")

		r.slack.Inject("chat.update", 1000, fakeslack.Fault{Code: "invalid_blocks"})
		r.slack.Inject("chat.postMessage", 2, fakeslack.Fault{Code: "invalid_blocks"})
		r.click(oncall, reminder, "Resume")
		r.assertHolds("cart", "free")
		r.saw("resume requested", "Slack refused the rest")
		time.Sleep(time.Minute)
		calls := r.slack.Calls("chat.update")
		time.Sleep(time.Hour)
		assert.Equal(r, calls, r.slack.Calls("chat.update"))
	})
}

func TestADeactivatedOwnersReminderGoesToTheAlertRoute(t *testing.T) {
	t.Parallel()
	for _, channel := range []string{ops, fakeslack.DirectChannel(oncall)} {
		t.Run(channel, func(t *testing.T) {
			play(t, alerting, one(), func(r *rig) {
				r.sendIn(channel, oncall, "freeze cart for 2m")
				r.slack.Edit(func(w *fakeslack.Workspace) { w.Users[0].Deleted, w.Channels[0].Archived = true, true })
				time.Sleep(2 * time.Minute)
				assert.Equal(r, routed, r.saw("time is up").Channel)
			})
		})
	}
}

func TestWhereThreadsAreOffAFollowUpGoesToTheChannel(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.slack.Edit(func(w *fakeslack.Workspace) { w.Channels[0].NoThreads = true })
		r.cluster.SetRules(fakecluster.Rules{Ignores: one()})
		r.send(oncall, "pause cart at 3")
		time.Sleep(time.Minute)
		stalled := r.saw("not taken effect")
		assert.Equal(r, []string{ops, ""}, []string{stalled.Channel, stalled.Thread})
	})
}

func TestTheFormLeavesATraceWhereTheBotIsNoMember(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.slack.Edit(func(w *fakeslack.Workspace) { w.Channels[0].HasBot = false })
		r.send(oncall, "pause")
		r.submit(oncall, map[string]string{"target": r.suggested(oncall, "cart")})
		trace := r.saw("freeze requested", "/invite")
		assert.Equal(r, []string{ops, ""}, []string{trace.Channel, trace.OnlyFor})
	})
}

func TestTheFormDoesNotOpenWhereNothingMayBePaused(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.deny(ops, "freeze", "pause", "patch")
		r.send(oncall, "pause")
		r.saw("Not allowed here", "kind: RoleBinding")
		assert.Empty(r, r.slack.Forms())
	})
}

func TestNobodyIsToldToInviteTheBotToADirectMessage(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		const between = "D0PEOPLE"
		r.slack.Edit(func(w *fakeslack.Workspace) {
			w.Channels = append(w.Channels, fakeslack.Channel{ID: between, Private: true, Members: []string{oncall, lead}})
		})
		r.sendIn(between, oncall, "freeze cart for 1m")
		time.Sleep(time.Minute)
		r.click(oncall, r.saw("time is up"), "Resume")
		r.assertHolds("cart", "free")
		r.neverSaw("/invite")
	})
}

func TestHintsUseTheCommandsRealName(t *testing.T) {
	play(t, "slashCommand: /keda-test\n"+alerting, one(), func(r *rig) {
		assert.Contains(r, r.openHome(oncall), "`/keda-test help`")
		r.slack.Edit(func(w *fakeslack.Workspace) { w.Command = "/keda-eu" })
		for _, text := range []string{"help", "help pause", "", "freeze -n shop", "/keda-eu whoami"} {
			r.send(oncall, text)
		}
		r.saw("`/keda-eu freeze --all -n shop`")
		r.saw("slack:user:" + oncall)
		r.neverSaw("/keda ")
		r.neverSaw("/keda`")
	})
}

func TestAnyoneMayReadTheHelp(t *testing.T) {
	play(t, "", nil, func(r *rig) {
		r.slack.Edit(func(w *fakeslack.Workspace) { w.Users[0].Guest = true })
		r.send(oncall, "help")
		r.saw("Why is it at this count?", "Plan ahead: `schedule add`")
		r.send(oncall, "list")
		r.saw("you are a guest")
	})
}

func TestUnsilenceNamesTheWiderSilence(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(lead, "silence -n shop for 1h")
		r.send(oncall, "unsilence cart")
		r.saw("A wider silence is still in force: all alerts in the namespace `shop`", "`/keda unsilence -n shop`")
	})
}
