package fakekeda

import (
	"context"
	"errors"
	"fmt"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	autoscalingapply "k8s.io/client-go/applyconfigurations/autoscaling/v2"
	metaapply "k8s.io/client-go/applyconfigurations/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/cluster"
)

func (o *Operator) reconcileObject(ctx context.Context, scaler *keda.Scaler) (time.Duration, error) {
	workload := cluster.WorkloadOf(o.dynamic, scaler.Namespace, scaler.Target())
	noIn, noOut := keda.SwitchedOn(scaler.Annotations, keda.PausedScaleIn), keda.SwitchedOn(scaler.Annotations, keda.PausedScaleOut)
	set(scaler, keda.ConditionPaused, stopped(scaler) || noIn || noOut, "")
	if stopped(scaler) {
		err := o.client.AutoscalingV2().HorizontalPodAutoscalers(scaler.Namespace).Delete(ctx, scaler.HPAName(), metav1.DeleteOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return 0, err
		}
		if count, _, usable := keda.PausedCount(scaler.Annotations); usable {
			return 0, workload.Scale(ctx, count)
		}
		return 0, nil
	}

	replicas, err := workload.Replicas(ctx)
	if err != nil {
		return 0, fmt.Errorf("the ScaledObject doesn't have correct scaleTargetRef specification: %w", err)
	}
	active, err := anyActive(ctx, scaler)
	failing, fails := errors.AsType[*triggerError](err)
	if err != nil && !fails {
		return 0, err
	}
	if err := o.applyHPA(ctx, scaler, noIn, noOut); err != nil {
		return 0, err
	}
	set(scaler, keda.ConditionActive, active, "")
	again := min(pollEvery, scaler.PollsEvery())
	if fails {
		return again, failing
	}
	if active {
		scaler.Status.LastActiveTime = new(metav1.Now())
	}
	switch {
	case active && replicas == 0 && !noOut:
		err = workload.Scale(ctx, max(scaler.Min(), 1))
	case !active && replicas < scaler.Floor(), !active && scaler.Floor() == 0 && !noIn && time.Now().After(scaler.CooldownEnds()):
		err = workload.Scale(ctx, scaler.Floor())
	}
	return again, err
}

// stopped reports a pause that ends all scaling, not just one direction.
func stopped(scaler *keda.Scaler) bool {
	_, hasCount, _ := keda.PausedCount(scaler.Annotations)
	return hasCount || keda.SwitchedOn(scaler.Annotations, keda.Paused)
}

func (o *Operator) applyHPA(ctx context.Context, scaler *keda.Scaler, noIn, noOut bool) error {
	target := scaler.Target()
	spec := autoscalingapply.HorizontalPodAutoscalerSpec().
		WithScaleTargetRef(autoscalingapply.CrossVersionObjectReference().
			WithAPIVersion(target.APIVersion).WithKind(target.Kind).WithName(target.Name)).
		WithMinReplicas(max(scaler.Min(), 1)).WithMaxReplicas(scaler.Max())
	for i, trigger := range scaler.Spec.Triggers {
		spec.WithMetrics(metricSpec(i, trigger))
	}
	rules := func(disabled bool, tolerance *resource.Quantity) *autoscalingapply.HPAScalingRulesApplyConfiguration {
		rules := autoscalingapply.HPAScalingRules().WithSelectPolicy(autoscalingv2.MaxChangePolicySelect)
		rules.Tolerance = tolerance
		if disabled {
			rules.WithSelectPolicy(autoscalingv2.DisabledPolicySelect)
		}
		return rules
	}
	tolerance := keda.ToleranceOf(scaler.Spec.Advanced.HPA.Behavior)
	spec.WithBehavior(autoscalingapply.HorizontalPodAutoscalerBehavior().WithScaleDown(rules(noIn,
		tolerance.Down)).WithScaleUp(rules(noOut, tolerance.Up)))
	owner := metaapply.OwnerReference().WithAPIVersion(keda.GroupVersion().String()).WithKind(keda.ScaledObject).
		WithName(scaler.Name).WithUID(scaler.UID).WithController(true)
	_, err := o.client.AutoscalingV2().HorizontalPodAutoscalers(scaler.Namespace).Apply(ctx,
		autoscalingapply.HorizontalPodAutoscaler(scaler.HPAName(), scaler.Namespace).WithOwnerReferences(owner).WithSpec(spec),
		metav1.ApplyOptions{FieldManager: "keda", Force: true})
	return err
}
