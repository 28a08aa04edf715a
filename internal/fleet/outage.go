package fleet

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/rules"
)

// Outages tells whether KEDA's operator and its metrics adapter answer.
type Outages struct {
	inventory *Inventory
	health    *Health
	// client has no time-out of its own, which would replace the one that a probe sends.
	client  rest.Interface
	answers *kube.Memo[bool]
	// operatorDown is the outcome of the latest probe.
	operatorDown atomic.Bool
}

func newOutages(inventory *Inventory, health *Health, clients kube.Clients) *Outages {
	return &Outages{inventory: inventory, health: health, client: clients.Core.RESTClient(), answers: kube.NewMemo[bool](5 * time.Second)}
}

// Of names the part that is down, as it affects an object. Unless a person is asking, it makes no request while nothing
// shows a fault. hpa may be nil.
func (o *Outages) Of(ctx context.Context, scaler *keda.Scaler, hpa *rules.HPA, asked bool) rules.Outage {
	lacking := hpa.LacksExternalMetrics()
	switch {
	case o.operatorUnready(), (asked || lacking || o.operatorDown.Load()) && o.OperatorDown(ctx, scaler.Namespace):
		return rules.OperatorDown
	case lacking && o.AdapterDown(ctx):
		return rules.AdapterDown
	}
	return ""
}

// ask is false if the cluster is down.
func (o *Outages) ask(ctx context.Context, address string, down func(error) bool) bool {
	if !o.health.DownSince().IsZero() {
		return false
	}
	answer, _ := o.answers.Get(path.Base(address), func() (bool, error) { // an error is an answer
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askWithin)
		defer cancel()
		return down(o.client.Get().AbsPath(address).Param("timeout", "2s").MaxRetries(0).Do(ctx).Error()), nil
	})
	return answer
}

// AdapterDown is false if that cannot be told.
func (o *Outages) AdapterDown(ctx context.Context) bool {
	return o.ask(ctx, keda.ExternalMetricsPath, func(err error) bool {
		return apierrors.IsServiceUnavailable(err) || apierrors.IsNotFound(err)
	})
}

// OperatorDown asks the adapter, in a namespace that the bot watches, for a metric of no object. The adapter waits for the
// operator first, and only then refuses that. So no source is read. The HPAs wait too, and meanwhile show their last good status.
func (o *Outages) OperatorDown(ctx context.Context, namespace string) bool {
	probe := keda.ExternalMetricsPath + "/namespaces/" + namespace + "/kedabot-probe"
	return o.operatorUnready() || o.ask(ctx, probe, func(err error) bool {
		down := apierrors.IsTimeout(err) || err != nil && strings.Contains(err.Error(), "gRPC connection")
		if o.operatorDown.Swap(down) != down {
			o.inventory.announceAll()
		}
		return down
	})
}

// operatorUnready reports whether the operator's Deployment is in sight, and has no ready Pod.
func (o *Outages) operatorUnready() bool {
	operators := o.inventory.workloads["Deployment"].With(operatorName)
	return len(operators) > 0 && !slices.ContainsFunc(operators, func(operator *rules.Workload) bool { return operator.Ready != 0 })
}
