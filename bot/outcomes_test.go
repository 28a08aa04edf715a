package bot

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// What the bot says of a write's outcome is so, however the write has gone.

func (r *rig) neverDenied() {
	r.Helper()
	for _, phrase := range []string{"failed", "nothing was changed", "changed nothing", "outside kedabot"} {
		r.neverSaw(phrase)
	}
}

func TestAWriteThatCommitsAfterItsErrorIsFollowedUp(t *testing.T) {
	t.Parallel()
	for _, delay := range []time.Duration{0, 500 * time.Millisecond, 3 * time.Second, 50 * time.Second} {
		t.Run(delay.String(), func(t *testing.T) {
			play(t, "", one(), func(r *rig) {
				r.on(http.MethodPatch, "scaledobjects", 1000, commitsLate(delay))
				r.send(oncall, "pause cart at 0 for 3m")
				r.saw("no clear answer")
				time.Sleep(3 * time.Minute)
				r.saw("holding at 0")
				r.saw("time is up")
				r.neverDenied()
			})
		})
	}
}

func TestAWriteThatIsLostFailsOnceThatIsCertain(t *testing.T) {
	t.Parallel()
	for command, lose := range map[string]func(*rig){
		"pause cart at 0":   func(r *rig) { r.on(http.MethodPatch, "scaledobjects", 1000, neverCommits) },
		"extend cart by 1h": func(r *rig) { r.on(http.MethodPut, "pauses", 1000, neverCommits) },
		"silence cart":      func(r *rig) { r.on(http.MethodPost, "silences", 1000, neverCommits) },
	} {
		t.Run(command, func(t *testing.T) {
			play(t, "", one(), func(r *rig) {
				if strings.HasPrefix(command, "extend") {
					r.send(oncall, "freeze cart")
				}
				lose(r)
				r.send(oncall, command)
				time.Sleep(time.Minute)
				r.neverDenied()
				r.send(oncall, "history cart")
				r.saw("History", "may not have gone through")

				time.Sleep(2 * time.Minute)
				r.saw("failed, and nothing was changed")
			})
		})
	}
}

func TestAnExtensionThatCommitsLateIsAnnounced(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(oncall, "freeze cart for 1h")
		r.on(http.MethodPut, "pauses", 1, commitsLate(20*time.Second))
		r.send(oncall, "extend cart by 1h")
		running := func(op *api.Operation) bool { return op.Spec.Edit != nil && op.Status.Phase == api.PhaseRunning }
		assert.True(r, slices.ContainsFunc(r.operations(), running), "it is not Done before it is made")

		time.Sleep(time.Minute)
		assert.Len(r, r.showing("extended the pause"), 1)
		r.neverDenied()
	})
}

func TestAResumeWhoseInstanceIsKilledIsAnnounced(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(oncall, "pause cart at 0")
		r.on(http.MethodPatch, "scaledobjects", 1, killsAfter)
		r.send(oncall, "resume cart")
		time.Sleep(5 * time.Minute)
		r.restart()
		r.saw("is resumed")
		r.saw("<@" + oncall + "> lifted it")
		r.neverDenied()
	})
}

func TestASecondDeliveryThatStallsSaysNothing(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		slow := r.addInstance()
		r.inject(func(from *instance, request *http.Request, forward func() *http.Response) (*http.Response, error) {
			if from == slow && strings.Contains(request.URL.Path, "scaledobjects") {
				<-request.Context().Done()
				return nil, request.Context().Err()
			}
			return forward(), nil
		})
		r.slack.Inject(fakeslack.Delivery, 1, fakeslack.Fault{Duplicate: true})
		r.send(oncall, "pause cart at 0")
		time.Sleep(time.Minute)
		assert.Len(r, r.slack.Messages(), 1)
		r.saw("holding at 0")
	})
}

func TestAnEditIsAnnouncedAfterSlackHasFailed(t *testing.T) {
	t.Parallel()
	for command, words := range map[string]string{
		"extend cart by 1h": "extended", "adopt cart": "took over", "silence cart": "silenced",
		"schedule add cart from tomorrow 9:00 for 1h": "scheduled",
	} {
		t.Run(command, func(t *testing.T) {
			play(t, "", one(), func(r *rig) {
				r.send(oncall, "freeze cart")
				r.slack.Inject("chat.postMessage", 3, fakeslack.Fault{Status: http.StatusServiceUnavailable})
				r.send(lead, command)
				time.Sleep(time.Minute)
				assert.Len(r, r.showing(words), 1)
			})
		})
	}
}

func TestAPauseIsOursBeforeItsRecordIsStored(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.on(http.MethodPost, "pauses", 1000, neverCommits)
		r.send(oncall, "pause cart at 0")
		r.send(lead, "status cart")
		r.saw("triggers:", "Paused by <@"+oncall+">")
		r.send(lead, "list")
		r.neverSaw("outside kedabot")
	})
}

