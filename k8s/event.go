package k8s

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

// Event is something that happened to an object, for kubectl describe to show.
type Event struct {
	Object api.ObjectRef
	// Key makes it unique for that object: recording the same key twice leaves one Event.
	Key     string
	Reason  string
	Message string
	Warning bool
	// Resumer is who has ended a hold from a terminal, and Ended the Operation that had made it, if any.
	Resumer, Ended string
}

// Record stores an Event at once. client-go's recorder would drop it when busy or at shutdown.
func (w *Writer) Record(ctx context.Context, event Event) error {
	sum := sha256.Sum256([]byte(string(event.Object.UID) + "/" + event.Key))
	eventType, now := corev1.EventTypeNormal, metav1.Now()
	if event.Warning {
		eventType = corev1.EventTypeWarning
	}
	apiVersion := keda.GroupVersion()
	if event.Object.Kind == keda.KindHPA {
		apiVersion = autoscalingv2.SchemeGroupVersion
	}
	meta := metav1.ObjectMeta{Name: "kedabot." + hex.EncodeToString(sum[:10])}
	if event.Resumer != "" {
		meta.Annotations = map[string]string{annotationResumer: event.Resumer, api.AnnotationOperation: event.Ended}
	}
	_, err := w.reader.builtin.Core.Events(event.Object.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta: meta,
		InvolvedObject: corev1.ObjectReference{
			APIVersion: apiVersion.String(),
			Kind:       event.Object.Kind,
			Namespace:  event.Object.Namespace,
			Name:       event.Object.Name,
			UID:        event.Object.UID,
		},
		Type:           eventType,
		Reason:         event.Reason,
		Message:        event.Message,
		Source:         corev1.EventSource{Component: keda.FieldManager},
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("record an Event on %s: %w", event.Object.Path(), err)
	}
	return nil
}

const annotationResumer = "kedabot.dev/resumed-by"

// Resumer names who has ended a hold from a terminal since some time, as far as an Event tells. ended is as in Event.
func (r *Reader) Resumer(ctx context.Context, object api.ObjectRef, ended string, since time.Time) (name string) {
	about := fields.Set{"involvedObject.uid": string(object.UID), "source": keda.FieldManager}
	events, err := r.builtin.Core.Events(object.Namespace).List(ctx, metav1.ListOptions{FieldSelector: about.String()})
	if err != nil {
		return "" // the hold has ended all the same
	}
	since = since.Truncate(time.Second)
	for i := range events.Items {
		event := &events.Items[i].ObjectMeta
		if notes := event.Annotations; notes[annotationResumer] != "" && notes[api.AnnotationOperation] == ended &&
			!event.CreationTimestamp.Time.Before(since) {
			name, since = notes[annotationResumer], event.CreationTimestamp.Time
		}
	}
	return name
}

// eventsFor outlasts the half hour after which a failure that goes on is noted in its Event again.
const eventsFor = 35 * time.Minute

// latestWarning returns an object's latest warning with one of the reasons, or an empty Event.
func (r *Reader) latestWarning(ctx context.Context, namespace string, about fields.Set, reasons ...string) (corev1.Event, error) {
	about["type"] = corev1.EventTypeWarning
	events, err := r.builtin.Core.Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: about.String()})
	if err != nil {
		return corev1.Event{}, err
	}
	return latestOf(events.Items, reasons), nil
}

func latestOf(events []corev1.Event, reasons []string) corev1.Event {
	found, latest := corev1.Event{}, time.Now().Add(-eventsFor)
	for i := range events {
		event := &events[i]
		at := lastSeen(event)
		// KEDA fails with "scaler with id" while it rebuilds a trigger after an error, and that would hide the error itself.
		if slices.Contains(reasons, event.Reason) && !at.Before(latest) && !strings.Contains(event.Message, "scaler with id ") {
			found, latest = *event, at
		}
	}
	return found
}

// TriggerError reads the latest error of a trigger that an Event has. KEDA's conditions name none.
// first is true if later ones have followed it: from 2.20, KEDA counts those in a series, which keeps its first message.
func (r *Reader) TriggerError(ctx context.Context, scaler *keda.Scaler) (text keda.RawText, first bool, _ error) {
	event, err := r.latestWarning(ctx, scaler.Namespace, fields.Set{"involvedObject.uid": string(scaler.UID)},
		"KEDAScalerFailed", "KEDAMetricSourceFailed")
	return keda.RawText(event.Message), event.Series != nil, err
}

func lastSeen(event *corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time)
}
