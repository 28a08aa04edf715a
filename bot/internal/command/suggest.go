package command

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/parallel"
)

// SuggestFor is how long a review counts for the type-ahead, which asks at every key. It never counts for a change.
const SuggestFor = 30 * time.Second

// mostSuggestions keeps the answer under the 20 kB that Socket Mode takes.
const mostSuggestions = 50

// Suggest implements transport.Handler. An option's value is a UID, since a name can be too long for one.
func (h *Handler) Suggest(ctx context.Context, request transport.Request) []*slack.OptionBlockObject {
	c := h.inForm(ctx, request)
	if c == nil || !c.caller.listed {
		return nil
	}
	words := strings.Fields(strings.ToLower(*request.Form.Query))
	entries, err := c.cached(ctx, grammar.Args{}, func(scaler *keda.Scaler) bool {
		path := scaler.Namespace + "/" + scaler.Name
		return !slices.ContainsFunc(words, func(word string) bool {
			return !strings.Contains(path, word) && !strings.Contains(scaler.Target().Name, word)
		})
	})
	if err == nil {
		entries, err = c.pausable(ctx, entries, words)
	}
	if err != nil {
		h.Log.WarnContext(ctx, "could not suggest", "error", err)
	}
	options := make([]*slack.OptionBlockObject, len(entries))
	for i, e := range entries {
		options[i] = view.TargetOption(e.ObjectRef, len(h.Fleet) > 1)
	}
	return options
}

// pausable returns the likeliest of the entries that the caller may pause, and reviews no more namespaces than that takes.
func (c *call) pausable(ctx context.Context, entries []entry, words []string) (found []entry, err error) {
	rank := func(e entry) (rank int) {
		if !slices.Contains(words, e.Name) {
			rank += 2
		}
		if e.Namespace != string(c.caller.settings.Namespace) {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return rank(a) - rank(b) })
	mayPause := func(ctx context.Context, object api.ObjectRef) (bool, error) {
		return c.Suggested.Get(fmt.Sprint(c.caller.subject, object), func() (bool, error) {
			return c.mayInSearch(ctx, verbFor(object.Kind, &api.Hold{Mode: api.ModeCurrent}), object)
		})
	}
	if len(entries) <= reviewsAtOnce {
		return parallel.Filter(ctx, entries, func(ctx context.Context, e entry) (bool, error) { return mayPause(ctx, e.ObjectRef) })
	}
	for some := range slices.Chunk(scopes(entries), 4*reviewsAtOnce) {
		open, err := parallel.Filter(ctx, some, mayPause)
		for _, e := range entries {
			if len(found) < mostSuggestions && slices.Contains(open, scopeOf(e.ObjectRef)) {
				found = append(found, e)
			}
		}
		if err != nil || len(found) == mostSuggestions {
			return found, err
		}
	}
	return found, nil
}
