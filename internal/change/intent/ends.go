package intent

import (
	"slices"

	"github.com/kedabot/kedabot/internal/api"
)

// This file says which holds each kind of request ends. No request ends any other.

func where(set []api.FoundPause, wanted func(*api.FoundPause) bool) []api.FoundPause {
	return slices.DeleteFunc(slices.Clone(set), func(found api.FoundPause) bool { return !wanted(&found) })
}

func first(holds []api.FoundPause) []api.FoundPause { return holds[:min(len(holds), 1)] }

func none(Intent, api.Target, []api.FoundPause) ([]api.FoundPause, error) { return nil, nil }

// authorsOwn picks the author's holds that name nothing more than the new one does. A hold that ends by itself replaces none,
// since its author counts on what was there before.
func authorsOwn(request Intent, target api.Target, set []api.FoundPause) ([]api.FoundPause, error) {
	own := where(set, func(found *api.FoundPause) bool {
		return found.IsOf(request.By) && found.Window == "" && found.Hold.Rows()&^target.Hold.Rows() == 0
	})
	switch {
	case request.By.User == "": // pipelines share an identity, so only the reason tells a retry from another job
		return where(own, func(found *api.FoundPause) bool { return found.Reason == request.Terms.Reason }), nil
	case request.Terms.AutoResume != "":
		return nil, nil
	case request.Batch: // its Undo can put back one hold for each object
		return first(own), nil
	}
	return own, nil
}

// toResume picks them all for someone who can then be asked which. A batch or a terminal ends one, and the author's own if there is one.
func toResume(request Intent, _ api.Target, set []api.FoundPause) ([]api.FoundPause, error) {
	switch {
	case len(set) == 0:
		return nil, ErrNotPaused
	case !request.Batch && request.By.User != "":
		return set, nil
	}
	own := where(set, func(found *api.FoundPause) bool { return found.IsOf(request.By) && found.Window == "" })
	sameJob := where(own, func(found *api.FoundPause) bool { return request.By.User == "" && found.Reason == request.Terms.Reason })
	if request.Terms.Reason == "" {
		sameJob = nil
	}
	return first(slices.Concat(sameJob, own, set)), nil
}

func named(request Intent, target api.Target, set []api.FoundPause) ([]api.FoundPause, error) {
	if picked, _ := namedIfAny(request, target, set); len(picked) > 0 {
		return picked, nil
	}
	return nil, ErrEnded
}

func namedIfAny(request Intent, _ api.Target, set []api.FoundPause) ([]api.FoundPause, error) {
	return where(set, func(found *api.FoundPause) bool { return slices.Contains(request.Of, found.ID()) }), nil
}

func namedAndUntouched(request Intent, target api.Target, set []api.FoundPause) ([]api.FoundPause, error) {
	picked, err := named(request, target, set)
	if err == nil && picked[0].Outside {
		return nil, ErrChanged
	}
	return picked, err
}

func withNoOwner(_ Intent, target api.Target, set []api.FoundPause) ([]api.FoundPause, error) {
	if picked := where(set, func(found *api.FoundPause) bool { return !found.Owned() && found.Hold.Same(target.Hold) }); len(picked) > 0 {
		return first(picked), nil
	}
	return nil, ErrEnded
}

// sameWindow picks what an earlier start of the window has left, so that those do not pile up.
func sameWindow(request Intent, _ api.Target, set []api.FoundPause) ([]api.FoundPause, error) {
	return where(set, func(found *api.FoundPause) bool { return found.Window != "" && found.Window == request.Terms.Window }), nil
}
