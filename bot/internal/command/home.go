package command

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/hold/window"
)

// home draws the Home tab. It shows what is someone's own, as a reminder does, so it asks for no right.
type home struct {
	slack     *send.Client
	pauses    *hold.Reader
	schedules *window.Schedules
	local     *fleet.Cluster
}

// publish puts the answer to a click, if there is one, at the top. Such a click has no other place for it.
func (h home) publish(ctx context.Context, c *call, answer view.Message) error {
	if c.outcome == "blocked" {
		answer = view.Mistake("That did not go through for everything. My message about it says why.")
	}
	err := h.slack.PublishHome(ctx, c.delivery.User, h.draw(ctx, c, answer))
	if err != nil && !answer.Empty() {
		_, fallback := h.slack.Post(ctx, send.Place{Channel: c.delivery.User}, answer)
		return errors.Join(err, fallback)
	}
	return err
}

func (h home) draw(ctx context.Context, c *call, answer view.Message) slack.HomeTabViewRequest {
	if c.Caller == nil {
		return view.BareHome(answer)
	}
	ctx, cancel := context.WithTimeout(ctx, decideWithin)
	defer cancel()
	groups, err := h.pauses.OwnedBy(ctx, c.Caller.User)
	if err != nil {
		return view.BareHome(answer.Then(failure(h.local.Health.Explain(err), "So I cannot show your pauses.", "")))
	}
	return view.Home(answer, groups, comingWindows(h.schedules, c.Caller.User))
}

// comingWindows lists someone's windows that have a start left, the soonest first.
func comingWindows(schedules *window.Schedules, user string) []window.Listed {
	windows := schedules.List(func(s *api.Schedule) bool { return s.Spec.By.User == user && !nextStart(s).IsZero() })
	slices.SortStableFunc(windows, func(a, b window.Listed) int { return nextStart(a.Schedule).Compare(nextStart(b.Schedule)) })
	return windows
}

// nextStart is zero if there is none.
func nextStart(schedule *api.Schedule) time.Time {
	for _, start := range window.Next(schedule, 1) {
		return start
	}
	return time.Time{}
}
