package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/cluster/preflight"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
)

func (v *visit) checkCluster(ctx context.Context, cluster *fleet.Cluster) {
	v.print("", "Cluster "+cluster.ID)
	checker := preflight.Checker{Cluster: cluster}
	duties := preflight.Duties{AlertsOnly: v.Config.AlertsOnly}
	if cluster.ID == api.LocalCluster {
		duties.Records = v.Env.Namespace
	}
	asking, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	problems, err := checker.Examine(asking, duties)
	if err != nil {
		v.fail(err.Error(), "check its kubeconfig, and that the network lets the bot reach its API server")
		return
	}
	v.ok("It answers, and knows the bot as " + cluster.Server.Identity(asking))
	for _, problem := range problems {
		v.fail(problem.What, problem.Fix)
	}
	if len(problems) == 0 {
		v.ok("The CRDs are current, and the bot has every right that it needs")
	}
	if duties.Records != "" && len(problems) == 0 {
		if err := v.Journal.CheckStore(asking); err != nil {
			v.fail(err.Error(), "create that namespace, or correct KEDABOT_NAMESPACE")
		}
	}
	if checker.CheckReadable(asking) != nil {
		return
	}
	if version := cluster.Version.Get(asking); !version.Known() {
		v.warn("KEDA's version is unknown, so the rules assume the newest and pauses the oldest", "set kedaVersion in the config")
	} else if version.Supported() {
		v.ok("KEDA is " + version.String())
	}
	v.caches.Go(ctx, cluster.Run)
	if err := cluster.Inventory.AwaitSync(ctx); err != nil {
		v.fail(err.Error(), "check the health of its API server")
		return
	}
	v.readable = append(v.readable, cluster)
	v.checkKEDA(ctx, cluster)
	v.checkDeployers(ctx, cluster)
	if cluster.Inspector.Unconfined(ctx) {
		v.warn("These credentials can change any field of an autoscaler", "run the bot under the chart's ServiceAccount, with rbac.confine")
	}
}

func (v *visit) checkValidators(ctx context.Context) {
	all, _, err := v.Records.Validators.List(ctx, "")
	if err != nil || len(all) == 0 { // checkCluster has already reported any failure
		return
	}
	v.print("", "Validators, as the running bot finds them")
	for _, validator := range all {
		switch name, ready := validator.Name, meta.FindStatusCondition(validator.Status.Conditions, "Ready"); {
		case ready == nil:
			v.warn(name+" has not been called yet", "start the bot")
		case ready.Status != metav1.ConditionTrue:
			v.fail(name+": "+ready.Message, "mend its endpoint or its spec")
		default:
			v.ok(name + " answers")
		}
	}
}

func (v *visit) checkRoutes(ctx context.Context) {
	v.print("", "Alerts today, without silences, validators and dry runs")
	settings := v.Config.Alerts
	counts, unrouted := make([]int, len(settings.Routes)), 0
	for _, cluster := range v.readable {
		for _, object := range cluster.Inventory.Checkable() {
			findings, _, _ := v.Alerts.Check(ctx, object, false) // the cluster is known, and loaded
			for _, finding := range findings {
				if finding.Object != object {
					continue
				}
				address, severity := cluster.Inventory.Address(object), config.Severity(finding.Severity)
				if len(config.ChannelsFor(settings, address, finding.Rule, severity)) == 0 && severity != config.Info {
					unrouted++
				}
				for i := range settings.Routes {
					counts[i] += len(config.ChannelsFor(config.Alerts{Routes: settings.Routes[i : i+1]}, address, finding.Rule, severity))
				}
			}
		}
	}
	for i, count := range counts {
		v.ok(fmt.Sprintf("Route %d, to %s, would get %d", i+1, settings.Routes[i].Channel, count))
	}
	if unrouted > 0 || len(counts) == 0 {
		v.warn(fmt.Sprintf("No route takes the rest: %d today", unrouted), "add one to alerts.routes; kedabot check --cluster lists the findings")
	}
}

// checkKEDA checks KEDA's operator and metrics adapter, without which nothing scales.
func (v *visit) checkKEDA(ctx context.Context, cluster *fleet.Cluster) {
	switch {
	case cluster.Outages.AdapterDown(ctx):
		v.fail("KEDA's metrics adapter does not answer, so no HPA gets its metrics",
			"see kubectl describe apiservice v1beta1.external.metrics.k8s.io, and the Pods behind its Service")
	case cluster.Outages.AdapterForeign(ctx):
		v.fail("Another adapter than KEDA's serves the external metrics API, so no HPA gets metrics from KEDA",
			"see kubectl describe apiservice v1beta1.external.metrics.k8s.io, turn the API off in that adapter, and install KEDA again")
	default:
		v.ok("KEDA's metrics adapter answers")
	}
	scalers := cluster.Inventory.Scalers()
	namespace := append(slices.Clip(cluster.Inventory.Namespaces), metav1.NamespaceDefault)[0]
	touched := func(scaler *keda.Scaler) bool { return !scaler.Untouched() }
	switch {
	case cluster.Outages.OperatorDown(ctx, namespace), len(scalers) > 0 && !slices.ContainsFunc(scalers, touched):
		v.fail("KEDA's operator does not answer", "see kubectl get pods -A -l app=keda-operator")
	case len(scalers) > 0:
		v.ok("KEDA's operator has taken up autoscalers, and nothing shows that it has stopped")
	}
}
