package hold

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/keda"
)

// entryFor is the entry of the hold that a target starts.
func entryFor(op *api.Operation, target *api.Target) entry {
	starts := entry(target.Write)
	if target.Starts != nil {
		starts = target.Starts
	}
	if intent.Of(op).Kind == intent.Follow {
		return starts
	}
	name := op.Name
	if op.Spec.By.User == "" && target.Terms == nil { // a terminal stores no Operation
		name = ""
	}
	if target.Hold.Is(api.ModeReplicas) && target.Previous != nil {
		starts = starts.with(entry{api.AnnotationPrevious: fmt.Sprint(*target.Previous)})
	}
	return starts.signed(name, op.FirstTerms(target))
}

// annotationsFor returns every pause annotation that the target should have afterwards.
func annotationsFor(op *api.Operation, target *api.Target) map[string]string {
	entries := entriesIn(target.Stays)
	if intent.MakesPause(target) {
		entries = slices.Insert(entries, target.Place, entryFor(op, target))
	}
	return annotated(target.Write, entries)
}

func entriesIn(holds []api.FoundPause) []entry {
	entries := make([]entry, len(holds))
	for i := range holds {
		entries[i] = holds[i].Written
	}
	return entries
}

// lists reports whether an object's annotations show the hold that an Operation has made.
func lists(live map[string]string, operation string) bool {
	return live[api.AnnotationOperation] == operation || strings.Contains(live[api.AnnotationHolds], strconv.Quote(operation))
}

// sameHold leaves our notes aside.
func sameHold(a, b map[string]string) bool { return maps.Equal(keda.Holding(a), keda.Holding(b)) }

// holdsCount reports whether a hold keeps a workload at one count.
func holdsCount(kind string, hold *api.Hold) bool { return kind == keda.ScaledObject && hold.Stops() }
