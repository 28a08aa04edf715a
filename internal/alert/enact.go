package alert

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/k8s"
)

func (e *engine) enact(ctx context.Context, alert *api.Alert, spec api.AlertSpec, next outcome) error {
	switch {
	case next.prune && !slices.ContainsFunc(alert.Status.Posts, func(post api.Post) bool { return post.Shows != shows(alert) }):
		return e.alerts.delete(ctx, alert)
	case next.state == "" && alert == nil:
		return nil
	case next.state == "" && !alert.Open(): // a closed alert is not updated, except for its quote
		spec = alert.Spec
		if spec.Message = api.WithoutEarlierQuote(spec.Message); spec.Message == alert.Spec.Message {
			return nil
		}
	}
	silence := e.silenceFor(&spec)
	if next.state == "" && equality.Semantic.DeepEqual(alert.Spec, spec) && equality.Semantic.DeepEqual(alert.Status.Silence, silence) {
		return nil
	}
	var edited api.Alert
	err := e.alerts.write(ctx, cmp.Or(alert, &api.Alert{ObjectMeta: metav1.ObjectMeta{Name: spec.Name()}, Spec: spec}),
		func(a *api.Alert) {
			a.Spec, a.Status.Silence = spec, silence
			if next.state == api.AlertOpen && a.Status.State != "" {
				if a.Status.Reopened++; time.Since(a.Status.Since.Time) > reopenWithin {
					a.Status.Reopened, a.Status.Posts = 0, nil // the bot was down when it should have been pruned
				}
			}
			if next.state != "" {
				a.Status.State, a.Status.Since = next.state, metav1.Now().Rfc3339Copy()
			}
			edited = *a
		})
	if err != nil {
		return err
	}
	e.deliver(&edited)
	if next.state != "" {
		e.report(ctx, &edited)
	}
	return nil
}

// report logs each change of state and adds it to the history. An opening also gets an Event.
func (e *engine) report(ctx context.Context, alert *api.Alert) {
	spec := alert.Spec
	log := e.Log.With("alert", alert.Name, "rule", spec.Rule, spec.Object.LogAttr())
	log.InfoContext(ctx, "alert", "state", alert.Status.State, "severity", spec.Severity, "channels", spec.Channels)
	note := api.Note{Event: api.EventAlertOpened, Object: spec.Object, Summary: "the alert `" + spec.Rule + "` opened", Detail: spec.Message}
	if !alert.Open() {
		how := map[api.AlertState]string{
			api.AlertDeleted: ", as it was deleted", api.AlertIgnored: ", as that rule was muted",
			api.AlertUnwatched: ", as its cluster left the config",
		}
		note = api.Note{Event: api.EventAlertClosed, Object: spec.Object, Summary: "the alert `" + spec.Rule + "` closed" +
			how[alert.Status.State]}
	}
	if err := e.Editor.Runner.Journal.Note(ctx, fmt.Sprint(alert.Name, alert.Status.Since.Unix(), alert.Status.Reopened), note); err != nil {
		log.WarnContext(ctx, "history lacks an alert", "error", err)
	}
	if !alert.Open() {
		return
	}
	if _, err := config.AnnotatedChannel(e.Config.Current().Alerts, e.Fleet.Address(spec.Object)); err != nil {
		log.WarnContext(ctx, "ignoring "+api.AnnotationAlertChannel, "error", err)
	}
	var reason strings.Builder
	for word := range strings.FieldsFuncSeq(spec.Rule, func(r rune) bool { return strings.ContainsRune("-./", r) }) {
		reason.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	err := e.Events.Record(ctx, k8s.Event{
		Object: spec.Object, Key: alert.Name + alert.Status.Since.String(), Warning: true,
		Reason: reason.String(), Message: spec.Rule + ": " + spec.Message + " " + spec.Fix,
	})
	if err != nil {
		log.WarnContext(ctx, "the finding has no Event", "error", err)
	}
}
