package fleet

import (
	"cmp"
	"slices"

	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

// snapshot gathers from the caches what the rules read. scaler stands in for any cached object of its name.
func (v *Inventory) snapshot(scaler *keda.Scaler, settings rules.Settings) *rules.Snapshot {
	keys := rivalKeys(scaler)
	snapshot := &rules.Snapshot{
		Settings: settings, Scaler: scaler,
		Scalers: append(slices.DeleteFunc(v.scalers[keda.ScaledObject].With(keys...),
			func(other *keda.Scaler) bool { return other.Name == scaler.Name }), scaler),
		HPAs: v.hpas.With(keys...), HPAsUnknown: !v.hpas.Knows(scaler.Namespace),
		LimitRanges: v.limitRanges.With(inKey(scaler.Namespace)), LimitRangesUnknown: !v.limitRanges.Knows(scaler.Namespace),
	}
	slices.SortFunc(snapshot.Scalers, func(a, b *keda.Scaler) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	slices.SortFunc(snapshot.HPAs, func(a, b *rules.HPA) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(snapshot.LimitRanges, func(a, b *rules.LimitRange) int { return cmp.Compare(a.Name, b.Name) })
	snapshot.FindAuthentications(func(ref keda.AuthRef) rules.Authentication {
		namespace := scaler.Namespace
		if ref.Kind == keda.ClusterTriggerAuthentication {
			namespace = ""
		}
		found, presence := lookUp(v.authentications[ref.Kind], namespace, ref.Name)
		if found == nil {
			return rules.Authentication{Presence: presence}
		}
		return rules.Authentication{Presence: presence, Spec: &found.Spec}
	})

	target := scaler.Target()
	if cached := v.workloadCache(scaler); cached != nil {
		snapshot.Workload, snapshot.Target = lookUp(cached, scaler.Namespace, target.Name)
	}
	for kind, cached := range v.workloads {
		if cached.Get(scaler.Namespace, target.Name) != nil {
			snapshot.Lookalike = kind + " " + target.Name + " (apps/v1)"
		}
	}
	return snapshot
}

func lookUp[T any](cached *kube.Cache[T], namespace, name string) (*T, rules.Presence) {
	if cached == nil || !cached.Knows(namespace) {
		return nil, rules.Unknown
	}
	if object := cached.Get(namespace, name); object != nil {
		return object, rules.Present
	}
	return nil, rules.Absent
}

// JudgeScaler runs the rules on an object that is about to be stored. It makes no request.
func (i *Inspector) JudgeScaler(scaler *keda.Scaler, settings *config.File) rules.Report {
	return rules.Check(i.inventory.snapshot(scaler, rules.Settings{Version: i.version.last(), Tolerance: float64(settings.DefaultTolerance)}))
}

// JudgeHPA finds the conflicts that an HPA would be party to. It makes no request.
func (i *Inspector) JudgeHPA(hpa *rules.HPA) (report rules.Report) {
	for _, scaler := range i.inventory.scalers[keda.ScaledObject].With(hpaRivalKeys(hpa)...) {
		for _, finding := range rules.Check(&rules.Snapshot{Settings: rules.Settings{Version: i.version.last()},
			Scaler: scaler, HPAs: []*rules.HPA{hpa}}).Findings {
			if finding.Other.Kind == keda.KindHPA {
				report.Findings = append(report.Findings, finding)
			}
		}
	}
	return report
}
