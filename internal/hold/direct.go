package hold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

// Direct plans, makes and watches a change as the bot does, but under the caller's own credentials and with no record.
// The annotations are all that it knows of a pause, and all that it leaves.
type Direct struct {
	planner *planner
	// by is the caller's name in Kubernetes.
	by string
}

// NewDirect makes no request.
func NewDirect(connection fleet.Connection, by string) *Direct {
	id := connection.Cluster.ID
	objects, settings := objects{fleet.Fleet{id: connection.Cluster}, fleet.Writers{id: connection.Writer}}, config.Defaults()
	settings.AllowLimits = true // that setting binds the bot, and not someone's own credentials
	return &Direct{by: by, planner: &planner{objects: objects, config: config.NewLive(settings)}}
}

// Status reads an object. The owner of its pause is whoever the annotations name.
func (d *Direct) Status(ctx context.Context, object api.ObjectRef) (*Status, error) {
	seen, err := d.planner.objects.observe(ctx, object)
	if err != nil {
		return nil, err
	}
	cluster, _ := d.planner.objects.cached(object)
	status := &Status{Object: object, Seen: seen, Peak: cluster.Inventory.Peak(object, seen.Replicas), Set: Annotated(seen.Scaler)}
	if first := status.Set.First().Pause; first != nil && first.Hold.Mode == api.ModeCurrent && first.Written[keyCount] == "" {
		first.Previous = seen.Replicas // a freeze has not moved it
	}
	return status, nil
}

// Annotated is an object's set as its annotations alone tell it.
func Annotated(scaler *keda.Scaler) (set Set) {
	live := scaler.HoldAnnotations()
	for i, e := range entriesOf(scaler.Kind, live, nil) {
		found := &api.FoundPause{
			Hold: *keda.HoldOf(scaler.Kind, e), Operation: e.operation(), Written: e,
			Terms: api.Terms{Owner: api.Person{Name: e[api.AnnotationPausedBy]}, Reason: e[api.AnnotationReason], Until: api.Deadline(e)},
		}
		// Notes can be left behind, so they do not count for a pause that something else has written since.
		if i == 0 && live[api.AnnotationHolds] == "" {
			found.Manager = outsider(scaler.PauseWriter().Manager)
		}
		if found.Manager == "" {
			found.Previous = e.previous()
		}
		set = append(set, Standing{Pause: found, Overridden: found.Hold.Decides(set.Holds()) == 0})
	}
	return set
}

// Planned is a change to one object that has yet to be made. Its questions are for the caller to answer.
type Planned struct {
	api.Target
	// Terms are those of the hold that it starts.
	Terms api.Terms
	// Skip says why a batch leaves the object alone.
	Skip *api.Skip
	// Others is true if it ends a hold that is not the caller's.
	Others bool
}

// Plan works out the start of a hold, or the end of one if that is nil or a warm-up. Of wanted, it takes the terms and how a batch goes.
func (d *Direct) Plan(ctx context.Context, status *Status, hold *api.Hold, wanted intent.Intent) (Planned, error) {
	wanted.Kind, wanted.By = intent.Pause, api.Person{Name: d.by}
	if hold.Resumes() && len(status.Set) > 0 {
		wanted.Kind = intent.Resume
	} else if hold.Resumes() {
		hold = nil
	}
	planned := Planned{Target: api.Target{Object: status.Object, Hold: hold}, Terms: wanted.Terms}
	err := d.planner.planFrom(ctx, wanted, &planned.Target, status)
	if _, impossible := errors.AsType[*ImpossibleError](err); wanted.Batch && (err == nil || impossible) &&
		(hold != nil || planned.Ends != nil) {
		planned.Skip, err = skipOf(wanted, &planned.Target, err), nil
	}
	if planned.Hold.WarmsUp() { // so that a running bot ends it, if this process cannot
		planned.Terms.For, planned.Terms.AutoResume = &metav1.Duration{Duration: warmUpWithin}, api.AutoResumeSafe
	}
	planned.Others = planned.Ends != nil && !planned.Ends.IsOf(wanted.By)
	return planned, err
}

