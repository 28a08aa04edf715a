package bot

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
)

// script is a deploy script, which pauses an app at 2 for a while.
func (r *rig) script(manager, app string, length time.Duration, autoResume bool) {
	until := time.Now().Add(length).UTC().Format(time.RFC3339)
	notes := fmt.Sprintf(`%q:"2",%q:%q,%q:"<!channel> migration",%q:"<@U0LEAD>"`,
		keda.PausedReplicas, api.AnnotationUntil, until, api.AnnotationReason, api.AnnotationPausedBy)
	if autoResume {
		notes += fmt.Sprintf(`,%q:%q`, api.AnnotationAutoResume, until)
	}
	r.cluster.Patch("scaledobjects", app, manager, `{"metadata":{"annotations":{`+notes+`}}}`)
	time.Sleep(aWhile)
}

func TestAnOutsidePauseRemindsEveryRouteAndMentionsNobody(t *testing.T) {
	play(t, "alerts: {routes: [{channel: "+routed+"}, {channel: "+ops+"}]}", one(), func(r *rig) {
		r.script("kubectl-annotate", "cart", 10*time.Minute, false)
		written := r.annotations("cart")
		require.NotNil(r, r.record("cart"))
		assert.Empty(r, r.slack.Messages())
		r.restart()
		time.Sleep(10 * time.Minute)
		reminders := r.showing("time is up", "outside Slack", "migration")
		require.Len(r, reminders, 2)
		for _, reminder := range reminders {
			assert.Empty(r, reminder.Notified)
		}
		assert.Equal(r, written, r.annotations("cart"), "the bot has written nothing")

		r.deny(routed, "resume", "patch")
		r.click(lead, reminders[0], "Resume")
		r.saw("Not allowed here")
		r.click(lead, reminders[1], "Resume")
		assert.Empty(r, r.annotations("cart"))
		assert.Len(r, r.showing("Answered"), 2)
		time.Sleep(time.Hour)
		assert.Empty(r, r.showing("time is up"))
	})
}

func (r *rig) bind(resource, name, channel string) {
	namespace := fakecluster.Namespace
	if resource == "clusterrolebindings" {
		namespace = ""
	}
	r.cluster.Put(resource, fmt.Sprintf(`{"apiVersion":"rbac.authorization.k8s.io/v1","kind":%q,"metadata":{"namespace":%q,"name":%q},
		"subjects":[{"kind":"Group","name":"slack:channel:%s"}]}`,
		map[string]string{"rolebindings": "RoleBinding", "clusterrolebindings": "ClusterRoleBinding"}[resource], namespace, name, channel))
}

func TestWithNoRouteAnOutsidePauseRemindsThoseWhoMayResumeIt(t *testing.T) {
	for _, resource := range []string{"rolebindings", "clusterrolebindings"} {
		t.Run(resource, func(t *testing.T) {
			play(t, "", one(), func(r *rig) {
				r.bind(resource, "responders", ops)
				r.bind(resource, "viewers", routed)
				r.deny(routed, "resume", "patch")
				r.script("kubectl-annotate", "cart", time.Minute, false)
				time.Sleep(time.Minute)
				require.Len(r, r.slack.Messages(), 1)
				assert.Equal(r, ops, r.saw("time is up").Channel)
				assert.NotContains(r, r.logged(), "nobody will be reminded")
				r.click(lead, r.saw("time is up"), "Resume")
				r.assertHolds("cart", "free")
			})
		})
	}
}

func TestAPauseThatRemindsNobodyIsLoggedAndWaitsForABinding(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.script("kubectl-annotate", "cart", time.Minute, false)
		time.Sleep(time.Hour)
		assert.Equal(r, 1, strings.Count(r.logged(), "nobody will be reminded"))
		assert.Empty(r, r.slack.Messages())
		r.bind("rolebindings", "responders", ops)
		time.Sleep(2 * time.Minute)
		r.saw("time is up")
	})
}

// pauseAll is a script that pauses apps one after the other, all until the same time.
func (r *rig) pauseAll(apps []string, until time.Time, reason string) {
	for _, app := range apps {
		r.cluster.Patch("scaledobjects", app, "kubectl-annotate", fmt.Sprintf(`{"metadata":{"annotations":{%q:"2",%q:%q,%q:%q}}}`,
			keda.PausedReplicas, api.AnnotationUntil, until.UTC().Format(time.RFC3339), api.AnnotationReason, reason))
		time.Sleep(100 * time.Millisecond)
	}
}

