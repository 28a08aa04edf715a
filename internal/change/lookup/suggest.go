package lookup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

const (
	// SuggestFor is how long the type-ahead caches a review, since it asks at every keystroke. A change never uses that cache.
	SuggestFor = 30 * time.Second
	// mostSuggestions keeps the answer under the 20 kB that Socket Mode takes.
	mostSuggestions = 50
	// fewEnough is the number of objects or namespaces up to which each one is reviewed.
	fewEnough = 16
)

// Suggest returns the likeliest objects that have every word in their name, and that the caller may pause or limit.
// It remembers the answers in reviews.
func (s *Search) Suggest(ctx context.Context, words []string, reviews *kube.Memo[bool]) ([]Entry, error) {
	entries, err := s.likeliest(ctx, words)
	if err != nil {
		return nil, err
	}
	mayPause := func(ctx context.Context, object api.ObjectRef) (bool, error) { return s.mayHold(ctx, object, reviews) }
	if len(entries) <= fewEnough {
		return parallel.Filter(ctx, entries, func(ctx context.Context, e Entry) (bool, error) { return mayPause(ctx, e.ObjectRef) })
	}
	granted, err := s.granted(ctx, Scopes(entries), mayPause)
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return !granted.Has(scopeOf(e.ObjectRef)) })
	return entries[:min(len(entries), mostSuggestions)], err
}

// likeliest lists the objects that have every word in their name. No rights have been checked.
func (s *Search) likeliest(ctx context.Context, words []string) ([]Entry, error) {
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
	return entries, nil
}

func (s *Search) mayHold(ctx context.Context, object api.ObjectRef, reviews *kube.Memo[bool]) (bool, error) {
	return reviews.Get(ctx, fmt.Sprint(s.caller.Subject, object), func(ctx context.Context) (bool, error) {
		may, err := s.May(ctx, intent.VerbFor(object.Kind, &api.Hold{Mode: api.ModeCurrent}), object)
		if !may && err == nil && s.caller.Config.AllowLimits {
			return s.May(ctx, authz.Limit, object)
		}
		return may, err
	})
}

// maxSingleReviews is how many objects are reviewed one by one before a form is refused. With more, its trigger would expire.
const maxSingleReviews = 100

// RequireAnyToHold refuses a caller to whom the type-ahead could suggest nothing.
func (s *Search) RequireAnyToHold(ctx context.Context, reviews *kube.Memo[bool]) error {
	found, err := s.Suggest(ctx, nil, reviews)
	if len(found) > 0 || err != nil {
		return err
	}
	entries, err := s.likeliest(ctx, nil)
	if err != nil {
		return err
	}
	// A Role can also name single objects.
	found, err = parallel.Filter(ctx, entries[:min(len(entries), maxSingleReviews)], func(ctx context.Context, e Entry) (bool, error) {
		return s.mayHold(ctx, e.ObjectRef, reviews)
	})
	if len(found) > 0 || err != nil {
		return err
	}
	return cmp.Or(s.caller.Require(ctx, s.AsTyped(Query{}), intent.Need{Verb: authz.Freeze}),
		refusal.New("There is no autoscaler that you may pause from this channel. "+refusal.Command("whoami")+" shows your rights."))
}
