package access

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/scheduler"
)

// withinLimits applies the channel's rules, which can only take rights away.
func (c *Caller) withinLimits(request *intent.Intent) error {
	switch request.Kind.Rules().Limits {
	case intent.NewPause:
		return c.allowsPause(request)
	case intent.NewDeadline:
		for _, target := range request.Targets {
			if err := c.allowsDeadline(target.Ends, target.Terms.Until); err != nil {
				return err
			}
		}
	case intent.NoLimits:
	}
	return nil
}

func (c *Caller) allowsPause(request *intent.Intent) error {
	terms := request.Terms
	if request.Edit != nil {
		terms.For = &request.Edit.Schedule.Spec.For
	}
	if c.Settings.NeedsReason() && terms.Reason == "" {
		return refusal.New("This channel needs a reason for every pause and limit. Add one, like `because database migration`.")
	}
	var length time.Duration
	switch {
	case terms.For != nil:
		length = terms.For.Duration
	case terms.Overdue(time.Now()):
		return refusal.New("The time that this was to end has passed. Send the command again.")
	case terms.Until != nil:
		length = time.Until(terms.Until.Time)
	}
	if most := c.Settings.MaxDuration.Duration; most > 0 && (length == 0 || length > most) {
		return refusal.New("A pause or a limit in this channel can last at most `" + scheduler.FormatDuration(most) + "`. Ask for less.")
	}
	return nil
}

// allowsDeadline holds a new deadline to the limits of the pause's channel and the caller's, counted from its start.
func (c *Caller) allowsDeadline(pause *api.FoundPause, until *metav1.Time) error {
	most := kube.Soonest(c.Settings.MaxDuration.Duration, c.Config.Channel(pause.Owner.Channel).MaxDuration.Duration)
	latest := pause.Since.Add(most)
	if most == 0 || until.Equal(pause.Until) || until != nil && !until.After(latest) {
		return nil
	}
	limit := "This " + pause.Hold.Noun() + " can last at most `" + scheduler.FormatDuration(most) + "` in all, "
	if left := time.Until(latest); left >= time.Second {
		return refusal.New(limit + "which is another `" + scheduler.FormatDuration(left) + "` from now. Ask for less.")
	}
	return refusal.New(limit + "and has used that up. Resume it, or start a new one.")
}
