package bot

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
)

func three() []string { return []string{"cart", "db", "web"} }

func (r *rig) assertAll(want ...string) {
	r.Helper()
	assert.Equal(r, want, parallel.Map(three(), r.hold))
}

func (r *rig) label(app, team string) {
	r.cluster.Patch("scaledobjects", app, "helm", `{"metadata":{"labels":{"team":"`+team+`"}}}`)
}

func TestAWindowForManyFindsItsMembersAtEachStart(t *testing.T) {
	play(t, "", two(), func(r *rig) {
		r.cluster.AddRival("legacy-cpu", "legacy")
		r.send(oncall, `schedule add --all -n shop at 0 --cron "5 * * * *" for 10m`)
		r.saw("Please confirm", "`shop/*`", "2 covered now", "legacy-cpu", "left out")
		r.confirm(oncall)
		r.cluster.AddApp("web")
		time.Sleep(6 * time.Minute)
		r.assertAll("at 0", "at 0", "at 0")
		assert.Len(r, r.showing("By the window", "3 done"), 1)
		r.send(lead, "status web")
		r.saw("open now")
		time.Sleep(10 * time.Minute)
		r.assertAll("free", "free", "free")
		assert.Len(r, r.showing("is over.", "3 done"), 1)

		r.agree(lead, "freeze db cart for 3h")
		r.cluster.SetRules(fakecluster.Rules{Denies: func(review authorizationv1.SubjectAccessReviewSpec) bool {
			return review.ResourceAttributes.Name == "web" && slices.Contains([]string{"pause", "patch"}, review.ResourceAttributes.Verb)
		}})
		time.Sleep(50 * time.Minute)
		r.assertAll("frozen", "frozen", "free")
		r.saw("By the window", "1 refused")
		r.neverSaw("did not start")
	})
}

func TestAWindowForManyIsChangedOnlyAsAWhole(t *testing.T) {
	play(t, "", three(), func(r *rig) {
		const add = `schedule add cart web at 0 --cron "0 20 * * *" for 1h`
		r.agree(oncall, add)
		r.send(oncall, `schedule add web cart at 0 --cron "0 5 * * *" for 1h --tz Asia/Tokyo`)
		r.saw("has that window already")
		r.send(lead, "schedule remove cart")
		r.saw("holds others too")
		r.sendIn(routed, lead, "schedule remove web cart")
		r.saw("<@"+oncall+">", "has changed your window", "removed")
		r.send(lead, "schedule ls")
		r.saw("There are no windows")
	})
}

func TestWindowsThatStartTogetherBothHoldWhatTheyShare(t *testing.T) {
	play(t, limits, two(), func(r *rig) {
		r.agree(oncall, "schedule add --all max 6 from 00:05 for 10m")
		r.send(oncall, "schedule add cart at 1 from 00:05 for 10m")
		r.on(http.MethodPatch, "scaledobjects", 3, func(_ *instance, _ *http.Request, forward func() *http.Response) (*http.Response, error) {
			time.Sleep(time.Second)
			return forward(), nil
		})
		time.Sleep(5*time.Minute + 10*time.Second)
		assert.Len(r, r.records("cart"), 2)
		r.neverSaw("blocked")
	})
}

func TestASkipIsMadeOnceAndCanBeTakenBack(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(oncall, `schedule add cart at 0 --cron "5 * * * *" for 10m`)
		r.send(oncall, "schedule ls crat")
		r.saw("Did you mean `shop/cart`")
		r.send(oncall, "schedule skip cart")
		skipped := r.saw("It will not start", "00:05", "The next is", "01:05")
		r.send(lead, "schedule skip cart")
		r.saw("skipped already")
		r.send(oncall, "schedule skip cart from 01:00")
		r.click(oncall, skipped, "Undo the skip")
		r.click(oncall, skipped, "Undo the skip")
		time.Sleep(6 * time.Minute)
		r.assertHolds("cart", "at 0")
		time.Sleep(time.Hour)
		r.assertHolds("cart", "free")

		r.send(oncall, "schedule skip cart")
		r.send(oncall, "schedule unskip cart")
		time.Sleep(time.Hour)
		r.assertHolds("cart", "at 0")
	})
}