func TestOutsidePausesWithTheSameTermsAreOneReminder(t *testing.T) {
	apps := make([]string, 30)
	for i := range apps {
		apps[i] = fmt.Sprint("app-", i)
	}
	for name, length := range map[string]time.Duration{"due later": time.Minute, "due already": -time.Minute} {
		t.Run(name, func(t *testing.T) {
			play(t, alerting, apps, func(r *rig) {
				until := time.Now().Add(length)
				r.pauseAll(apps[1:], until, "upgrade")
				r.pauseAll(apps[:1], until, "something else")
				time.Sleep(2 * time.Minute)
				require.Len(r, r.slack.Messages(), 2)
				r.saw("time is up", "`shop/app-0`", "something else")
				reminder := r.saw("time is up", "29 autoscalers are still paused", "upgrade")

				r.click(lead, reminder, "Resume")
				time.Sleep(time.Minute)
				r.assertHolds("app-0", "at 2")
				for _, app := range apps[1:] {
					r.assertHolds(app, "free")
				}
				assert.Contains(r, r.now(reminder).Shown(), "Answered")
			})
		})
	}
}

func TestEachRouteHearsOnlyOfItsOwnPartOfAnOutsideBatch(t *testing.T) {
	play(t, "alerts: {routes: [{channel: "+routed+", labels: {team: a}}, {channel: "+ops+", labels: {team: b}}]}", two(), func(r *rig) {
		r.cluster.Patch("scaledobjects", "cart", "helm", `{"metadata":{"labels":{"team":"a"}}}`)
		r.cluster.Patch("scaledobjects", "db", "helm", `{"metadata":{"labels":{"team":"b"}}}`)
		r.pauseAll(two(), time.Now().Add(time.Minute), "upgrade")
		time.Sleep(2 * time.Minute)
		require.Len(r, r.slack.Messages(), 2)
		assert.Equal(r, routed, r.saw("`shop/cart` is still paused").Channel)
		r.click(lead, r.saw("`shop/db` is still paused"), "Resume")
		r.assertHolds("cart", "at 2")
		r.assertHolds("db", "free")
	})
}

func TestAPauseThatJoinsABatchLaterKeepsItsOwnTime(t *testing.T) {
	play(t, alerting, two(), func(r *rig) {
		until := time.Now().Add(3 * time.Hour)
		r.pauseAll([]string{"cart"}, until, "upgrade")
		time.Sleep(2 * time.Hour)
		r.pauseAll([]string{"db"}, until, "upgrade")
		assert.WithinDuration(r, time.Now(), r.record("db").Spec.Since.Time, 2*time.Second)
		r.send(oncall, "history since 1h")
		assert.NotContains(r, r.saw("`shop/db`", "outside Slack").Shown(), "cart")
		time.Sleep(time.Hour)
		r.saw("time is up", "2 autoscalers")
	})
}

func TestAnOutsidePauseIsTakenOver(t *testing.T) {
	play(t, alerting, one(), func(r *rig) {
		r.script("kubectl-annotate", "cart", time.Minute, false)
		r.send(oncall, "extend cart by 1h")
		r.saw("Take it over")
		time.Sleep(time.Minute)
		r.click(lead, r.saw("time is up"), "Take over")
		assert.Equal(r, api.Person{User: lead, Name: "lead", Channel: routed}, r.record("cart").Spec.Owner)
		assert.Contains(r, r.annotations("cart")[api.AnnotationPausedBy], "slack:user:"+lead, "its script must ask before it ends it")
		time.Sleep(time.Hour)
		assert.Equal(r, []string{lead}, r.saw("time is up").Notified)
		r.annotate("cart", "null")
		time.Sleep(aWhile)
		assert.Equal(r, []string{lead}, r.saw("no longer paused").Notified)
	})
}

func TestWhoeverTakesOverADisturbedPauseHearsOfIt(t *testing.T) {
	play(t, alerting, one(), func(r *rig) {
		r.script("kubectl-annotate", "cart", time.Hour, false)
		r.cluster.SetRules(fakecluster.Rules{Ignores: one()})
		r.scale("cart", 9)
		r.neverSaw("scaled to 9")
		r.send(lead, "adopt cart")
		drift := r.saw("scaled to 9", "no longer holds at 2")
		assert.Equal(r, []string{lead}, drift.Notified)
		r.scale("cart", 2)
		assert.Contains(r, r.now(drift).Shown(), "holding at 2 again")
	})
}

