package keda

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

// Application is what kedabot reads of an Application of Argo CD.
type Application struct {
	Spec struct {
		IgnoreDifferences []ignoreRule `json:"ignoreDifferences"`
		SyncPolicy        struct {
			Automated *struct {
				Enabled  *bool `json:"enabled"`
				SelfHeal bool  `json:"selfHeal"`
			} `json:"automated"`
			SyncOptions []string `json:"syncOptions"`
		} `json:"syncPolicy"`
	} `json:"spec"`
	Status struct {
		Sync      revisions `json:"sync"`
		Resources []struct {
			SyncWave int64 `json:"syncWave"`
		} `json:"resources"`
		OperationState struct {
			SyncResult struct {
				revisions
				Resources []struct {
					SyncPhase string `json:"syncPhase"`
				} `json:"resources"`
			} `json:"syncResult"`
		} `json:"operationState"`
	} `json:"status"`
}

type revisions struct {
	Revision  string   `json:"revision"`
	Revisions []string `json:"revisions"`
}

// ignoreRule names fields whose differences from Git do not count.
type ignoreRule struct {
	Group                 string   `json:"group"`
	Kind                  string   `json:"kind"`
	Namespace             string   `json:"namespace"`
	Name                  string   `json:"name"`
	JSONPointers          []string `json:"jsonPointers"`
	JQPathExpressions     []string `json:"jqPathExpressions"`
	ManagedFieldsManagers []string `json:"managedFieldsManagers"`
}

// specField is a field in the spec of one object, and the field manager that changes it.
type specField struct {
	schema.GroupKind
	Namespace, Object, Name, Manager string
}

func (r ignoreRule) covers(field specField) bool {
	if !matches(r.Group, field.Group) || !matches(r.Kind, field.Kind) ||
		cmp.Or(r.Namespace, field.Namespace) != field.Namespace || cmp.Or(r.Name, field.Object) != field.Object {
		return false
	}
	return slices.Contains(r.ManagedFieldsManagers, field.Manager) ||
		slices.Contains(r.JSONPointers, "/spec/"+field.Name) || slices.Contains(r.JSONPointers, "/spec") ||
		slices.ContainsFunc(r.JQPathExpressions, func(query string) bool { return query == ".spec" || strings.Contains(query, "."+field.Name) })
}

func matches(pattern, text string) bool {
	matched, _ := path.Match(pattern, text) // a bad pattern matches nothing in Argo CD either
	return matched
}

// Sync is how Argo CD treats an object, as far as that could be read.
type Sync struct {
	// Name is the Application's, and empty if the object does not tell it.
	Name string
	// Application and Settings, which is the data of the ConfigMap argocd-cm, are nil if they could not be read.
	Application *Application
	Settings    map[string]string
	// Unread says what could not be read, and why.
	Unread string
}

// customizations returns what the settings have of one sort, such as "health", for a kind. The one that counts most comes first.
func (s Sync) customizations(sort string, kind schema.GroupKind) []string {
	const prefix = "resource.customizations"
	found := []string{s.Settings[prefix+"."+sort+"."+kind.Group+"_"+kind.Kind]}
	var byPattern map[string]struct {
		Health            string `json:"health.lua"`
		IgnoreDifferences string `json:"ignoreDifferences"`
	}
	_ = yaml.Unmarshal([]byte(s.Settings[prefix]), &byPattern) // Argo CD does not run on settings that cannot be read
	for _, pattern := range slices.Backward(slices.Sorted(maps.Keys(byPattern))) {
		if both := byPattern[pattern]; matches(pattern, kind.Group+"/"+kind.Kind) {
			found = append(found, map[string]string{"health": both.Health, "ignoreDifferences": both.IgnoreDifferences}[sort])
		}
	}
	return append(found, s.Settings[prefix+"."+sort+".all"])
}

// ignores reports whether Argo CD is known to overlook a change of the field.
func (s Sync) ignores(field specField) bool {
	var rules []ignoreRule
	if s.Application != nil {
		rules = slices.Clone(s.Application.Spec.IgnoreDifferences)
	}
	for _, text := range s.customizations("ignoreDifferences", field.GroupKind) {
		rule := ignoreRule{Group: "*", Kind: "*"}
		if yaml.Unmarshal([]byte(text), &rule) == nil {
			rules = append(rules, rule)
		}
	}
	return slices.ContainsFunc(rules, func(rule ignoreRule) bool { return rule.covers(field) })
}

// Fate is what becomes of a change to a field that Git sets.
type Fate int

// The fates, from the best to the worst.
const (
	// Lasts through deploys.
	Lasts Fate = iota
	// LastsUntilDeploy is left alone until the Application is next synced.
	LastsUntilDeploy
	// FateUnknown may be undone at once.
	FateUnknown
	// Undone within seconds.
	Undone
)

