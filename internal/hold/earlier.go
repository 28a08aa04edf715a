package hold

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

// mostEarlier bounds how many pauses are remembered under another.
const mostEarlier = 5

// StillDue drops the earlier pauses whose own time is up.
func StillDue(earlier []api.EarlierPause) []api.EarlierPause {
	return slices.DeleteFunc(slices.Clone(earlier), func(e api.EarlierPause) bool { return e.Terms != nil && e.Terms.Overdue(time.Now()) })
}

// Waiting lists, of the pauses that lie under one with these terms, those that are due and that their owners count on coming back.
func Waiting(terms api.Terms, earlier []api.EarlierPause) []api.EarlierPause {
	return slices.DeleteFunc(StillDue(under(terms, earlier)), func(e api.EarlierPause) bool { return !e.Waits })
}

// under puts some pauses under one with these terms. If that ends by itself, they come back.
func under(terms api.Terms, earlier []api.EarlierPause) []api.EarlierPause {
	earlier = slices.Clone(earlier)
	for i := range earlier {
		earlier[i].Waits = earlier[i].Waits || terms.AutoResume != ""
	}
	return earlier
}

// replaced lists the pause that an object is under, and then those that are still due under that one.
func replaced(status *Status) []api.EarlierPause {
	earlier := []api.EarlierPause{{Hold: status.Pause.Hold, Write: keda.Holding(status.Seen.Annotations)}}
	earlier[0].Hold.WarmUp = false // put back later, it is a pause at its count
	if record := status.record; record != nil && !record.Spec.Owned() {
		earlier[0].Write = status.Seen.Annotations // with its deadline, so that it is recorded again
	} else if record != nil {
		earlier[0].Terms = &status.Pause.Terms
		earlier = append(earlier, StillDue(under(record.Spec.Terms, record.Spec.Earlier))...)
	}
	return earlier[:min(mostEarlier, len(earlier))]
}

// beforeBatch is what an undo puts back: how things would be if a change at that time had never been made.
// A pause that was overdue then was still holding, and only one that would have ended by itself since is left out.
func beforeBatch(earlier []api.EarlierPause, changedAt, now time.Time) []api.EarlierPause {
	if len(earlier) == 0 {
		return nil
	}
	if terms := earlier[0].Terms; terms != nil && terms.AutoResume != "" && terms.Overdue(now) && !terms.Overdue(changedAt) {
		return StillDue(earlier[1:])
	}
	return earlier
}

// renewed gives a pause that is put back after its deadline a new length, and a reminder in place of an automatic resume.
func renewed(terms api.Terms, length time.Duration) api.Terms {
	if terms.Overdue(time.Now()) {
		terms.For, terms.AutoResume, terms.Window = &metav1.Duration{Duration: length}, "", ""
	}
	return terms.From(time.Now())
}

// Returning is the pause that was just replaced, if it is to come back when one with these terms ends by itself. Otherwise it is nil.
func Returning(terms api.Terms, earlier []api.EarlierPause) *api.EarlierPause {
	end := terms.From(time.Now()).Until
	if terms.AutoResume == "" || end == nil || len(earlier) == 0 || earlier[0].Terms != nil && earlier[0].Terms.Overdue(end.Time) {
		return nil
	}
	return &earlier[0]
}

// CoversLimit reports whether a target's pause has taken the place of a limit, which now waits under it.
func CoversLimit(target *api.Target) bool {
	return !target.Hold.Resumes() && !target.Hold.Limits() && target.Ends != nil && target.Ends.Hold.Limits()
}
