package bot

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
)

// A button acts on exactly what its message shows.

func TestAReminderActsOnlyOnTheMembersThatItNames(t *testing.T) {
	t.Parallel()
	for label, check := range map[string]func(*rig){
		"Resume":    func(r *rig) { r.assertHolds("cart", "free") },
		"Take over": func(r *rig) { assert.Equal(r, lead, r.record("cart").Spec.Owner.User) },
		"Extend 4h": func(r *rig) { assert.Greater(r, time.Until(r.record("cart").Spec.Until.Time), 3*time.Hour) },
	} {
		t.Run(label, func(t *testing.T) {
			play(t, "", two(), func(r *rig) {
				r.agree(oncall, "pause cart db at 0 for 1m")
				r.send(oncall, "extend db by 2h")
				before := r.record("db").Spec
				time.Sleep(time.Minute)
				reminder := r.saw("time is up", "shop/cart")
				assert.NotContains(r, reminder.Shown(), "shop/db")

				r.click(lead, reminder, label)
				if label == "Resume" {
					r.confirm(lead)
				}
				check(r)
				r.assertHolds("db", "at 0")
				assert.Equal(r, before, r.record("db").Spec)
			})
		})
	}
}

func TestAButtonWhosePauseHasChangedAsksAgain(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(oncall, "pause cart at 0 for 1m")
		time.Sleep(time.Minute)
		reminder := r.saw("time is up")
		r.send(oncall, "extend cart by 2h")

		r.click(oncall, reminder, "Resume")
		r.assertHolds("cart", "at 0")
		r.click(oncall, r.saw("changed since that message", "shop/cart"), "Resume")
		r.assertHolds("cart", "free")
	})
}

func TestAStatusButtonActsOnOneMemberOfABatch(t *testing.T) {
	play(t, "", two(), func(r *rig) {
		r.agree(oncall, "pause cart db at 0")
		r.annotate("cart", `"3"`)
		r.annotate("db", `"3"`)
		time.Sleep(aWhile)
		r.send(oncall, "status db")
		r.click(oncall, r.saw("shop/db", "triggers:"), "Hold again")
		r.assertHolds("cart", "at 3")
		r.assertHolds("db", "at 0")
	})
}

// stacked leaves lead's pause at 8, from another channel, under oncall's automatic one.
func stacked(r *rig) {
	r.sendIn(routed, lead, "pause cart at 8 for 1h")
	r.agree(oncall, "pause cart at 2 for 4m --auto-resume")
}

func TestHoldAgainKeepsThePauseThatWaits(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		stacked(r)
		r.scale("cart", 9)
		r.click(oncall, r.saw("KEDA still reports Paused"), "Hold again")
		time.Sleep(5 * time.Minute)
		r.assertHolds("cart", "at 8")
		assert.Equal(r, lead, r.record("cart").Spec.Owner.User)
	})
}

func TestAResumeAsksWhichHoldToEnd(t *testing.T) {
	t.Parallel()
	for label, check := range map[string]func(*rig){
		"End the pause at 2 (oncall)": func(r *rig) {
			r.assertHolds("cart", "at 8")
			r.saw("the pause at 2 is over, and the pause at 8 decides")
		},
		"End the pause at 8 (lead)": func(r *rig) {
			r.assertHolds("cart", "at 2")
			assert.Contains(r, r.saw("your pause at 8", "is over").Notified, lead)
		},
		"Resume anyway (end all)": func(r *rig) {
			assert.Empty(r, r.annotations("cart"))
			assert.Contains(r, r.saw("your pause at 8", "is over").Notified, lead)
		},
	} {
		t.Run(label, func(t *testing.T) {
			play(t, "", one(), func(r *rig) {
				stacked(r)
				r.send(oncall, "resume cart")
				r.assertHolds("cart", "at 2")
				r.click(oncall, r.saw("Please confirm", "pause at 8 by <@"+lead+">"), label)
				check(r)
			})
		})
	}
}

func TestUndoPutsBackAPauseThatWasOverdue(t *testing.T) {
	play(t, "", two(), func(r *rig) {
		r.send(oncall, "pause cart at 0 for 10s")
		time.Sleep(time.Minute)
		r.agree(oncall, "pause cart db at 3")
		r.click(oncall, r.saw("pause at 3 of 2"), "Undo")
		r.assertHolds("cart", "at 0")
		r.assertHolds("db", "free")
		assert.True(r, r.record("cart").Spec.Overdue(time.Now()), "it keeps its deadline")
		assert.Len(r, r.showing("time is up: `shop/cart`"), 1, "and is reminded of again")
	})
}

