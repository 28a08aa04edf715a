package command

import (
	"context"
	"errors"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/cluster/preflight"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/kube"
)

// checkWithin bounds the look at the records that comes before an answer about a failure.
const checkWithin = 3 * time.Second

// shownRefusal is a request that was turned down, with an answer that is more than a sentence.
type shownRefusal struct {
	why     string
	message view.Message
}

func (r *shownRefusal) Error() string { return r.why }

func refuseWith(why error, message view.Message) error { return &shownRefusal{why.Error(), message} }

// failures turns errors into answers. It says that nothing was changed only where that is certain.
type failures struct {
	fleet   fleet.Fleet
	journal *journal.Journal
	log     *slog.Logger
}

// explain reports false for a second delivery of a request, which gets no answer.
func (f failures) explain(ctx context.Context, c *call, err error) (_ view.Message, answer bool) {
	log := f.log.With("user", c.delivery.User, "channel", c.delivery.Channel)
	ctx, cancel := context.WithTimeout(ctx, checkWithin)
	defer cancel()
	_, recorded := errors.AsType[*request.FailedError](err)

	message, refused := f.refusal(ctx, c, err)
	switch {
	case errors.Is(err, journal.ErrHandled), refused && !recorded && f.repeats(ctx, c):
	case refused:
		log.WarnContext(ctx, "refused", "why", err.Error())
		c.outcome = "refused"
		return message, true
	default:
		certain, handled := recorded || c.onlyReads, error(nil)
		if !certain && !errors.Is(err, kube.ErrUnclear) {
			certain, handled = f.abandon(ctx, c)
		}
		if handled == nil {
			log.ErrorContext(ctx, "failed", "error", err)
			c.outcome = "failed"
			return failure(f.fleet[api.LocalCluster].Health.Explain(err), outcomeOf(c, certain), c.byHand), true
		}
	}
	log.InfoContext(ctx, "ignored a repeated request")
	c.outcome = "repeated"
	return view.Message{}, false
}

// refusal shows a request that was turned down on purpose. It reports false for any other error.
func (f failures) refusal(ctx context.Context, c *call, err error) (view.Message, bool) {
	if shown, is := errors.AsType[*shownRefusal](err); is {
		return shown.message, true
	}
	if outdated, is := errors.AsType[*hold.Outdated](err); is {
		return view.Outdated(outdated.Selection), true
	}
	if forbidden, is := errors.AsType[*access.Forbidden](err); is {
		checker := preflight.Checker{Cluster: f.fleet[forbidden.Object.Cluster]}
		return view.Refused(forbidden, forbidden.Grant(func(role string) bool { return checker.HasClusterRole(ctx, role) })), true
	}
	switch refused, is := errors.AsType[*refusal.Error](err); {
	case errors.Is(err, api.ErrTooLarge):
		return view.Mistake("That is more than one record can hold, so I changed nothing. Split it with `-n`, `-l` or a glob."), true
	case !is:
		return view.Message{}, false
	case errors.Is(err, access.ErrAlertsOnly) && c.byHand != "":
		return view.ByHand(refused.Text+" To do it by hand:", c.byHand), true
	case len(refused.Commands) > 0:
		return view.ByHand(refused.Text, refused.Commands...), true
	case refused.Needless:
		return view.Note(refused.Text), true
	default:
		return view.Mistake(refused.Text), true
	}
}

// repeats reports whether a refusal is of a second delivery, which has been judged by the effects of the first.
func (f failures) repeats(ctx context.Context, c *call) bool {
	if c.onlyReads || !f.fleet[api.LocalCluster].Health.DownSince().IsZero() {
		return false
	}
	earlier, _ := f.journal.Get(ctx, c.Name) // in doubt, answer
	return earlier != nil
}

func (f failures) abandon(ctx context.Context, c *call) (certain bool, handled error) {
	by := api.Person{User: c.delivery.User, Channel: c.delivery.Channel}
	if c.confirms != "" {
		return request.AbandonAnswer(ctx, f.journal, c.confirms, by)
	}
	return request.Abandon(ctx, f.journal, c.Name, by)
}

// outcomeOf takes certain, which is true if nothing was changed, and nothing will be.
func outcomeOf(c *call, certain bool) string {
	switch {
	case c.onlyReads:
		return "So I cannot answer."
	case certain:
		return "Nothing was changed, and nothing will be later."
	}
	return "I could not record that either, so check how it stands before you try again."
}

// failure words the bot's own failure.
func failure(err error, outcome, byHand string) view.Message {
	switch {
	case errors.Is(err, kube.ErrUnclear):
		return view.Failed("The cluster gave no clear answer, so I cannot tell yet whether that went through. "+
			"If it does, it will be within two minutes, and I will post it.", err, byHand)
	case errors.Is(err, access.ErrDirectory):
		return view.Failed("I could not look you up in Slack. "+outcome+" Try again in a moment.", err, "")
	case errors.Is(err, kube.ErrUnreachable):
		return view.Failed("*I cannot reach the cluster*: its API server is unreachable. "+outcome, err, byHand)
	case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
		return view.Failed("The cluster has refused *my own ServiceAccount*. "+outcome+" Tell whoever runs me.", err, byHand)
	}
	return view.Failed("I could not get what I need from the cluster. "+outcome, err, byHand)
}
