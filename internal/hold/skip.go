package hold

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
)

func skipped(detail string) *api.Skip { return &api.Skip{Why: api.SkipOther, Detail: detail} }

// skipOf says why a batch leaves an object alone, given what came of planning it. It is nil if it does not.
func skipOf(wanted intent.Intent, target *api.Target, err error) *api.Skip {
	switch {
	case errors.Is(err, errNoCount):
		return skipped("it has no count to hold")
	case err != nil:
		return skipped(api.Clip(err.Error(), longestQuote))
	case target.VolumesAtRisk() != nil: // among many rows, a yes to that is too easily given
		finding, _, _ := strings.Cut(target.VolumesAtRisk().Text, ". ")
		return skipped("name it alone to go ahead. " + finding)
	case !wanted.Kind.Rules().Previewed:
		return nil
	case target.Hold.Resumes():
		return skipOfResume(wanted.By, target.Ends)
	}
	return skipOfPause(wanted.By, target)
}

func skipOfResume(by api.Person, ends *api.FoundPause) *api.Skip {
	switch {
	case ends.Window != "" && !ends.Outside:
		return skipped("the window `" + ends.Window + "` holds it, so resume it alone, or `for` a while")
	case ends.Outside || ends.Owner.User != by.User:
		return skipped("its " + ends.Hold.Noun() + " was made " + whose(ends) + ", so resume it alone, or from the message about that")
	}
	return nil
}

func skipOfPause(by api.Person, target *api.Target) *api.Skip {
	rivals, mode := slices.Concat(target.Overrides(), target.Ended()), target.Hold.Mode
	// A window would end by itself in the middle of the incident, so a pause goes ahead over it.
	rivals = slices.DeleteFunc(rivals, func(found api.FoundPause) bool { return found.Window != "" && !found.Outside })
	staysAtZero := (mode == api.ModeCurrent || mode == api.ModeScaleOut) && ptr.Deref(target.Replicas, 1) == 0
	if staysAtZero && target.Terms == nil && len(rivals) == 0 {
		return skipped(fmt.Sprintf("it is at zero, where a freeze would keep it · now 0, peak %d", ptr.Deref(target.Peak, api.Peak{}).Replicas))
	}
	for _, rival := range rivals {
		switch {
		case rival.IsOf(by) && by.User == "": // a script that is run again must still wait for the result
		case rival.IsOf(by) && !rival.Outside && target.Terms == nil && mode != api.ModeCurrent && !target.Hold.Same(&rival.Hold):
		case rival.Hold.Limits():
			return &api.Skip{Why: api.SkipLimited, Detail: whose(&rival)}
		default:
			return &api.Skip{Why: api.SkipPaused, Detail: whose(&rival)}
		}
	}
	return nil
}

func whose(found *api.FoundPause) string {
	if found.Outside || !found.Owned() {
		return "outside kedabot"
	}
	return "by " + cmp.Or(found.Owner.Name, found.Owner.User)
}