func TestUndoLeavesWhatOthersHaveChanged(t *testing.T) {
	play(t, "", []string{"cart", "db", "mail", "web"}, func(r *rig) {
		r.agree(oncall, "pause --all at 0")
		r.send(lead, "adopt db")
		r.annotate("mail", `"4"`)
		r.send(lead, "extend web by 1h")

		r.click(oncall, r.saw("pause at 0 of 4"), "Undo: resume these")
		for app, hold := range map[string]string{"cart": "free", "db": "at 0", "mail": "at 4", "web": "at 0"} {
			r.assertHolds(app, hold)
		}
		r.saw("1 done, 3 skipped", "lead has taken it over since")
	})
}

func TestUndoFindsAMemberThatWasHeldAgainTwice(t *testing.T) {
	play(t, "", two(), func(r *rig) {
		r.agree(oncall, "pause cart db at 0")
		for range 2 {
			r.scale("cart", 9)
			r.click(oncall, r.saw("KEDA still reports Paused"), "Hold again")
		}
		r.click(oncall, r.saw("The pause at 0 of 2", "`shop/cart` renewed"), "Undo: resume these")
		r.assertHolds("cart", "free")
		r.assertHolds("db", "free")
	})
}

func TestUndoOfAResumeKeepsAllTerms(t *testing.T) {
	play(t, "", two(), func(r *rig) {
		r.agree(oncall, "pause cart db at 0 for 1h --auto-resume --notify @lead because migration")
		before := r.record("cart").Spec.Terms
		require.Equal(r, []string{lead}, before.Notify)
		r.agree(oncall, "resume --all")
		r.click(oncall, r.saw("resume of 2", "2 done"), "Undo")
		r.confirm(oncall)
		assert.Equal(r, before, r.record("cart").Spec.Terms)
	})
}

func TestTheLargestBatchCanBeUndone(t *testing.T) {
	apps := make([]string, api.MaxTargets)
	for i := range apps {
		apps[i] = fmt.Sprintf("%s-%03d", strings.Repeat("a", 50), i)
	}
	play(t, "", apps, func(r *rig) {
		r.agree(oncall, "pause --all at 0 because "+strings.Repeat("🔥", intent.MaxReason))
		time.Sleep(aWhile)
		r.click(oncall, r.saw("pause at 0 of 500", "500 done"), "Undo: resume these")
		time.Sleep(aWhile)
		r.saw("resume of 500", "500 done")
		r.assertHolds(apps[499], "free")
	})
}

func silences(r *rig) []*api.Silence { return fakecluster.List[api.Silence](r.cluster, "silences") }

func TestUnsilenceAsksBeforeItEndsAWiderSilence(t *testing.T) {
	play(t, alerting, one(), func(r *rig) {
		r.cluster.AddRival("cart-cpu", "cart")
		time.Sleep(aWhile)
		r.send(lead, "silence -n shop for 1w")
		r.send(oncall, "silence cart --rule hpa-conflict for 1h")

		r.click(oncall, r.saw("Fix: ", "Silenced"), "Unsilence")
		r.saw("Please confirm", "all alerts in the namespace `shop` by <@"+lead+">")
		assert.Len(r, silences(r), 2)

		r.confirm(oncall)
		assert.Empty(r, silences(r))
		assert.NotContains(r, r.saw("Fix: ").Shown(), "Silenced")
		assert.Contains(r, r.saw("has changed your silence").Notified, lead)
	})
}

func TestAShortSilenceAsksBeforeItReplacesAColleagues(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(lead, "silence cart for 1w")
		r.send(oncall, "silence cart for 1m")
		assert.Equal(r, lead, silences(r)[0].Spec.By.User)

		r.confirm(oncall)
		assert.Equal(r, oncall, silences(r)[0].Spec.By.User)
		assert.Contains(r, r.saw("silenced", "It replaces").Notified, lead)
	})
}

func TestUndoOfAResumeListsWhatItLeavesOut(t *testing.T) {
	play(t, "", two(), func(r *rig) {
		r.agree(oncall, "pause cart db at 0")
		r.agree(oncall, "resume --all")
		r.send(lead, "pause db at 3")
		r.click(oncall, r.saw("resume of 2", "2 done"), "Undo")
		r.saw("Please confirm", "`shop/db` skipped · it has been changed since")
	})
}
