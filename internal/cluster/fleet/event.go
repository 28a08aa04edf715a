package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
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
}

// Record stores an Event at once. client-go's recorder would drop it when busy or at shutdown.
func (c *Cluster) Record(ctx context.Context, event Event) error {
	sum := sha256.Sum256([]byte(string(event.Object.UID) + "/" + event.Key))
	eventType, now := corev1.EventTypeNormal, metav1.Now()
	if event.Warning {
		eventType = corev1.EventTypeWarning
	}
	apiVersion := keda.GroupVersion()
	if event.Object.Kind == rules.KindHPA {
		apiVersion = autoscalingv2.SchemeGroupVersion
	}
	_, err := c.Clients.Core.Events(event.Object.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: "kedabot." + hex.EncodeToString(sum[:10])},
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