func TestAMemberOfAResumeThatIsPausedAgain(t *testing.T) {
	play(t, "", two(), func(r *rig) {
		r.agree(oncall, "pause cart db at 0")
		r.send(oncall, "resume --all")
		// KEDA's HPA is not seen to come back, so the resume is still being watched.
		r.on(http.MethodGet, "deployments", 1000, neverCommits)
		r.confirm(oncall)
		r.inject(nil)
		r.deliver(r.command(lead, ops, "freeze cart"))
		time.Sleep(time.Minute)
		r.saw("resume of 2", "It was paused or limited again")
		r.neverSaw("outside kedabot")
	})
}

func TestAShorterPauseIsNotCalledExtended(t *testing.T) {
	play(t, "", two(), func(r *rig) {
		r.send(oncall, "freeze cart for ever")
		r.send(oncall, "extend cart until 12:00")
		r.send(oncall, "freeze db for 2d")
		r.send(oncall, "extend db until 18:00")
		assert.Len(r, r.showing("shortened the pause"), 2)
		r.neverSaw("extended")
	})
}

func TestTakeOverLooksAtEveryMember(t *testing.T) {
	play(t, "", two(), func(r *rig) {
		r.agree(oncall, "freeze cart db")
		r.send(lead, "adopt cart")
		batch := r.saw("freeze of 2", "differ")
		r.click(lead, batch, "Take over")
		assert.Equal(r, lead, r.record("db").Spec.Owner.User)
		assert.Contains(r, r.now(batch).Shown(), "now with <@"+lead+">")
		r.neverSaw("yours already")
	})
}

func TestAFreezeThatWasScaledIsNotCalledHolding(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(oncall, "freeze cart for 1m")
		r.scale("cart", 9)
		r.send(oncall, "status cart")
		r.saw("triggers:", "scaled to 9", "no longer holds at 5")
		time.Sleep(time.Minute)
		r.saw("time is up", "scaled to 9")
		r.neverSaw("holding at 9")
		r.neverSaw("still frozen")
	})
}

func TestTheRemovalOfOneRivalNamesTheOther(t *testing.T) {
	play(t, alerting, one(), func(r *rig) {
		r.cluster.AddRival("cart-cpu", "cart")
		r.cluster.AddRival("cart-memory", "cart")
		time.Sleep(aWhile)
		r.click(oncall, r.saw("Delete the HPA cart-cpu"), "Remove this HPA")
		r.saw("removing the HPA `shop/cart-cpu`", "still share", "cart-memory")
		r.neverSaw("only autoscaler")
	})
}

func TestAClickThatComesTwiceOpensOneForm(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.addInstance()
		r.slack.Inject(fakeslack.Delivery, 1, fakeslack.Fault{Duplicate: true})
		r.send(oncall, "pause")
		assert.Contains(r, r.slack.Forms(), oncall)
		r.neverSaw("could not open")
	})
}

func TestATakeOverThatIsTakenBackWasStillMade(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(lead, "freeze cart")
		r.on(http.MethodPut, "pauses", 1, killsAfter)
		r.send(oncall, "adopt cart")
		r.restart()
		r.send(lead, "adopt cart")
		time.Sleep(3 * time.Minute)
		r.saw("<@U0ONCALL> took over")
		r.neverSaw("nothing was changed")
	})
}

func TestAnOverriddenPauseIsNotCalledOverNorLostInSilence(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(oncall, "pause cart at 1 for 3h")
		r.agree(lead, "pause cart at 3 for 1h --auto-resume")
		r.saw("this pause at 1 is overridden")
		r.saw("holding at 3", "This overrides the pause at 1 by <@U0ONCALL>")
		r.annotate("cart", "null")
		time.Sleep(time.Minute)
		assert.Equal(r, []string{oncall}, r.saw("your pause at 1 was removed outside kedabot").Notified)
		assert.Equal(r, []string{lead}, r.saw("your pause at 3 was removed outside kedabot").Notified)
		assert.Empty(r, r.annotations("cart"))
	})
}

func TestTakingOverAnOverduePauseSaysThatItIs(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(oncall, "freeze cart for 2s")
		r.click(lead, r.saw("time is up"), "Take over")
		r.saw("took over", "It is overdue")
	})
}

func TestALossThatComesWhileAnotherIsBeingNotedIsPostedToo(t *testing.T) {
	play(t, "", two(), func(r *rig) {
		r.agree(oncall, "pause --all at 3 for 1h")
		var failed atomic.Bool
		r.on(http.MethodPut, "operations", 100, func(_ *instance, _ *http.Request, forward func() *http.Response) (*http.Response, error) {
			if len(r.showing("no longer paused")) == 0 || failed.Swap(true) {
				return forward(), nil
			}
			r.annotate("db", "null")
			return timedOut(), nil
		})
		r.annotate("cart", "null")
		time.Sleep(time.Minute)
		assert.Len(r, r.showing("shop/cart` is no longer paused"), 1)
		assert.Len(r, r.showing("shop/db` is no longer paused"), 1)
	})
}
