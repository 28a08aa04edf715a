package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

const (
	// askWithin bounds a request that the API server passes on to KEDA, and KEDA to a user's metric source.
	askWithin = 3 * time.Second
	// A failure that goes on is noted in its Event only every half hour.
	eventsFor    = 35 * time.Minute
	longestError = 500
)

// evidence reads what is too large or too fleeting to cache: Pods, Events and metrics.
type evidence struct {
	// clients do not count towards the cluster's health: an adapter that is down answers as an API server that is down would.
	clients  kube.Clients
	failures *kube.Memo[keda.RawText]
}

func newEvidence(clients kube.Clients) *evidence {
	return &evidence{clients: clients, failures: kube.NewMemo[keda.RawText](time.Minute)}
}

// load asks KEDA for the total of a metric. Ask only while the object's HPA does so too: for any other, KEDA connects to
// the source and never closes that connection, and an object that is re-created under the name is scaled on the old trigger.
func (e *evidence) load(ctx context.Context, scaler *keda.Scaler, metric string) (total float64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, askWithin)
	defer cancel()
	body, err := e.clients.Discovery.RESTClient().Get().AbsPath(path.Join(keda.ExternalMetricsPath, "namespaces", scaler.Namespace, metric)).
		Param("labelSelector", labels.Set{keda.ObjectLabel: scaler.Name}.String()).MaxRetries(0).Do(ctx).Raw()
	var list struct {
		Items []struct{ Value resource.Quantity }
	}
	if err == nil {
		err = json.Unmarshal(body, &list)
	}
	for _, item := range list.Items {
		total = keda.Thousandths(total + item.Value.AsApproximateFloat64())
	}
	return total, err
}

// latestEvent returns an object's latest warning with one of the reasons, or an empty Event.
func (e *evidence) latestEvent(ctx context.Context, namespace string, about fields.Set, reasons ...string) (corev1.Event, error) {
	about["type"] = corev1.EventTypeWarning
	events, err := e.clients.Core.Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: about.String()})
	if err != nil {
		return corev1.Event{}, err
	}
	found, latest := corev1.Event{}, time.Now().Add(-eventsFor)
	for i := range events.Items {
		event := &events.Items[i]
		at := cmp.Or(event.LastTimestamp.Time, event.EventTime.Time)
		if event.Series != nil {
			at = event.Series.LastObservedTime.Time
		}
		if slices.Contains(reasons, event.Reason) && !at.Before(latest) {
			found, latest = *event, at
		}
	}
	return found, nil
}

// failure reads the latest error of a trigger. KEDA's conditions name none.
func (e *evidence) failure(ctx context.Context, scaler *keda.Scaler) (keda.RawText, error) {
	event, err := e.latestEvent(ctx, scaler.Namespace, fields.Set{"involvedObject.uid": string(scaler.UID)},
		"KEDAScalerFailed", "KEDAMetricSourceFailed")
	return keda.RawText(event.Message), err
}

// recentFailure is failure for the rules, which run often. It is empty if that cannot be read.
func (e *evidence) recentFailure(ctx context.Context, scaler *keda.Scaler) keda.RawText {
	// KEDA writes the Event before the condition, so a change of that is worth a new look.
	key := fmt.Sprint(scaler.UID, scaler.Status.Conditions)
	failure, _ := e.failures.Get(ctx, key, func(ctx context.Context) (keda.RawText, error) {
		failure, _ := e.failure(ctx, scaler) // the start-up check names a right that is missing
		return failure, nil
	})
	return failure
}

// pods counts the ready ones among those that a selector finds.
func (e *evidence) pods(ctx context.Context, scaler *keda.Scaler, selector string, wanted int32) (*explain.Pods, error) {
	list, err := e.clients.Core.Pods(scaler.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	pods, existing := &explain.Pods{}, int32(0)
	for i := range list.Items {
		pod := &list.Items[i]
		if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
			continue
		}
		existing++
		if slices.ContainsFunc(pod.Status.Conditions, isReady) {
			pods.Ready++
		} else {
			pods.Stuck = cmp.Or(pods.Stuck, whyStuck(pod))
		}
	}
	// A Deployment says in its status why it cannot create a Pod, and other kinds only in an Event.
	if target := scaler.Target(); pods.Stuck == "" && existing < wanted && target.Kind != "Deployment" {
		pods.Stuck = e.failedCreate(ctx, scaler.Namespace, target)
	}
	return pods, nil
}

func isReady(condition corev1.PodCondition) bool {
	return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
}

// whyStuck is empty for a Pod that is merely starting.
func whyStuck(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			cause, _, _ := strings.Cut(condition.Message, ". ") // the rest is about preemption
			return "no node can take them (" + api.Clip(strings.TrimSuffix(cause, "."), longestError) + ")"
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting := container.State.Waiting; {
		case waiting == nil, waiting.Reason == "", waiting.Reason == "ContainerCreating", waiting.Reason == "PodInitializing":
		case waiting.Reason == "CrashLoopBackOff":
			return "the container " + container.Name + " keeps crashing"
		case strings.Contains(waiting.Reason, "Image"):
			return "the image " + container.Image + " cannot be pulled"
		default:
			return "the container " + container.Name + " cannot be started (" + waiting.Reason + ")"
		}
	}
	return ""
}
