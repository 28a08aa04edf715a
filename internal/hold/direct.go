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
	status := &Status{Object: object, Seen: seen}
	for i, e := range entriesOf(object.Kind, seen.Annotations, nil) {
		found := &api.FoundPause{
			Hold: *keda.HoldOf(object.Kind, e), Operation: e.operation(), Written: e,
			Terms: api.Terms{Owner: api.Person{Name: e[api.AnnotationPausedBy]}, Reason: e[api.AnnotationReason], Until: api.Deadline(e)},
		}
		// Notes can be left behind, so they do not count for a pause that something else has written since.
		if i == 0 && seen.Annotations[api.AnnotationHolds] == "" {
			found.Manager = outsider(seen.Manager)
		}
		status.Set = append(status.Set, Standing{Pause: found, Overridden: found.Hold.Decides(status.Set.Holds()) == 0})
	}
	return status, nil
}

// Plan works out the start of a hold, or the end of one if that is nil. Its questions are for the caller to answer.
func (d *Direct) Plan(ctx context.Context, status *Status, hold *api.Hold, terms api.Terms) (api.Target, error) {
	target := api.Target{Object: status.Object, Hold: hold}
	wanted := intent.Intent{Kind: intent.Pause, By: api.Person{Name: d.by}, Terms: terms}
	if hold == nil && len(status.Set) > 0 {
		wanted.Kind = intent.Resume
	}
	err := d.planner.planFrom(ctx, wanted, &target, status)
	return target, err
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

// Apply writes a planned target. If that is refused, the Change has the Failure. With an error, its outcome is not known.
func (d *Direct) Apply(ctx context.Context, target api.Target, terms api.Terms) (*Change, error) {
	objects := d.planner.objects
	change := &Change{objects: objects, Operation: &api.Operation{Status: api.Begun(api.PhaseRunning), Spec: intent.Intent{
		Kind: intent.Pause, By: api.Person{Name: d.by}, Terms: terms, Targets: []api.Target{target},
	}.Spec()}}
	change.Name, change.Status.Results = api.OperationName(change.Started().String()),
		[]api.Result{{State: api.StateRequested, WrittenAt: new(metav1.Now())}}
	if target.Hold == nil && target.Ends == nil {
		return change, nil
	}
	err := objects.change(ctx, changeFor(change.Operation, &target, false))
	if _, denied := errors.AsType[*k8s.Denial](err); !denied && (apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)) {
		change.Status.Results[0] = api.Result{State: api.StateFailed, Failure: &api.Failure{Summary: "You may not patch it.", Quote: err.Error()}}
	} else if failure := objects.failureOf(err, &target); failure != nil {
		change.Status.Results[0] = api.Result{State: api.StateFailed, Failure: failure}
	} else if err != nil {
		return nil, err
	} else {
		event := eventFor(change.Operation, &target)
		event.Reason = strings.Replace(event.Reason, "Slack", "Terminal", 1)
		_ = objects.writers.Record(ctx, event) // few callers may create Events, and the audit log has the patch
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