func TestWhenAnOutsidePauseEndsByItself(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		config, manager string
		length          time.Duration
		asks            bool
		want            string
	}{
		"its author asked":          {alerting, "kubectl-annotate", time.Minute, true, "free"},
		"with no route to tell":     {"", "kubectl-annotate", time.Minute, true, "free"},
		"its author did not ask":    {alerting, "kubectl-annotate", time.Minute, false, "at 2"},
		"Git owns it":               {alerting, "argocd-controller", time.Minute, true, "at 2"},
		"notes from an older pause": {alerting, "kubectl-annotate", -time.Hour, true, "at 2"},
		"alerts only":               {alerting + "alertsOnly: true", "kubectl-annotate", time.Minute, true, "at 2"},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, test.config, one(), func(r *rig) {
				r.script(test.manager, "cart", test.length, test.asks)
				time.Sleep(2 * time.Minute)
				r.assertHolds("cart", test.want)
				if test.want != "free" {
					r.saw("time is up")
				} else if test.config != "" {
					assert.Equal(r, routed, r.saw("is resumed", "Automatically").Channel)
				}
				assert.NotContains(r, r.logged(), "will retry")
			})
		})
	}
}

func TestAScriptThatRunsAgainHasANewDeadline(t *testing.T) {
	play(t, alerting, one(), func(r *rig) {
		r.script("kubectl-annotate", "cart", time.Minute, true)
		r.script("kubectl-annotate", "cart", time.Hour, false)
		time.Sleep(30 * time.Minute)
		r.assertHolds("cart", "at 2")
		assert.Empty(r, r.showing("time is up"))
		for range 2 { // the very same annotations
			r.annotate("cart", "null")
			time.Sleep(aWhile)
			assert.Nil(r, r.record("cart"))
			r.annotate("cart", `"2"`)
			time.Sleep(aWhile)
		}
		time.Sleep(30 * time.Minute)
		assert.Len(r, r.showing("time is up"), 1)
		r.assertHolds("cart", "at 2")
	})
}

func TestAnOutsidePauseComesBackWithItsDeadline(t *testing.T) {
	play(t, alerting, one(), func(r *rig) {
		r.script("kubectl-annotate", "cart", time.Hour, false)
		r.agree(oncall, "pause cart at 9 for 1m --auto-resume")
		time.Sleep(time.Hour)
		r.assertHolds("cart", "at 2")
		assert.Equal(r, routed, r.saw("time is up", "outside Slack").Channel)
	})
}

func TestAnOwnerHearsThatATerminalHasReplacedTheirPause(t *testing.T) {
	play(t, alerting, one(), func(r *rig) {
		r.send(oncall, "pause cart at 2 for 5m")
		r.cluster.Patch("scaledobjects", "cart", "kedabot", `{"metadata":{"annotations":{"`+api.AnnotationOperation+`":null}}}`)
		r.script("kedabot", "cart", time.Hour, false)
		assert.Equal(r, []string{oncall}, r.saw("another pause").Notified)
		time.Sleep(time.Hour)
		assert.Len(r, r.showing("time is up"), 1)
		assert.Equal(r, routed, r.saw("time is up").Channel)
	})
}

func TestAnUnreadableDeadlineIsAFinding(t *testing.T) {
	play(t, alerting, one(), func(r *rig) {
		r.cluster.Patch("scaledobjects", "cart", "kubectl-annotate", `{"metadata":{"annotations":{"`+api.AnnotationUntil+`":"tomorrow"}}}`)
		r.annotate("cart", `"2"`)
		time.Sleep(time.Minute)
		r.saw(`"tomorrow", which is not a time`)
		assert.Nil(r, r.record("cart"))
	})
}

func TestHistoryHasPagesAndFilters(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		for range 11 {
			r.send(oncall, "freeze cart")
			r.send(oncall, "resume cart")
		}
		time.Sleep(2 * time.Hour)
		r.send(lead, "freeze cart")
		for text, want := range map[string]int{
			"history cart": 20, "history cart page 2": 3, "history since 1h": 1, "history by @lead": 1, "history by lead": 1, "history cart by me page 2": 2,
			"history since 1:30 by me": 0,
		} {
			r.send(oncall, text)
			assert.Equal(r, want, strings.Count(r.slack.Messages()[len(r.slack.Messages())-1].Shown(), "`shop/cart`"), text)
		}
		r.saw("Add `page 2`")
		r.saw("I keep 30d of history", "Anything older is gone")
	})
}

func TestATakenOverPauseStillEndsByItselfUnlessItIsReplaced(t *testing.T) {
	play(t, alerting, two(), func(r *rig) {
		for _, app := range two() {
			r.script("kedabot", app, time.Minute, true)
			r.send(lead, "adopt "+app)
		}
		r.cluster.Patch("scaledobjects", "db", "kedabot", fmt.Sprintf(`{"metadata":{"annotations":{%q:null,%q:null,%q:"ci"}}}`,
			api.AnnotationOperation, api.AnnotationUntil, api.AnnotationPausedBy))
		time.Sleep(2 * time.Minute)
		r.assertHolds("cart", "free")
		r.assertHolds("db", "at 2")
		r.saw("shop/db", "another pause")
		r.neverSaw("I will resume `shop/db`")
	})
}