// DescribeFound words a pause as plain text.
func DescribeFound(found *api.FoundPause) string {
	words := []string{Describe(&found.Hold)}
	if by := cmp.Or(found.Owner.Name, found.Manager); by != "" {
		words = append(words, "by "+by)
	}
	if found.Owner.Name != "" && found.Manager != "" {
		words = append(words, "through "+found.Manager)
	}
	if found.Until != nil {
		words = append(words, "until "+found.Until.UTC().Format(time.RFC3339))
	}
	if found.Reason != "" {
		words = append(words, fmt.Sprintf("because %q", found.Reason))
	}
	return strings.Join(words, " ")
}

// Change is one that has been written. Its Operation is not stored.
type Change struct {
	*api.Operation
	objects objects
}

// Apply writes a planned change. If that is refused, the Change has the Failure. With an error, its outcome is not known.
func (d *Direct) Apply(ctx context.Context, planned Planned, dryRun bool) (*Change, error) {
	objects, target, terms := d.planner.objects, planned.Target, planned.Terms
	change := &Change{objects: objects, Operation: &api.Operation{Status: api.Begun(api.PhaseRunning), Spec: intent.Intent{
		Kind: intent.Pause, By: api.Person{Name: d.by}, Terms: terms, Targets: []api.Target{target},
	}.Spec()}}
	change.Name, change.Status.Results = api.OperationName(change.Started().String()),
		[]api.Result{{State: api.StateRequested, WrittenAt: new(metav1.Now())}}
	if target.Hold == nil && target.Ends == nil {
		return change, nil
	}
	err := objects.change(ctx, changeFor(change.Operation, &target, dryRun))
	if _, denied := errors.AsType[*k8s.Denial](err); !denied && (apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)) {
		change.Status.Results[0] = api.Result{State: api.StateFailed, Failure: &api.Failure{Summary: "You may not patch it.", Quote: err.Error()}}
	} else if failure := objects.failureOf(err, &target); failure != nil {
		change.Status.Results[0] = api.Result{State: api.StateFailed, Failure: failure}
	} else if err != nil {
		return nil, err
	} else if !dryRun {
		event := eventFor(change.Operation, &target)
		event.Reason = strings.Replace(event.Reason, "Slack", "Terminal", 1)
		if target.Hold.Resumes() {
			event.Resumer, event.Ended = d.by, target.Ends.Operation
		}
		_ = objects.writers.Record(ctx, event) // not every caller may create Events, and the audit log has the patch
	}
	return change, nil
}

// Look brings the result up to date.
func (c *Change) Look(ctx context.Context) {
	target, result := c.Spec.Targets[0], &c.Status.Results[0]
	target.Replicas = nil // a script that is run again must still wait for the Pods
	switch seen, err := c.objects.observe(ctx, target.Object); {
	case errors.Is(err, k8s.ErrGone):
		result.Ending = &api.Ending{Cause: api.CauseDeleted, At: metav1.Now()}
	case ctx.Err() != nil: // what was last seen says more than the time-out
	case err != nil:
		*result = unconfirmed(*result, []string{"It cannot be read: " + err.Error()})
	case !inEffect("", &target, seen, entriesOf(target.Object.Kind, seen.Annotations, nil)):
		result.Ending = &api.Ending{Cause: api.CauseReplaced, At: metav1.Now(), Manager: outsider(seen.Manager)}
	default:
		if !ptr.Equal(result.Replicas, seen.Replicas) {
			result.State = api.StateRequested // there is no follower to report a count that has moved
		}
		if now := c.objects.assess(ctx, &target, seen, *result, config.Defaults()); ctx.Err() == nil {
			*result = now
		}
	}
}
