package fakekeda

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/cluster"
)

type hpa = autoscalingv2.HorizontalPodAutoscaler

// runHPAs moves each workload straight to what its load calls for. It has no tolerance, stabilization or rate policy.
func (o *Operator) runHPAs(ctx context.Context, log *slog.Logger) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		list, err := o.client.AutoscalingV2().HorizontalPodAutoscalers("").List(ctx, metav1.ListOptions{})
		for i := 0; list != nil && i < len(list.Items); i++ {
			if own := list.Items[i].DeepCopy(); keda.Made(own) {
				ambiguous := slices.ContainsFunc(list.Items, func(other hpa) bool {
					return other.Namespace == own.Namespace && other.Name != own.Name && other.Spec.ScaleTargetRef == own.Spec.ScaleTargetRef
				})
				err = errors.Join(err, o.syncHPA(ctx, own, ambiguous))
			}
		}
		if err != nil && ctx.Err() == nil {
			log.WarnContext(ctx, "cannot sync an HPA", "error", err)
		}
	}, time.Second)
}

func (o *Operator) syncHPA(ctx context.Context, own *hpa, ambiguous bool) error {
	scaler, err := o.keda.Scalers(keda.ScaledObject, own.Namespace).Get(ctx, own.OwnerReferences[0].Name, metav1.GetOptions{})
	if err != nil || stopped(scaler) {
		return err
	}
	workload := cluster.WorkloadOf(o.dynamic, own.Namespace, scaler.Target())
	replicas, err := workload.Replicas(ctx)
	if err != nil {
		return err
	}
	own.Status.CurrentReplicas, own.Status.DesiredReplicas = replicas, replicas
	setHPA(own, autoscalingv2.AbleToScale, true, "ReadyForNewScale", "")
	switch {
	case replicas == 0:
		setHPA(own, autoscalingv2.ScalingActive, false, "ScalingDisabled", "")
	case ambiguous:
		setHPA(own, autoscalingv2.ScalingActive, false, "AmbiguousSelector", "its Pods match several HPAs")
	case replicas > own.Spec.MaxReplicas, replicas < *own.Spec.MinReplicas: // whatever the metrics say
		own.Status.DesiredReplicas = min(max(replicas, *own.Spec.MinReplicas), own.Spec.MaxReplicas)
	default:
		o.propose(ctx, own, scaler)
	}
	if _, err := o.client.AutoscalingV2().HorizontalPodAutoscalers(own.Namespace).UpdateStatus(ctx, own, metav1.UpdateOptions{}); err != nil {
		return err // a pause may just have deleted it
	}
	if own.Status.DesiredReplicas == replicas {
		return nil
	}
	return workload.Scale(ctx, own.Status.DesiredReplicas)
}

// propose sets the desired count, the metrics and the conditions.
func (o *Operator) propose(ctx context.Context, own *hpa, scaler *keda.Scaler) {
	replicas, wanted := own.Status.CurrentReplicas, int32(-1)
	own.Status.CurrentMetrics = make([]autoscalingv2.MetricStatus, len(own.Spec.Metrics))
	var failure, reason string
	for i, spec := range own.Spec.Metrics {
		if spec.External == nil {
			failure, reason = "the sandbox has no metrics-server", "FailedGetResourceMetric"
			continue
		}
		value, err := o.metric(ctx, scaler.TriggerOf(spec.External.Metric.Name))
		if err != nil {
			failure, reason = err.Error(), "FailedGetExternalMetric"
			continue
		}
		average := resource.NewMilliQuantity(int64(math.Ceil(value*1000/float64(replicas))), resource.DecimalSI)
		own.Status.CurrentMetrics[i] = autoscalingv2.MetricStatus{Type: spec.Type, External: &autoscalingv2.ExternalMetricStatus{
			Metric: spec.External.Metric, Current: autoscalingv2.MetricValueStatus{AverageValue: average},
		}}
		wanted = max(wanted, int32(math.Ceil(value/spec.External.Target.AverageValue.AsApproximateFloat64())))
	}
	if failure != "" && wanted < replicas {
		setHPA(own, autoscalingv2.ScalingActive, false, reason, failure)
		return
	}
	setHPA(own, autoscalingv2.ScalingActive, true, "ValidMetricFound", "")
	desired, limit := wanted, "DesiredWithinRange"
	switch noIn, noOut := keda.Disabled(own.Spec.Behavior); {
	case wanted > replicas && noOut:
		desired, limit = replicas, "ScaleUpLimit"
	case wanted < replicas && noIn:
		desired, limit = replicas, "ScaleDownLimit"
	case wanted > own.Spec.MaxReplicas:
		desired, limit = own.Spec.MaxReplicas, "TooManyReplicas"
	case wanted < *own.Spec.MinReplicas:
		desired, limit = *own.Spec.MinReplicas, "TooFewReplicas"
	}
	setHPA(own, autoscalingv2.ScalingLimited, desired != wanted, limit, "")
	own.Status.DesiredReplicas = desired
}

func setHPA(own *hpa, conditionType autoscalingv2.HorizontalPodAutoscalerConditionType, value bool, reason, message string) {
	next := autoscalingv2.HorizontalPodAutoscalerCondition{
		Type: conditionType, Status: corev1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: metav1.Now(),
	}
	if value {
		next.Status = corev1.ConditionTrue
	}
	for i, was := range own.Status.Conditions {
		if was.Type == conditionType {
			if was.Status == next.Status {
				next.LastTransitionTime = was.LastTransitionTime
			}
			own.Status.Conditions[i] = next
			return
		}
	}
	own.Status.Conditions = append(own.Status.Conditions, next)
}
