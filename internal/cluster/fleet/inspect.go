package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

// Inspection is the outcome of running the rules on one object.
type Inspection struct {
	rules.Report
	// Gone is true if the object does not exist.
	Gone bool
	// Unwatched is true if it read something whose changes are not announced.
	Unwatched bool
	// Again, if above zero, is when time alone will change the outcome.
	Again time.Duration
}

// Settings returns what the rules need to know of this cluster.
func (c *Cluster) Settings(ctx context.Context, settings *config.File) rules.Settings {
	longPause := cmp.Or(settings.Alerts.Rules[rules.PausedTooLong].Settle, &config.Delay{Duration: 24 * time.Hour})
	slowStart := cmp.Or(settings.Alerts.Rules[rules.PodsStuck].Settle, &config.Delay{Duration: 5 * time.Minute})
	return rules.Settings{
		Version: c.KEDAVersion(ctx), Tolerance: float64(settings.DefaultTolerance), Now: time.Now(),
		LongPause: longPause.Duration, SlowStart: slowStart.Duration,
	}
}

// Inspect runs the rules on a cached object, whatever its UID.
func (c *Cluster) Inspect(ctx context.Context, object api.ObjectRef, settings rules.Settings, probe rules.Probe) Inspection {
	if object.Kind == rules.KindHPA {
		return c.inspectHPA(ctx, object, settings.Version)
	}
	scaler := c.Scaler(object)
	if scaler == nil {
		return Inspection{Gone: true}
	}
	snapshot := c.snapshot(scaler, settings)
	snapshot.Live, snapshot.Probe, snapshot.Followed = true, probe, c.followed(scaler)
	unwatched := scaler.Target().Name != "" && c.workloadCache(scaler) == nil
	if unwatched {
		snapshot.Workload, snapshot.Target = c.readWorkload(ctx, scaler.Namespace, scaler.Target())
	}
	again := kube.Soonest(c.investigate(ctx, snapshot), max(snapshot.TooLongAt().Sub(settings.Now), 0))
	report := rules.Check(snapshot)
	if slices.ContainsFunc(report.Findings, rules.Finding.Ages) {
		again = kube.Soonest(again, refreshEvery)
	}
	return Inspection{Report: report, Unwatched: unwatched, Again: again}
}

const (
	// investigateEvery is how often the cause of something that is wrong is read again.
	investigateEvery = 30 * time.Second
	// refreshEvery is how often a finding's numbers are brought up to date.
	refreshEvery = 5 * time.Minute
)

// investigate adds the causes of what the caches show to be wrong, and says when to look again. With nothing wrong, it makes no request.
func (c *Cluster) investigate(ctx context.Context, snapshot *rules.Snapshot) (again time.Duration) {
	scaler, history := snapshot.Scaler, c.History(snapshot.Scaler)
	snapshot.Steps, snapshot.ShortSince = history.Steps, history.shortSince
	snapshot.Outage = c.Witness.Outages.Of(ctx, scaler, c.OwnHPA(scaler), false)
	if snapshot.NeedsFailure() {
		snapshot.Failure = c.Witness.evidence.recentFailure(ctx, scaler)
	}
	if snapshot.NeedsFailure() || snapshot.Outage != "" {
		again = investigateEvery
	}
	switch at := snapshot.NeedsStuckAt(); {
	case at.IsZero() || snapshot.Workload == nil:
		return again
	case at.After(snapshot.Now):
		return kube.Soonest(again, at.Sub(snapshot.Now))
	}
	snapshot.Stuck = snapshot.Workload.Failure
	if snapshot.Stuck == "" {
		if seen, err := c.Observe(ctx, CachedChange(scaler).Ref); err == nil {
			if pods, _ := c.Witness.Pods(ctx, seen); pods != nil { // a cause that cannot be read is no finding
				snapshot.Stuck = pods.Stuck
			}
		}
	}
	return investigateEvery
}

func (c *Cluster) followed(scaler *keda.Scaler) bool {
	if c.HasRecord == nil {
		return scaler.Annotations[api.AnnotationOperation] != ""
	}
	return c.HasRecord(c.RefOf(scaler))
}

