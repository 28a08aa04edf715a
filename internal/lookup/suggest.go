package lookup

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/intent"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/parallel"
)

const (
	// SuggestFor is how long a review counts for the type-ahead, which asks at every key. It never counts for a change.
	SuggestFor = 30 * time.Second
	// mostSuggestions keeps the answer under the 20 kB that Socket Mode takes.
	mostSuggestions = 50
	// fewEnough is how many objects are reviewed one by one, and a quarter of how many namespaces are reviewed in one go.
	fewEnough = 16
)

// Suggest returns the likeliest objects that have every word in their name, and that the caller may pause or limit.
// It reviews no more namespaces than that takes, and remembers the answers in reviews.
func (s *Search) Suggest(ctx context.Context, words []string, reviews *kube.Memo[bool]) ([]Entry, error) {
	entries, err := s.Unchecked(ctx, Query{}, func(scaler *keda.Scaler) bool {
		path := scaler.Namespace + "/" + scaler.Name
		return !slices.ContainsFunc(words, func(word string) bool {
			return !strings.Contains(path, word) && !strings.Contains(scaler.Target().Name, word)
		})
	})
	if err != nil {
		return nil, err
	}
	rank := func(e Entry) (rank int) {
		if !slices.Contains(words, e.Name) {
			rank += 2
		}
		if e.Namespace != string(s.caller.Settings.Namespace) {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return rank(a) - rank(b) })
	mayPause := func(ctx context.Context, object api.ObjectRef) (bool, error) {
		return reviews.Get(ctx, fmt.Sprint(s.caller.Subject, object), func(ctx context.Context) (bool, error) {
			may, err := s.May(ctx, intent.VerbFor(object.Kind, &api.Hold{Mode: api.ModeCurrent}), object)
			if !may && err == nil && s.caller.Config.AllowLimits {
				return s.May(ctx, authz.Limit, object)
			}
			return may, err
		})
	}
	if len(entries) <= fewEnough {
		return parallel.Filter(ctx, entries, func(ctx context.Context, e Entry) (bool, error) { return mayPause(ctx, e.ObjectRef) })
	}
	var found []Entry
	for some := range slices.Chunk(Scopes(entries), 4*fewEnough) {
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
