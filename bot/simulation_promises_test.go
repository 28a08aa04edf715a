package bot

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

func (s *simulation) checkPromises() {
	for _, app := range s.apps {
		s.checkRecord(app)
	}
	s.checkRequests()
	s.checkWrites()
	s.checkAmendments()
	s.checkRepeats()
	if !s.outsiders {
		s.neverSaw("outside kedabot")
	}
}

// checkRecord: there is no hold without a record, and no deadline that nobody is notified of.
func (s *simulation) checkRecord(app string) {
	if hold, kept := s.kept[app]; kept {
		assert.Equal(s, hold, s.hold(app), "%s: another's change was overwritten", app)
	}
	annotations := s.annotations(app)
	if annotations[keda.Limit] == "" {
		s.assertBounds(app, ownBounds)
	}
	var recorded []string
	for _, record := range s.records(app) {
		recorded = append(recorded, record.Spec.Operation)
		s.checkDeadline(record)
	}
	listed := operationName.FindAllString(cmp.Or(annotations[api.AnnotationHolds], annotations[api.AnnotationOperation]), -1)
	assert.Subset(s, listed, recorded, "%s: a record of a hold that is not there", app)
	if !s.wasHeldByHand(app) {
		assert.Subset(s, recorded, listed, "%s: a hold with no record: %v", app, annotations)
	}
}

var operationName = regexp.MustCompile(`op-[0-9a-f]+`)

func (s *simulation) checkDeadline(record *api.Pause) {
	app := record.Spec.Object.Name
	if !record.Spec.Overdue(time.Now().Add(-time.Minute)) {
		return
	}
	// A limit with a minimum of 0 lets it go idle, which an automatic end must ask about.
	asks := record.Status.Obstacle != nil && strings.Contains(record.Status.Obstacle.Summary, "straight to zero")
	if record.Spec.AutoResume != "" && !s.outsiders && !asks {
		assert.Fail(s, "an untouched pause was not resumed", "%s: %+v", app, record.Status.Obstacle)
	}
	// Someone who takes over an overdue pause knows of its deadline.
	phrases := []string{"time is up", "shop/" + app, fmt.Sprint("It was planned until <!date^", record.Spec.Until.Unix())}
	if record.Spec.Hold.WarmUp {
		phrases = []string{"not finished", "shop/" + app}
	}
	assert.True(s, slices.ContainsFunc(s.slack.Messages(), func(m message) bool { return shows(asPosted(m), phrases) }),
		"%s: a lost reminder: %+v", app, record)
}

// wasHeldByHand reports whether kubectl has paused an app since it was last free. Notes of ours may have stayed behind for that.
func (s *simulation) wasHeldByHand(app string) (byHand bool) {
	for _, scaler := range fakecluster.History[keda.Scaler](s.cluster, "scaledobjects") {
		if scaler.Name == app {
			byHand = len(scaler.HoldAnnotations()) > 0 && (byHand || s.byHand[scaler.ResourceVersion])
		}
	}
	return byHand
}

func asPosted(m message) fakeslack.Content { return append(slices.Clone(m.Earlier), m.Content)[0] }

// changedBy lists the objects that an Operation, which may be nil, has changed.
func changedBy(op *api.Operation) (objects []api.ObjectRef) {
	if op == nil {
		return nil
	}
	for i, result := range op.Status.Results {
		if result.Written() {
			objects = append(objects, op.Spec.Targets[i].Object)
		}
	}
	for i, state := range op.Status.Edits {
		if edit := op.Spec.Edit; state == api.EditMade && len(edit.Objects) > 0 {
			objects = append(objects, edit.Objects[i])
		} else if state == api.EditMade {
			objects = append(objects, edit.Scope.Ref())
		}
	}
	return objects
}

var denial = regexp.MustCompile(`(?i)nothing was changed|changed nothing|\*failed\*`)

// checkRequests: a button changes only what its message shows, and no answer denies a change that was made.
func (s *simulation) checkRequests() {
	for _, request := range s.sent {
		op := fakecluster.Get[api.Operation](s.cluster, "operations", request.operation)
		changed := changedBy(op)
		if len(changed) == 0 {
			continue
		}
		for _, object := range changed {
			if request.shown != "" {
				assert.Contains(s, request.shown, object.Path(), "%q changed what its message does not show", request.what)
			}
		}
		// A question that was pressed again may have been started by the other press.
		presses := slices.DeleteFunc(slices.Clone(s.sent), func(other sent) bool { return other.operation != request.operation })
		s.checkShown(request, op)
		if len(presses) == 1 && len(op.Status.Edits) <= len(changed) {
			s.mutex.Lock()
			assert.NotRegexp(s, denial, s.replies[request.responseURL], "%q changed %v", request.what, changed)
			s.mutex.Unlock()
		}
	}
}

