package fleet

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/k8s"
)

// Outages tells whether KEDA's operator, its metrics adapter and metrics-server answer.
type Outages struct {
	inventory *Inventory
	health    *Health
	adapter   k8s.Adapter
	answers   *kube.Memo[answer]
	// operatorDown is the outcome of the latest probe.
	operatorDown atomic.Bool
}

func newOutages(inventory *Inventory, health *Health, adapter k8s.Adapter) *Outages {
	return &Outages{inventory: inventory, health: health, adapter: adapter, answers: kube.NewMemo[answer](5 * time.Second)}
}

// Of names the part that is down, if that affects an object. It makes a request only if a person is asking or the
// object shows a fault. hpa may be nil.
func (o *Outages) Of(ctx context.Context, scaler *keda.Scaler, hpa *rules.HPA, asked bool) rules.Outage {
	lacking := hpa.LacksExternalMetrics()
	usesAdapter := asked && scaler.Kind == keda.ScaledObject && scaler.CanGoIdle()
	switch {
	case scaler.Kind == keda.KindHPA:
	case o.operatorUnready(), (asked || lacking || o.operatorDown.Load()) && o.OperatorDown(ctx, scaler.Namespace):
		return rules.OperatorDown
	case lacking && o.AdapterDown(ctx), usesAdapter && apierrors.IsServiceUnavailable(o.ask(ctx, keda.ExternalMetricsPath).err):
		return rules.AdapterDown
	case (lacking || usesAdapter) && o.AdapterForeign(ctx):
		return rules.ForeignAdapter
	}
	if hpa.LacksResourceMetrics() && o.ask(ctx, k8s.ResourceMetricsPath).down() {
		return rules.MetricsServerDown
	}
	return ""
}

// answer is the outcome of a request to a metrics API. It holds the error, since a Memo does not cache those.
type answer struct {
	err error
	// foreign is true of a list of external metrics that lacks the one name under which KEDA serves them all.
	foreign bool
}

// down is true too if nothing is registered for the API, and false if that cannot be told.
func (a answer) down() bool {
	return apierrors.IsServiceUnavailable(a.err) || apierrors.IsNotFound(a.err)
}

func (o *Outages) ask(ctx context.Context, address string) answer {
	if !o.health.DownSince().IsZero() {
		return answer{}
	}
	// The probe of the operator has the same answer in every namespace.
	key, _, _ := strings.Cut(address, "namespaces/")
	found, _ := o.answers.Get(ctx, key, func(ctx context.Context) (answer, error) {
		body, err := o.adapter.Ask(ctx, address)
		var served metav1.APIResourceList
		foreign := json.Unmarshal(body, &served) == nil && kube.APIPath(served.GroupVersion) == keda.ExternalMetricsPath &&
			!slices.ContainsFunc(served.APIResources, func(resource metav1.APIResource) bool { return resource.Name == "externalmetrics" })
		return answer{err, foreign}, nil
	})
	return found
}

// AdapterDown reports whether the external metrics API does not answer.
func (o *Outages) AdapterDown(ctx context.Context) bool {
	return o.ask(ctx, keda.ExternalMetricsPath).down()
}

// AdapterForeign reports whether another adapter than KEDA's serves that API.
func (o *Outages) AdapterForeign(ctx context.Context) bool {
	return o.ask(ctx, keda.ExternalMetricsPath).foreign
}

// OperatorDown asks the adapter for a metric of an object that does not exist, so no source is read. The adapter contacts the
// operator before it refuses, so a time-out means that it is down. HPAs do not show this: they keep their last good status.
func (o *Outages) OperatorDown(ctx context.Context, namespace string) bool {
	if o.operatorUnready() {
		return true
	}
	err := o.ask(ctx, keda.ExternalMetricsPath+"/namespaces/"+namespace+"/kedabot-probe").err
	down := apierrors.IsTimeout(err) || err != nil && strings.Contains(err.Error(), "gRPC connection")
	if o.operatorDown.Swap(down) != down {
		o.inventory.announceAll()
	}
	return down
}

// operatorUnready reports whether the operator's Deployment is cached, and has no ready Pod.
func (o *Outages) operatorUnready() bool {
	operators := o.inventory.workloads["Deployment"].With(operatorName)
	return len(operators) > 0 && !slices.ContainsFunc(operators, func(operator *rules.Workload) bool { return operator.Ready != 0 })
}

// KEDADown reports whether Of would name a part of KEDA for some object. namespace is any that the bot may read.
func (o *Outages) KEDADown(ctx context.Context, namespace string) bool {
	return o.OperatorDown(ctx, namespace) || apierrors.IsServiceUnavailable(o.ask(ctx, keda.ExternalMetricsPath).err) || o.AdapterForeign(ctx)
}
