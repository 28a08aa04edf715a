package fakekeda

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/robfig/cron/v3"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	autoscalingapply "k8s.io/client-go/applyconfigurations/autoscaling/v2"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/kedabot/kedabot/internal/keda"
)

// triggerError is a metric source that does not answer, as opposed to a trigger that cannot be set up.
type triggerError struct{ message string }

func (e *triggerError) Error() string { return e.message }

func metricName(index int, trigger keda.Trigger) string {
	return fmt.Sprintf("s%d-%s", index, trigger.Type)
}

func metricSpec(index int, trigger keda.Trigger) *autoscalingapply.MetricSpecApplyConfiguration {
	_, threshold := trigger.Threshold()
	amount, err := resource.ParseQuantity(threshold)
	if err != nil || amount.Sign() <= 0 {
		amount = resource.MustParse("1")
	}
	target := autoscalingapply.MetricTarget()
	if trigger.IsResource() {
		target.WithType(autoscalingv2.UtilizationMetricType).WithAverageUtilization(int32(amount.Value())) //nolint:gosec // a percentage
		return autoscalingapply.MetricSpec().WithType(autoscalingv2.ResourceMetricSourceType).
			WithResource(autoscalingapply.ResourceMetricSource().WithName(corev1.ResourceName(trigger.Type)).WithTarget(target))
	}
	return autoscalingapply.MetricSpec().WithType(autoscalingv2.ExternalMetricSourceType).WithExternal(
		autoscalingapply.ExternalMetricSource().WithMetric(autoscalingapply.MetricIdentifier().WithName(metricName(index, trigger))).
			WithTarget(target.WithType(autoscalingv2.AverageValueMetricType).WithAverageValue(amount)))
}

// read gives the metric of a cron, metrics-api or prometheus trigger. Any other kind reads as zero.
func read(ctx context.Context, trigger keda.Trigger) (float64, error) {
	switch trigger.Type {
	case "cron":
		return readCron(trigger.Metadata)
	case "metrics-api":
		return readURL(ctx, trigger.Metadata["url"])
	case "prometheus":
		return readURL(ctx, trigger.Metadata["serverAddress"]+"/api/v1/query?query="+url.QueryEscape(trigger.Metadata["query"]))
	}
	return 0, nil
}

func readCron(settings map[string]string) (float64, error) {
	var next [2]time.Time
	for i, edge := range []string{"start", "end"} {
		schedule, err := cron.ParseStandard("CRON_TZ=" + settings["timezone"] + " " + settings[edge])
		if err != nil {
			return 0, fmt.Errorf("error parsing %s schedule: %w", edge, err)
		}
		next[i] = schedule.Next(time.Now())
	}
	if next[0].Before(next[1]) {
		return 0, nil
	}
	return strconv.ParseFloat(settings["desiredReplicas"], 64)
}

func readURL(ctx context.Context, address string) (float64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || request.URL.Hostname() != "127.0.0.1" {
		return 0, &triggerError{"the stand-in reads only from 127.0.0.1"}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, &triggerError{"error requesting metrics endpoint: " + err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	var body struct {
		Value float64
		Data  struct {
			Result []struct{ Value [2]json.Number }
		}
	}
	if response.StatusCode != http.StatusOK || json.NewDecoder(response.Body).Decode(&body) != nil {
		return 0, &triggerError{fmt.Sprintf("error requesting metrics endpoint: %s: api returned %d", request.URL.Path, response.StatusCode)}
	}
	if series := body.Data.Result; len(series) > 0 {
		return series[0].Value[1].Float64()
	}
	return body.Value, nil
}

// anyActive returns the first error too.
func anyActive(ctx context.Context, scaler *keda.Scaler) (active bool, first error) {
	for _, trigger := range scaler.Spec.Triggers {
		value, err := read(ctx, trigger)
		active, first = active || value > 0, cmp.Or(first, err)
	}
	return active || !scaler.CanGoIdle(), first
}

// reportFailing keeps the error out of the condition, as KEDA does, and puts it in an Event.
func (o *Operator) reportFailing(ctx context.Context, scaler *keda.Scaler, failing *triggerError) error {
	ready := keda.Condition{
		Type: keda.ConditionReady, Status: metav1.ConditionFalse, Reason: "TriggerError", Message: "Its triggers are not working correctly",
	}
	if scaler.Is(keda.ConditionActive) {
		ready.Status, ready.Reason = metav1.ConditionUnknown, "PartialTriggerError"
	}
	put(scaler, ready)
	event := coreapply.Event(scaler.Name+".failed", scaler.Namespace).WithType(corev1.EventTypeWarning).
		WithReason("KEDAScalerFailed").WithMessage(failing.message).WithLastTimestamp(metav1.Now()).
		WithInvolvedObject(coreapply.ObjectReference().WithKind(scaler.Kind).WithNamespace(scaler.Namespace).
			WithName(scaler.Name).WithUID(scaler.UID))
	_, err := o.client.CoreV1().Events(scaler.Namespace).Apply(ctx, event, metav1.ApplyOptions{FieldManager: "keda", Force: true})
	return err
}