// checkWrites: each change of a hold that the bot has made has a record that does not call it failed.
func (s *simulation) checkWrites() {
	operations, last := s.operations(), map[string]map[string]string{}
	for _, scaler := range fakecluster.History[keda.Scaler](s.cluster, "scaledobjects") {
		before, after := last[scaler.Name], scaler.HoldAnnotations()
		last[scaler.Name] = after
		if s.byHand[scaler.ResourceVersion] || maps.Equal(keda.Holding(before), keda.Holding(after)) || wentBack(before, after) {
			continue
		}
		assert.True(s, slices.ContainsFunc(operations, func(op *api.Operation) bool {
			for i := range op.Status.Results {
				target := &op.Spec.Targets[i]
				if target.Object.Name == scaler.Name && op.Stage(i) != api.StageFailed && maps.Equal(target.Before, before) &&
					maps.Equal(target.Write, keda.Holding(after)) {
					return true
				}
			}
			return false
		}), "%s went from %v to %v, and no record owns up to it", scaler.Name, before, after)
	}
}

// wentBack reports whether a one-way pause has got back to its count, and goes on from there.
func wentBack(before, after map[string]string) bool {
	in, out := keda.HoldOf(keda.ScaledObject, after).Directions()
	return (in || out) && before[keda.PausedReplicas] != "" && before[api.AnnotationOperation] == after[api.AnnotationOperation]
}

// checkShown: a button acts on no hold that its message did not describe.
func (s *simulation) checkShown(request sent, op *api.Operation) {
	kind := intent.Of(op).Kind
	if request.shown == "" || kind != intent.Lift && kind != intent.Adopt && kind != intent.Resume {
		return
	}
	for _, target := range op.Spec.Targets {
		if len(target.Questions) > 0 && !strings.Contains(request.shown, "Please confirm") {
			continue // this press only led to a question, whose own press is checked
		}
		holds := target.Ended()
		if kind == intent.Adopt {
			holds = []api.FoundPause{{Hold: *target.Hold}}
		}
		for _, found := range holds {
			shape := keda.ShapeOf(target.Object.Kind, found.Hold)
			count := ""
			if found.Hold.Replicas != nil {
				count = fmt.Sprint(*found.Hold.Replicas)
			}
			words := []string{shape.Name, shape.State}
			if found.Hold.Stops() {
				words = append(words, "olding at "+count, "Held at "+count, "about to be handed back")
			}
			if kind != intent.Adopt { // these leave the shape to an earlier message about the same hold
				words = append(words, "will not scale", "outside kedabot", "requested", "overridden", "not confirmed", "no longer holds", "I will")
			}
			if !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(request.shown, word) }) {
				s.Errorf("%q acted on a %s, and its message showed:\n%s", request.what, shape.Name, request.shown)
			}
		}
	}
}

// checkAmendments is checkWrites for the terms of a pause.
func (s *simulation) checkAmendments() {
	operations, last := s.operations(), map[types.UID]api.Terms{}
	for _, record := range fakecluster.History[api.Pause](s.cluster, "pauses") {
		before, known := last[record.UID]
		last[record.UID] = record.Spec.Terms
		if !known || before.Same(record.Spec.Terms) {
			continue
		}
		assert.True(s, slices.ContainsFunc(operations, func(op *api.Operation) bool {
			for i, amendment := range ptr.Deref(op.Spec.Edit, api.Edit{}).Amendments {
				if amendment.Object == record.Spec.Object && amendment.Terms.Same(record.Spec.Terms) && op.Status.Edits[i] != api.EditFailed {
					return true
				}
			}
			return false
		}), "%s went from %+v to %+v, and no record owns up to it", record.Spec.Object.Name, before, record.Spec.Terms)
	}
}

// checkRepeats: only a crash makes a reminder come twice in a minute.
func (s *simulation) checkRepeats() {
	repeats, last := 0, map[string]float64{}
	for _, m := range s.slack.Messages() {
		if posted := asPosted(m); shows(posted, []string{"time is up"}) && len(posted.Buttons()) > 0 {
			at, err := strconv.ParseFloat(m.TS, 64)
			require.NoError(s, err)
			key := posted.Buttons()[0].Value
			if at-last[key] < 60 {
				repeats++
			}
			last[key] = at
		}
	}
	assert.LessOrEqual(s, repeats, s.crashes)
}