func (c *Cluster) inspectHPA(ctx context.Context, object api.ObjectRef, version keda.Version) Inspection {
	hpa := c.hpas.Get(object.Namespace, object.Name)
	if hpa == nil || !exotic(hpa) {
		return Inspection{Gone: hpa == nil}
	}
	_, kind := c.resourceOf(ctx, cmp.Or(hpa.Target.APIVersion, "apps/v1"), hpa.Target.Kind)
	neighbours := len(c.scalers[keda.ScaledObject].With(inKey(hpa.Namespace)))
	return Inspection{Report: rules.CheckHPA(hpa, kind, neighbours, version), Unwatched: true}
}

// resourceOf returns the name that URLs use for a kind, if the cluster serves it.
func (c *Cluster) resourceOf(ctx context.Context, apiVersion, kind string) (string, rules.Presence) {
	parts := strings.Split(apiVersion, "/")
	if len(parts) > 2 || slices.ContainsFunc(parts, func(part string) bool { return len(validation.IsDNS1123Subdomain(part)) > 0 }) {
		return "", rules.KindAbsent
	}
	resources, err := c.served.Get(ctx, apiVersion, func(ctx context.Context) ([]metav1.APIResource, error) {
		var list metav1.APIResourceList
		if err := c.Clients.GetJSON(ctx, kube.APIPath(apiVersion), &list); err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		return list.APIResources, nil
	})
	if err != nil {
		return "", rules.Unknown
	}
	for i := range resources {
		if (resources[i].Kind == kind || strings.ToLower(resources[i].Kind) == kind) && !strings.Contains(resources[i].Name, "/") {
			return resources[i].Name, rules.Present
		}
	}
	return "", rules.KindAbsent
}

// readWorkload reads a workload that is not watched: whole if the bot may, or else only that it can be scaled.
func (c *Cluster) readWorkload(ctx context.Context, namespace string, target keda.ScaleTarget) (*rules.Workload, rules.Presence) {
	resource, kind := c.resourceOf(ctx, target.APIVersion, target.Kind)
	switch {
	case kind == rules.KindAbsent && alwaysResolves(target.Kind), len(rest.IsValidPathSegmentName(target.Name)) > 0:
		return nil, rules.Absent
	case kind != rules.Present:
		return nil, kind
	}
	address := path.Join(kube.APIPath(target.APIVersion), "namespaces", namespace, resource, target.Name)
	switch err := c.Clients.GetJSON(ctx, address+"/scale", new(autoscalingv1.Scale)); {
	case apierrors.IsNotFound(err):
		return nil, rules.Absent
	case err != nil:
		return nil, rules.Unknown
	}
	var whole struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     struct {
			Replicas *int32                 `json:"replicas"`
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"spec"`
	}
	if c.Clients.GetJSON(ctx, address, &whole) != nil || len(whole.Spec.Template.Spec.Containers) == 0 {
		return nil, rules.Present
	}
	return c.slim.workload(&whole.Metadata, whole.Spec.Replicas, &whole.Spec.Template), rules.Present
}

// Whole reads every field of a ScaledObject or ScaledJob, live.
func (c *Cluster) Whole(ctx context.Context, object api.ObjectRef) (whole json.RawMessage, err error) {
	err = c.Clients.GetJSON(ctx, ScalerPath(object), &whole)
	return whole, err
}

// ScalerPath is the URL path of a ScaledObject or ScaledJob.
func ScalerPath(object api.ObjectRef) string {
	return path.Join(kube.APIPath(keda.GroupVersion().String()), "namespaces", object.Namespace, keda.Resource(object.Kind), object.Name)
}

// CountOwners says who sets the count of an object's workload, as far as the bot may see.
func (c *Cluster) CountOwners(ctx context.Context, object api.ObjectRef) rules.Count {
	scaler := c.Scaler(object)
	if scaler == nil || scaler.Kind != keda.ScaledObject {
		return rules.Count{}
	}
	if count := c.WatchedCount(scaler); count != nil {
		return rules.Count{Replicas: count.Replicas, Manager: count.Manager, Declarer: cmp.Or(count.Declarer, c.History(scaler).declarer)}
	}
	if workload, _ := c.readWorkload(ctx, scaler.Namespace, scaler.Target()); workload != nil {
		return workload.Count
	}
	return rules.Count{}
}
