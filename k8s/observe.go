package k8s

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Observation is what the cluster showed of one object at one moment.
type Observation struct {
	Scaler *keda.Scaler
	// Annotations holds the pause annotations only.
	Annotations map[string]string
	// Hold is what they ask for, or nil.
	Hold *api.Hold
	// Manager is the field manager that wrote them, if known.
	Manager string
	// NotReady is KEDA's complaint about the object, if it has one.
	NotReady string
	// Missing says so if the workload does not exist.
	Missing string
	// Replicas is the count set on the workload. It is nil for a ScaledJob, and if it could not be read.
	Replicas *int32
	// Running is set for a ScaledJob, and for a workload that is set to zero.
	Running *Running

	// Selector finds the workload's Pods.
	Selector string
	// HPA is KEDA's own. It is nil if there is none, or with HPAErr.
	HPA    *autoscalingv2.HorizontalPodAutoscaler
	HPAErr error
	// StrayJob names a Job that a ScaledJob has started since it was paused, if any.
	StrayJob string

	scaleErr error
	rivals   []string
	// outdatedJobs run under an older generation of the ScaledJob.
	outdatedJobs []string
}

// Running is what has not finished yet, terminating Pods included.
type Running struct {
	Pods, Jobs []string
	// Reported is the workload's own count of its Pods.
	Reported int32
	// Unknown says why the lists may be incomplete.
	Unknown string
}

// Observe reads the object and everything that shows whether its hold works.
// Only a failure to read the object itself is an error: the rest shows up in the verdict.
func (r *Reader) Observe(ctx context.Context, ref api.ObjectRef) (*Observation, error) {
	if ref.Kind == keda.KindHPA {
		return r.observePlain(ctx, ref)
	}
	var scaler *keda.Scaler
	var err error
	// Which workload and HPAs to read seldom changes, so they are read meanwhile, and again if the guess was wrong.
	seen := &Observation{}
	if ref.Kind == keda.ScaledObject {
		seen.Scaler = r.cache.Scaler(ref)
	}
	parallel.Do(func() { scaler, err = r.Scaler(ctx, ref) }, func() { r.observeScaling(ctx, seen) })
	if err != nil {
		return nil, err
	}
	if guess := seen.Scaler; guess == nil || guess.UID != scaler.UID || guess.Generation != scaler.Generation ||
		!maps.Equal(guess.Holding(), scaler.Holding()) {
		seen = &Observation{Scaler: scaler}
		r.observeScaling(ctx, seen)
	}
	seen.describe(scaler)
	if ref.Kind == keda.ScaledJob {
		r.observeJobs(ctx, seen)
	}
	return seen, nil
}

// observePlain is for an HPA that KEDA did not make.
func (r *Reader) observePlain(ctx context.Context, ref api.ObjectRef) (*Observation, error) {
	hpa, err := r.HPA(ctx, ref)
	if hpa == nil {
		return nil, cmp.Or(err, ErrGone)
	}
	var metrics []string
	for _, metric := range keda.MetricsOf(hpa) {
		metrics = append(metrics, metric.ID)
	}
	seen := &Observation{HPA: hpa, Scaler: keda.Plain(hpa, hpa.Spec.ScaleTargetRef, ptr.Deref(hpa.Spec.MinReplicas, 1),
		hpa.Spec.MaxReplicas, metrics...)}
	seen.Scaler.Spec.Advanced.HPA.Behavior = hpa.Spec.Behavior
	r.observeWorkload(ctx, seen)
	return seen, nil
}

func (r *Reader) observeScaling(ctx context.Context, seen *Observation) {
	if seen.Scaler != nil && seen.Scaler.Kind == keda.ScaledObject {
		parallel.Do(func() { r.observeWorkload(ctx, seen) }, func() { r.observeHPAs(ctx, seen) })
	}
}

func (o *Observation) describe(scaler *keda.Scaler) {
	o.Scaler, o.Annotations, o.Hold = scaler, scaler.HoldAnnotations(), keda.HoldOf(scaler.Kind, scaler.Holding())
	o.Manager, o.NotReady = cmp.Or(scaler.PauseWriter().Manager, scaler.LimitWriter()), scaler.NotReady()
	if scaler.Stopped() && scaler.TriggerFails() {
		o.NotReady = "" // that dates from before the pause
	}
}

