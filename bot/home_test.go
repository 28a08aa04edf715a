package bot

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

func (r *rig) openHome(user string) string {
	r.Helper()
	r.deliver(fakeslack.NewVisit(user, "home"))
	time.Sleep(aWhile)
	return r.home(user)
}

func (r *rig) home(user string) string { return r.slack.Homes()[user].Content().Shown() }

// clickInHome presses the first button with that label.
func (r *rig) clickInHome(user, label string) {
	r.Helper()
	home := r.slack.Homes()[user]
	buttons := home.Content().Buttons()
	i := slices.IndexFunc(buttons, func(b fakeslack.Button) bool { return b.Text.Text == label })
	require.GreaterOrEqual(r, i, 0, "no button %q under:\n%s", label, r.home(user))
	request, err := fakeslack.NewHomeClick(user, home, buttons[i].Value)
	require.NoError(r, err)
	r.deliver(request)
	time.Sleep(aWhile)
}

// onlyChannelsHaveRights takes every right from all other channels, direct messages and the Home tab.
func (r *rig) onlyChannelsHaveRights(channels ...string) {
	r.cluster.SetRules(fakecluster.Rules{Denies: func(review authorizationv1.SubjectAccessReviewSpec) bool {
		return !slices.Contains(channels, strings.TrimPrefix(review.Groups[0], "slack:channel:"))
	}})
}

func (r *rig) leave(user, channel string) {
	r.slack.Edit(func(w *fakeslack.Workspace) {
		left := &w.Channels[slices.IndexFunc(w.Channels, func(c fakeslack.Channel) bool { return c.ID == channel })]
		left.Members = slices.DeleteFunc(slices.Clone(left.Members), func(member string) bool { return member == user })
	})
}

func TestHomeShowsMyOwnSoonestFirst(t *testing.T) {
	play(t, limits, []string{"cart", "db", "web", "mail"}, func(r *rig) {
		r.onlyChannelsHaveRights(ops)
		assert.Contains(r, r.openHome(oncall), "Nothing is paused or limited in your name")
		r.send(oncall, "freeze cart for ever")
		r.send(oncall, "limit db min 6 for 2h because sale")
		r.send(oncall, "pause web at 3 for 10m")
		r.send(lead, "freeze mail")
		r.send(oncall, "schedule add web at 0 from tomorrow 9:00 for 1h")
		r.send(lead, "schedule add mail at 0 from tomorrow 9:00 for 1h")
		assert.Regexp(r, `(?s)shop/web. paused at 3.*shop/db. limited.*sale.*shop/cart. frozen.*Your windows.*shop/web`, r.openHome(oncall))
		assert.NotContains(r, r.home(oncall), "mail")

		r.clickInHome(oncall, "Why?")
		assert.Regexp(r, `(?s)Held at 3.*Your pauses`, r.home(oncall))
		r.clickInHome(oncall, "Extend…")
		r.submit(oncall, map[string]string{"for": "3h"})
		assert.Regexp(r, `(?s)shop/db.*shop/web.*shop/cart`, r.home(oncall))
		r.clickInHome(oncall, "Resume")
		assert.Equal(r, ops, r.saw("shop/db", "is resumed").Channel)
		assert.NotContains(r, r.home(oncall), "shop/db")

		r.leave(oncall, ops)
		r.clickInHome(oncall, "Resume")
		assert.Contains(r, r.home(oncall), "no longer in the channel where this began")
		r.assertHolds("web", "at 3")
	})
}

func TestHomeIsOnlyForMembersAndOnlyThatTab(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.deliver(fakeslack.NewVisit(oncall, "messages"))
		time.Sleep(aWhile)
		assert.Empty(r, r.slack.Homes())
		r.slack.Edit(func(w *fakeslack.Workspace) { w.Users[0].Guest = true })
		assert.Equal(r, "🚫 I cannot act for you, because you are a guest in this workspace. Ask a full member of this workspace.", r.openHome(oncall))
	})
}

func TestAQuestionIsAskedInHome(t *testing.T) {
	play(t, "", two(), func(r *rig) {
		r.onlyChannelsHaveRights(ops)
		r.agree(oncall, "pause cart at 30 for 30m")
		r.openHome(oncall)
		r.clickInHome(oncall, "Resume")
		assert.Contains(r, r.home(oncall), "Please confirm")
		r.clickInHome(oncall, "Resume anyway")
		r.assertHolds("cart", "free")
	})
}

func (r *rig) handOver(from, to string) {
	r.Helper()
	r.openHome(from)
	r.clickInHome(from, "Hand over all…")
	r.submit(from, map[string]string{"person": to})
}

func TestAHandOverIsAcceptedUnderOnesOwnRights(t *testing.T) {
	play(t, "", []string{"cart", "db", "web", "mail", "late"}, func(r *rig) {
		r.onlyChannelsHaveRights(ops, routed)
		r.agree(oncall, "freeze cart db for 1h")
		r.sendIn(routed, oncall, "freeze web for 2h")
		r.send(oncall, "freeze mail for 3h")
		r.handOver(oncall, oncall)
		assert.Equal(r, map[string]string{"person": "Pick somebody else."}, r.slack.Forms()[oncall].Errors)
		r.submit(oncall, map[string]string{"person": lead})
		assert.Contains(r, r.home(oncall), "stays yours")
		offer := r.saw("asks you to take over", "shop/cart", "shop/db", "shop/web", "shop/mail")
		assert.Equal(r, fakeslack.DirectChannel(lead), offer.Channel)
		assert.Equal(r, oncall, r.record("cart").Spec.Owner.User)

		r.send(oncall, "extend mail by 1h")
		r.send(oncall, "freeze late")
		r.leave(lead, routed)
		r.click(lead, offer, "Accept")
		time.Sleep(aWhile)
		r.saw("only part", "Not allowed here", "`shop/mail`: not yours")
		assert.NotEmpty(r, r.now(offer).Buttons(), "the rest can be accepted later")
		for app, owner := range map[string]string{"cart": lead, "db": lead, "web": oncall, "mail": oncall, "late": oncall} {
			assert.Equal(r, owner, r.record(app).Spec.Owner.User, app)
		}
		assert.Equal(r, ops, r.record("cart").Spec.Owner.Channel)
		assert.Equal(r, ops, r.saw("took over", "2 autoscalers").Channel)
	})
}

func TestAHandOverOfManyPauses(t *testing.T) {
	var apps []string
	for i := range 24 {
		apps = append(apps, fmt.Sprint("app-", i))
	}
	play(t, "", apps, func(r *rig) {
		for _, app := range apps {
			r.send(oncall, "freeze "+app)
		}
		r.handOver(oncall, lead)
		assert.Contains(r, r.home(oncall), "And 11 more")
		offers := r.showing("asks you to take over")
		require.Len(r, offers, 2)
		for _, offer := range append(offers, offers[1]) {
			r.click(lead, offer, "Accept")
			time.Sleep(time.Minute)
		}
		assert.Len(r, r.showing("taken over everything"), 3)
		assert.Empty(r, r.now(offers[0]).Buttons())
		assert.Len(r, r.showing("took over"), len(apps))
		assert.Contains(r, r.openHome(oncall), "Nothing is paused")
	})
}