func TestBoundsForMany(t *testing.T) {
	cases(t, limits, map[string]func(*rig){
		"each one's own count": func(r *rig) {
			r.scale("cart", 9)
			r.scale("cart", 3)
			r.agree(oncall, "limit --all min current")
			assert.Equal(r, []string{"min=3", "min=5"}, parallel.Map(two(), r.hold))
			r.agree(oncall, "limit --all min peak max peak")
			assert.Equal(r, "min=9, max=9", r.hold("cart"))
		},
		"a cap raises none unasked": func(r *rig) {
			r.deploy("db", `"maxReplicaCount":6`)
			r.agree(oncall, "limit --all max 8")
			assert.Equal(r, []string{"max=8", "free"}, parallel.Map(two(), r.hold))
			r.agree(oncall, "limit --all min 2 max 7")
			assert.Equal(r, []string{"min=2, max=7", "min=2"}, parallel.Map(two(), r.hold))
			r.agree(oncall, "limit --all min 2 max 9 --raise")
			assert.Equal(r, []string{"min=2, max=9", "min=2, max=9"}, parallel.Map(two(), r.hold))
		},
		"a count of zero is no bound": func(r *rig) {
			r.send(oncall, "pause cart at 0")
			r.send(oncall, "limit cart max current")
			r.saw("no count above zero")
		},
		"a terminal's limit is reminded of, and can end by itself": func(r *rig) {
			request := pauseFor(0, "10m", "sale", true)
			request.Hold = &api.Hold{Mode: api.ModeLimit, Limit: api.Bounds{Min: new(int32(8))}}
			r.terminal("cart", request)
			require.NotNil(r, r.record("cart"))
			time.Sleep(11 * time.Minute)
			r.assertHolds("cart", "free")
			r.assertBounds("cart", "min=1, max=20")
		},
	})
}

func TestExtendingAndAdoptingMany(t *testing.T) {
	play(t, "", three(), func(r *rig) {
		r.send(oncall, "freeze cart for 1h")
		r.send(oncall, "freeze db for ever")
		r.annotate("web", `"2"`)
		until := r.record("cart").Spec.Until.Time

		r.send(oncall, "extend db by 1h")
		r.saw("It has no end")
		r.send(oncall, "extend --all by 1h")
		r.saw("extension of 1 hold")
		r.send(oncall, "extend --all")
		r.click(oncall, r.saw("By how long"), "By 1h")
		r.saw("extension of 1 hold", "2 skipped")
		r.confirm(oncall)
		assert.Equal(r, until.Add(time.Hour), r.record("cart").Spec.Until.Time)
		assert.Nil(r, r.record("db").Spec.Until)
		r.openHome(oncall)
		r.clickInHome(oncall, "Extend 1h")
		assert.Equal(r, until.Add(2*time.Hour), r.record("cart").Spec.Until.Time)

		r.send(lead, "adopt --all")
		r.click(lead, r.saw("take-over of 2 holds"), "Confirm")
		r.click(lead, r.saw("Please confirm", "adoption of 1"), "Confirm")
		for _, app := range three() {
			assert.Equal(r, lead, r.record(app).Spec.Owner.User, app)
		}

		r.agree(lead, "resume --all for 10m")
		assert.NotContains(r, r.annotations("web"), keda.PausedReplicas)
		time.Sleep(11 * time.Minute)
		r.assertHolds("web", "at 2")
	})
}

func TestAListIsNarrowedDown(t *testing.T) {
	play(t, "", three(), func(r *rig) {
		r.label("db", "data")
		r.send(lead, "freeze web")
		r.scale("cart", 20)
		time.Sleep(12 * time.Minute)
		for filter, want := range map[string]string{
			"-l team=data": "shop/db", "by @lead": "shop/web", "at max": "shop/cart", "at maximum -l team!=data": "at its maximum for 12m",
		} {
			r.send(oncall, "list "+filter)
			messages := r.slack.Messages()
			assert.True(r, shows(messages[len(messages)-1].Content, []string{"1 autoscaler", want}), filter)
		}
		r.send(oncall, "list at min by me")
		r.saw("Nothing that you may see is held by that person and is at its minimum")
	})
}

func TestADoubleClickResumesOnce(t *testing.T) {
	t.Parallel()
	for _, instances := range []int{1, 2} {
		t.Run(fmt.Sprint(instances), func(t *testing.T) {
			play(t, "", one(), func(r *rig) {
				if instances > 1 {
					r.addInstance()
				}
				r.send(oncall, "freeze cart")
				held := r.saw("is holding")
				r.on(http.MethodPatch, "scaledobjects", 2, func(_ *instance, _ *http.Request, forward func() *http.Response) (*http.Response, error) {
					time.Sleep(time.Second)
					return forward(), nil
				})
				r.deliver(r.press(oncall, held, "Resume"))
				r.click(oncall, held, "Resume")
				assert.Len(r, r.showing("is resumed"), 1)
				r.neverSaw("failed")
			})
		})
	}
}

func TestNothingIsOfferedOrClaimedWithoutRights(t *testing.T) {
	play(t, limits+"\nreadLoad: false", one(), func(r *rig) {
		r.scale("cart", 20)
		r.cluster.Measure("cart", 400)
		r.send(oncall, "why cart")
		assert.NotEmpty(r, r.saw("capped at 20").Buttons())
		r.deny(ops, "limit", "patch")
		r.send(oncall, "why cart")
		assert.Empty(r, r.saw("capped at 20").Buttons())
		r.deny(ops, "get", "list")
		r.send(oncall, "")
		r.saw("no autoscalers that you may see")
	})
}

func TestPlainTextInADirectMessageIsACommand(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		for _, text := range []string{"freeze cart", "@keda status cart"} {
			request, err := r.slack.NewDirectMessage(oncall, text)
			require.NoError(r, err)
			r.deliver(request)
			time.Sleep(aWhile)
		}
		r.assertHolds("cart", "frozen")
		r.saw("Held at 5")
	})
}
