package view

import (
	"fmt"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

func limitWords(limit api.Bounds) mrkdwn { return sentence(limit.Words()) }

// scalesWithin takes both of an object's bounds.
func scalesWithin(kind string, bounds *api.Bounds) mrkdwn {
	if kind == keda.ScaledJob {
		return "it may run up to " + plural(*bounds.Max, "Job")
	}
	return format("it autoscales between %s and %s", number(*bounds.Min), number(*bounds.Max))
}

// limitedHeadline is for a limit that has been confirmed. replicas is the count then.
func limitedHeadline(target *api.Target, replicas *int32) mrkdwn {
	if target.Effect().Stops() {
		return format("%s %s is *limited to %s*. Once it is no longer paused, %s.",
			heldIcon(target.Hold), name(target.Object), limitWords(target.Hold.Limit), scalesWithin(target.Object.Kind, target.Bounds))
	}
	var moved mrkdwn
	if was := target.Replicas; was != nil && replicas != nil && *was != *replicas {
		moved = format(" It went from %s to %s.", number(*was), number(*replicas))
	}
	return format("%s %s is *limited to %s*: %s.%s",
		heldIcon(target.Hold), name(target.Object), limitWords(target.Hold.Limit), scalesWithin(target.Object.Kind, target.Bounds), moved)
}

// raiseButton is for an object whose load calls for a count above its maximum.
func raiseButton(object api.ObjectRef, count int32) button {
	const mostInButton = 999_999_999
	count = min(count, mostInButton)
	return button{
		label:  fmt.Sprintf("Raise for 2h (to %d)", count),
		action: Action{Verb: Raise, Record: api.PauseName(object), Number: int(count)}, style: slack.StylePrimary,
	}
}

// heldCounts is "2 paused", or "2 paused, 1 limited".
func heldCounts[T any](items []T, pause func(T) *api.FoundPause) mrkdwn {
	var paused, limited int
	for _, item := range items {
		if found := pause(item); found != nil && found.Hold.Limits() {
			limited++
		} else if found != nil {
			paused++
		}
	}
	if limited == 0 {
		return number(paused) + " paused"
	}
	return format("%s paused, %s limited", number(paused), number(limited))
}
