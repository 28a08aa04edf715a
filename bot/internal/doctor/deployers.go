package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// checkDeployers reports each tool that deploys autoscalers, and whether holds last under it.
func (v *visit) checkDeployers(ctx context.Context, cluster *fleet.Cluster) {
	counts, applications := map[string]int{}, map[string][]*keda.Scaler{}
	scalers := cluster.Inventory.Scalers()
	_ = parallel.Each(len(scalers), func(i int) error { // the caches lack Argo CD's mark, and one that cannot be read goes by the rest
		if live, err := cluster.Live.Scaler(ctx, cluster.Inventory.RefOf(scalers[i])); err == nil {
			scalers[i] = live
		}
		return nil
	})
	for _, scaler := range scalers {
		deployer := keda.DeployerOf(scaler)
		if counts[deployer.Manager]++; deployer.Manager == keda.ArgoCD {
			applications[deployer.Application] = append(applications[deployer.Application], scaler)
		}
	}
	for _, manager := range slices.Sorted(maps.Keys(counts)) {
		deploys := fmt.Sprintf(" deploys %d of the autoscalers", counts[manager])
		switch manager {
		case "":
		case keda.ArgoCD:
			v.checkArgoCD(ctx, cluster, applications, "Argo CD"+deploys)
		case keda.Flux:
			v.ok("Flux" + deploys + ". Pauses last, and so do limits, while changes to that object from Git wait")
		case keda.FluxHelm:
			v.ok("Flux's helm-controller" + deploys + ". Pauses last, and limits until the next upgrade of their HelmRelease")
		default:
			v.ok(manager + deploys + ". Pauses last, and limits until the next deploy")
		}
	}
}

// argoTrouble is one way in which holds and Argo CD get in each other's way.
type argoTrouble struct{ what, fix string }

func (v *visit) checkArgoCD(ctx context.Context, cluster *fleet.Cluster, applications map[string][]*keda.Scaler, deploys string) {
	home, affected := string(v.Config.ArgoCDNamespace), map[argoTrouble][]string{}
	for _, marked := range slices.Sorted(maps.Keys(applications)) {
		sync := cluster.Live.Sync(ctx, home, marked)
		for _, scaler := range applications[marked] {
			for _, trouble := range v.argoTroubles(sync, scaler, home) {
				affected[trouble] = append(affected[trouble], scaler.Namespace+"/"+scaler.Name)
			}
		}
	}
	if len(affected) == 0 && v.Config.AllowLimits {
		deploys += ". Pauses last, and so do limits, and no sync waits for a resume"
	} else if len(affected) == 0 {
		deploys += ". Pauses last, and no sync waits for a resume"
	}
	v.ok(deploys)
	for _, trouble := range slices.SortedFunc(maps.Keys(affected), func(a, b argoTrouble) int { return cmp.Compare(a.what, b.what) }) {
		names := slices.Sorted(slices.Values(affected[trouble]))
		if len(names) > 3 {
			names = append(names[:3], fmt.Sprint(len(names)-3, " more"))
		}
		v.warn(trouble.what+": "+strings.Join(names, ", "), trouble.fix)
	}
}

func (v *visit) argoTroubles(sync keda.Sync, scaler *keda.Scaler, home string) (troubles []argoTrouble) {
	patch := "kubectl -n " + home + " patch configmap argocd-cm --type merge --patch-file deploy/argocd/argocd-cm.yaml"
	waits, known := sync.WaitsForResume(scaler)
	if waits {
		troubles = append(troubles, argoTrouble{"A pause holds up Argo CD's syncs", patch})
	}
	if sync.Replaces(scaler) {
		troubles = append(troubles, argoTrouble{"Each sync of Argo CD drops every hold", "remove the sync option Replace=true"})
	}
	fate, fields := keda.Lasts, scaler.Under(api.Bounds{}).Bounds().Differing(api.Bounds{})
	if v.Config.AllowLimits {
		fate = sync.LimitFate(scaler, fields)
	}
	switch {
	case fate == keda.Undone:
		troubles = append(troubles, argoTrouble{"Argo CD's self-heal would undo a limit, so limits are refused", patch})
	case !known, fate != keda.Lasts && sync.Unread != "":
		troubles = append(troubles, argoTrouble{
			"It is not known whether holds last under Argo CD, or hold up its syncs, since an Application or argocd-cm cannot be read",
			"let the bot get applications.argoproj.io and the ConfigMap argocd-cm, and check argoCDNamespace in the config, now " + home,
		})
	case fate == keda.LastsUntilDeploy:
		fix := "give the Application the sync option RespectIgnoreDifferences=true"
		if !sync.IgnoresLimit(scaler, fields) {
			fix = patch + ", and " + fix
		}
		troubles = append(troubles, argoTrouble{"A limit lasts only until Argo CD's next sync", fix})
	}
	return troubles
}