func (r *Reader) observeWorkload(ctx context.Context, seen *Observation) {
	scale, err := r.scale(ctx, seen.Scaler.Namespace, seen.Scaler.Target())
	if apierrors.IsNotFound(err) || errors.Is(err, ErrNoKind) {
		seen.Missing = seen.Scaler.Target().String() + " does not exist."
	}
	if err != nil {
		seen.scaleErr = err
		return
	}
	seen.Replicas, seen.Selector = &scale.Spec.Replicas, scale.Status.Selector
	if scale.Spec.Replicas > 0 {
		return
	}
	seen.Running = &Running{Reported: scale.Status.Replicas}
	if scale.Status.Selector == "" {
		seen.Running.Unknown = "the workload's scale subresource has no selector to find its Pods by"
		return
	}
	r.observePods(ctx, seen, everyRevision.ReplaceAllString(scale.Status.Selector, ""))
}

// everyRevision widens a blue-green Rollout's selector, which covers only the ReplicaSet that is active.
var everyRevision = regexp.MustCompile(`,rollouts-pod-template-hash=[^,]*|^rollouts-pod-template-hash=[^,]*,`)

func (r *Reader) observePods(ctx context.Context, seen *Observation, selector string) {
	pods, err := r.pods(ctx, seen.Scaler.Namespace, selector)
	if err != nil {
		seen.Running.Unknown = err.Error()
	}
	for i := range pods {
		seen.Running.Pods = append(seen.Running.Pods, pods[i].Name)
	}
}

func (r *Reader) observeHPAs(ctx context.Context, seen *Observation) {
	for _, selector := range r.hpaSelectors(seen.Scaler) {
		hpas, err := r.builtin.Autoscaling.HorizontalPodAutoscalers(seen.Scaler.Namespace).List(ctx, metav1.ListOptions{FieldSelector: selector})
		if err != nil {
			seen.HPAErr = err
			return
		}
		for i := range hpas.Items {
			switch hpa := &hpas.Items[i]; {
			case seen.Scaler.Owns(hpa):
				seen.HPA = hpa
			case seen.Scaler.Scales(hpa.Spec.ScaleTargetRef):
				seen.rivals = append(seen.rivals, hpa.Name)
			}
		}
	}
}

func (r *Reader) hpaSelectors(scaler *keda.Scaler) []string {
	names, known := r.cache.HPAsOf(scaler.Namespace, scaler.Target().Kind, scaler.Target().Name)
	if !known {
		return []string{""}
	}
	names = slices.Compact(slices.Sorted(slices.Values(append(names, scaler.HPAName()))))
	for i, name := range names {
		names[i] = named(name)
	}
	return names
}

// stopsWithin allows for a Job that was on its way, and for a KEDA that takes ScaledJobs up one by one.
const stopsWithin = time.Minute

func (r *Reader) observeJobs(ctx context.Context, seen *Observation) {
	seen.Running = &Running{}
	selector := keda.JobOwnerLabel + "=" + seen.Scaler.Name
	jobs, err := r.builtin.Batch.Jobs(seen.Scaler.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		seen.Running.Unknown = err.Error()
		return
	}
	for i := range jobs.Items {
		job := &jobs.Items[i]
		if paused := seen.Scaler.PauseWriter().Time; seen.Hold.Stops() && paused != nil && job.CreationTimestamp.Sub(paused.Time) > stopsWithin {
			seen.StrayJob = job.Name
		}
		if slices.ContainsFunc(job.Status.Conditions, finished) {
			continue
		}
		seen.Running.Jobs = append(seen.Running.Jobs, job.Name)
		if job.Annotations[keda.JobGenerationAnnotation] != strconv.FormatInt(seen.Scaler.Generation, 10) {
			seen.outdatedJobs = append(seen.outdatedJobs, job.Name)
		}
	}
	r.observePods(ctx, seen, selector)
}

func finished(condition batchv1.JobCondition) bool {
	return condition.Status == corev1.ConditionTrue && (condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed)
}
