package fleet

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/k8s"
)

// Outages tells whether KEDA's operator and its metrics adapter answer.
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

// Of names the part of KEDA that is down, if that affects an object. It makes a request only if a person is asking or the
// object shows a fault. hpa may be nil.
func (o *Outages) Of(ctx context.Context, scaler *keda.Scaler, hpa *rules.HPA, asked bool) rules.Outage {
	lacking := hpa.LacksExternalMetrics()
	switch {
	case o.operatorUnready(), (asked || lacking || o.operatorDown.Load()) && o.OperatorDown(ctx, scaler.Namespace):
		return rules.OperatorDown
	case lacking && o.AdapterDown(ctx), asked && scaler.Kind == keda.ScaledObject && scaler.CanGoIdle() && o.adapterDied(ctx):
		return rules.AdapterDown
	}
	return ""
}

// answer wraps the outcome of a request to the adapter, since a Memo does not cache errors.
type answer struct{ err error }

func (o *Outages) ask(ctx context.Context, below string) error {
	if !o.health.DownSince().IsZero() {
		return nil
	}
	found, _ := o.answers.Get(ctx, path.Base(below), func(ctx context.Context) (answer, error) {
		return answer{o.adapter.Ask(ctx, below)}, nil
	})
	return found.err
}

// AdapterDown is true too if none is registered, and false if that cannot be told.
func (o *Outages) AdapterDown(ctx context.Context) bool {
	err := o.ask(ctx, "")
	return apierrors.IsServiceUnavailable(err) || apierrors.IsNotFound(err)
}

func (o *Outages) adapterDied(ctx context.Context) bool {
	return apierrors.IsServiceUnavailable(o.ask(ctx, ""))
}

// OperatorDown asks the adapter for a metric of an object that does not exist, so no source is read. The adapter contacts the
// operator before it refuses, so a time-out means that it is down. HPAs do not show this: they keep their last good status.
func (o *Outages) OperatorDown(ctx context.Context, namespace string) bool {
	if o.operatorUnready() {
		return true
	}
	err := o.ask(ctx, "namespaces/"+namespace+"/kedabot-probe")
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
