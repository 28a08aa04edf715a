package fakekeda

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
			own := list.Items[i].DeepCopy()
			ambiguous := slices.ContainsFunc(list.Items, func(other hpa) bool {
				return other.Namespace == own.Namespace && other.Name != own.Name && other.Spec.ScaleTargetRef == own.Spec.ScaleTargetRef
			})
			err = errors.Join(err, o.syncHPA(ctx, own, ambiguous))
		}
		if err != nil && ctx.Err() == nil {
			log.WarnContext(ctx, "cannot sync an HPA", "error", err)
		}
	}, time.Second)
}

func (o *Operator) syncHPA(ctx context.Context, own *hpa, ambiguous bool) error {
	scaler := &keda.Scaler{}
	if keda.Made(own) {
		var err error
		scaler, err = o.keda.Scalers(keda.ScaledObject, own.Namespace).Get(ctx, own.OwnerReferences[0].Name, metav1.GetOptions{})
		if err != nil || stopped(scaler) {
			return err
		}
	}
	target := own.Spec.ScaleTargetRef
	workload := cluster.WorkloadOf(o.dynamic, own.Namespace,
		keda.ScaleTarget{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name})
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
	reason := "All metrics below target"
	if loudest, found := keda.Loudest(keda.MetricsOf(own), replicas); found && own.Status.DesiredReplicas > replicas {
		reason = "external metric " + loudest.ID + "(nil) above target"
		if loudest.Resource {
			reason = loudest.ID + " resource utilization (percentage of request) above target"
		}
	}
	_, err = o.client.CoreV1().Events(own.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{GenerateName: own.Name + "."}, Reason: "SuccessfulRescale", Type: corev1.EventTypeNormal,
		InvolvedObject: corev1.ObjectReference{Kind: keda.KindHPA, Namespace: own.Namespace, Name: own.Name},
		Message:        fmt.Sprintf("New size: %d; reason: %s", own.Status.DesiredReplicas, reason),
		FirstTimestamp: metav1.Now(), LastTimestamp: metav1.Now(),
	}, metav1.CreateOptions{})
	return errors.Join(err, workload.Scale(ctx, own.Status.DesiredReplicas))
}

// readCPU gives the use of the Pods that have any, as a percentage of 500m each, and their number.
func (o *Operator) readCPU(ctx context.Context, own *hpa) (percent, pods float64, err error) {
	body, err := o.client.Discovery().RESTClient().Get().AbsPath("/apis/metrics.k8s.io/v1beta1/namespaces", own.Namespace, "pods").
		Param("labelSelector", "app="+own.Spec.ScaleTargetRef.Name).MaxRetries(0).DoRaw(ctx)
	var list struct {
		Items []struct {
			Containers []struct{ Usage corev1.ResourceList }
		}
	}
	if err != nil || json.Unmarshal(body, &list) != nil || len(list.Items) == 0 {
		return 0, 0, cmp.Or(err, errors.New("no metrics returned from resource metrics API"))
	}
	for _, pod := range list.Items {
		if used := pod.Containers[0].Usage.Cpu().MilliValue(); used > 0 {
			percent, pods = percent+float64(used)/5, pods+1
		}
	}
	return math.Floor(percent / max(pods, 1)), pods, nil
}

// propose sets the desired count, the metrics and the conditions.
func (o *Operator) propose(ctx context.Context, own *hpa, scaler *keda.Scaler) {
	replicas, wanted := own.Status.CurrentReplicas, int32(-1)
	own.Status.CurrentMetrics = make([]autoscalingv2.MetricStatus, len(own.Spec.Metrics))
	var failure, reason string
	for i, spec := range own.Spec.Metrics {
		if spec.External == nil {
			percent, pods, err := o.readCPU(ctx, own)
			if err != nil {
				failure, reason = err.Error(), "FailedGetResourceMetric"
				continue
			}
			own.Status.CurrentMetrics[i] = autoscalingv2.MetricStatus{Type: spec.Type, Resource: &autoscalingv2.ResourceMetricStatus{
				Name: spec.Resource.Name, Current: autoscalingv2.MetricValueStatus{AverageUtilization: new(int32(percent))},
			}}
			wanted = max(wanted, int32(math.Ceil(percent*pods/float64(*spec.Resource.Target.AverageUtilization))))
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