// fateOf is the worst that becomes of any of the fields.
func (s Sync) fateOf(fields ...specField) Fate {
	ignored := s.ignoresAll(fields)
	switch {
	case len(fields) == 0, ignored && s.hasOption("RespectIgnoreDifferences=true"):
		return Lasts
	case ignored, s.Application != nil && !s.Application.syncsOnDrift():
		return LastsUntilDeploy
	case s.Application == nil || s.Settings == nil:
		return FateUnknown
	}
	return Undone
}

// LimitFate is that of a limit on these fields of the object's spec.
func (s Sync) LimitFate(scaler *Scaler, names []string) Fate {
	return s.fateOf(scaler.limitFields(names)...)
}

// IgnoresLimit reports whether Argo CD is known to overlook such a limit, at least between deploys.
func (s Sync) IgnoresLimit(scaler *Scaler, names []string) bool {
	return s.ignoresAll(scaler.limitFields(names))
}

func (s *Scaler) limitFields(names []string) (fields []specField) {
	for _, name := range names {
		fields = append(fields, specField{s.groupKind(), s.Namespace, s.Name, name, FieldManager})
	}
	return fields
}

func (s Sync) ignoresAll(fields []specField) bool {
	return !slices.ContainsFunc(fields, func(field specField) bool { return !s.ignores(field) })
}

// CountFate is that of the count that KEDA gives the object's workload, if Git sets that too.
func (s Sync) CountFate(scaler *Scaler) Fate {
	return s.fateOf(specField{scaler.Target().GroupKind(), scaler.Namespace, scaler.Target().Name, "replicas", operatorManager})
}

// IgnoresCount reports whether it overlooks the count of an object's workload.
func (a *Application) IgnoresCount(scaler *Scaler) bool {
	return slices.ContainsFunc([]string{operatorManager, "kube-controller-manager"}, func(manager string) bool {
		return Sync{Application: a}.ignores(specField{scaler.Target().GroupKind(), scaler.Namespace, scaler.Target().Name, "replicas", manager})
	})
}

// operatorManager is the field manager of KEDA's operator.
const operatorManager = "keda"

func (s *Scaler) groupKind() schema.GroupKind { return schema.GroupKind{Group: Group, Kind: s.Kind} }

// syncsOnDrift reports whether a difference from Git starts a sync. Without self-heal it still does, once, after a commit
// that has changed nothing in this Application.
func (a *Application) syncsOnDrift() bool {
	automated, wanted, synced := a.Spec.SyncPolicy.Automated, a.Status.Sync, a.Status.OperationState.SyncResult.revisions
	return automated != nil && ptr.Deref(automated.Enabled, true) &&
		(automated.SelfHeal || wanted.Revision != synced.Revision || !slices.Equal(wanted.Revisions, synced.Revisions))
}

func (s Sync) hasOption(option string) bool {
	return s.Application != nil && slices.Contains(s.Application.Spec.SyncPolicy.SyncOptions, option)
}

// Replaces reports whether each sync replaces the object, and so drops its annotations.
func (s Sync) Replaces(scaler *Scaler) bool {
	const option = "Replace=true"
	return s.hasOption(option) || strings.Contains(scaler.Annotations["argocd.argoproj.io/sync-options"], option)
}

// WaitsForResume reports whether a sync would wait for as long as the object is paused. known is false if what was read does not tell.
// A sync waits for the health of each wave that something follows, and Argo CD's own check calls a paused autoscaler Suspended.
func (s Sync) WaitsForResume(scaler *Scaler) (waits, known bool) {
	script := cmp.Or(s.customizations("health", scaler.groupKind())...)
	switch {
	case script != "" && !strings.Contains(script, "Suspended"), s.hasOption("ApplyOutOfSyncOnly=true"):
		return false, true
	case s.Application == nil:
		return false, false
	case !s.Application.goesOnAfter(scaler):
		return false, true
	}
	return s.Settings != nil, s.Settings != nil
}

// goesOnAfter reports whether the Application has a later wave than the object's, or a hook that runs after all of them.
func (a *Application) goesOnAfter(scaler *Scaler) bool {
	own, _ := strconv.ParseInt(scaler.Annotations["argocd.argoproj.io/sync-wave"], 10, 64) // any other value is wave 0
	for _, resource := range a.Status.Resources {
		if resource.SyncWave > own {
			return true
		}
	}
	for _, resource := range a.Status.OperationState.SyncResult.Resources {
		if resource.SyncPhase == "PostSync" {
			return true
		}
	}
	return false
}
