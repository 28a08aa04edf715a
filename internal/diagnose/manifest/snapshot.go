package manifest

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

// Snapshots yields each ScaledObject and ScaledJob in the order read. With complete, the files are one cluster and all of it.
func (s *Set) Snapshots(settings rules.Settings, complete bool) iter.Seq2[Origin, *rules.Snapshot] {
	return func(yield func(Origin, *rules.Snapshot) bool) {
		for _, found := range s.scalers {
			if found.source.unasked {
				continue
			}
			files := found.files
			files.KEDANamespace = s.kedaNamespace
			g := gatherer{Set: s, own: found, complete: complete, Snapshot: &rules.Snapshot{
				Settings: settings, Scaler: found.Scaler, Files: &files, LimitRanges: s.limitRanges[found.namespace], LimitRangesUnknown: s.vagueLimits,
			}}
			g.findRivals()
			g.findWorkload()
			g.Snapshot.FindAuthentications(g.authentication)
			g.findServices()
			g.findTopics()
			g.findRenamed()
			if !yield(found.source.origin(), g.Snapshot) {
				return
			}
		}
	}
}

// gatherer fills in one snapshot.
type gatherer struct {
	*Set
	Snapshot *rules.Snapshot
	own      *scaler
	complete bool
}

func (g gatherer) together(other *located) bool { return g.complete || g.own.group() == other.group() }

func (g gatherer) whereabouts(other *located) rules.Whereabouts {
	loose := !g.complete && other.build == nil && other.path != g.own.path
	return rules.Whereabouts{Place: other.place.String(), Together: g.together(other), Loose: loose}
}

// missing is the presence of what is not in the files.
func (g gatherer) missing() rules.Presence {
	if g.complete && !g.installer && !g.Partial && len(g.Problems) == 0 {
		return rules.Absent
	}
	return rules.Unknown
}

// findRivals counts an object that is defined twice once, as applying the files would.
func (g gatherer) findRivals() {
	files, keys := g.Snapshot.Files, keysOf(g.own.Scaler)
	files.Rivals = map[string]rules.Whereabouts{rules.WorkloadKey(g.own.identity.Kind, g.own.identity.Name): {Place: g.own.place.String(),
		Together: true}}
	isNew := func(rival *located, vague bool) bool {
		id := rules.WorkloadKey(rival.Kind, rival.Name)
		if _, seen := files.Rivals[id]; seen {
			return false
		}
		if files.Rivals[id] = g.whereabouts(rival); vague {
			files.Variables = append(slices.Clone(files.Variables), "a rival's maxReplicas")
		}
		return true
	}
	if g.own.identity.Kind != keda.ScaledObject {
		return
	}
	for _, rival := range g.hpas.near(&g.own.located, keys...) {
		if isNew(&rival.located, rival.vague) {
			g.Snapshot.HPAs = append(g.Snapshot.HPAs, rival.HPA)
		}
	}
	slices.SortFunc(g.Snapshot.HPAs, func(a, b *rules.HPA) int { return cmp.Compare(a.Name, b.Name) })
	related := slices.DeleteFunc(g.related.near(&g.own.located, keys...), func(rival *scaler) bool {
		return !isNew(&rival.located, slices.ContainsFunc(rival.files.Variables,
			func(path string) bool { return strings.Contains(path, "Replica") }))
	})
	// A conflict is reported against the first rival, so those that are applied together with this object must come first.
	if slices.ContainsFunc(related, func(rival *scaler) bool { return g.together(&rival.located) }) {
		related = slices.DeleteFunc(related, func(rival *scaler) bool { return !g.together(&rival.located) })
	}
	related = append(related, g.own)
	slices.SortFunc(related, func(a, b *scaler) int { return a.order - b.order })
	for _, rival := range related {
		g.Snapshot.Scalers = append(g.Snapshot.Scalers, rival.Scaler)
	}
}

func (g gatherer) find(at key, matches func(*other) bool) []*other {
	return slices.DeleteFunc(g.others.near(&g.own.located, at), func(found *other) bool { return !matches(found) })
}

// meant picks the nearest of several definitions. It is nil if they are all equally far, since any choice would be a guess.
func (g gatherer) meant(found []*other) *other {
	if len(found) == 0 || len(found) > 1 && !g.together(&found[0].located) {
		return nil
	}
	return found[0]
}

func (g gatherer) findWorkload() {
	target, snapshot, namespace := g.own.Target(), g.Snapshot, g.own.namespace
	found := g.find(key{byName, namespace, target.Name}, func(o *other) bool {
		return target.Is(keda.ScaleTarget{APIVersion: o.apiVersion, Kind: o.Kind, Name: o.Name})
	})
	if snapshot.Target = rules.Present; len(found) == 0 {
		snapshot.Target = g.missing()
		if like := g.lookalikes[target.Name]; like != nil {
			snapshot.Lookalike = fmt.Sprintf("%s %s (%s) in the namespace %s", like.Kind, like.Name, like.apiVersion, like.namespace)
		} else if g.mayBeMade(target.Name) {
			snapshot.Target = rules.Unknown
		}
	}
	for _, beside := range g.find(key{byTarget, namespace, rules.WorkloadKey(target.Kind, target.Name)}, func(*other) bool { return true }) {
		if _, seen := snapshot.Files.AddOns[beside.Name]; beside.vertical.Name == "" && !seen {
			snapshot.Files.AddOns = with(snapshot.Files.AddOns, beside.Name, g.whereabouts(&beside.located))
		} else if g.isBeside(beside) {
			snapshot.Files.Verticals = append(snapshot.Files.Verticals, beside.vertical)
		}
	}
	if workload := g.meant(found); workload != nil {
		snapshot.Workload, snapshot.Files.Replicas = workload.workload, workload.replicas
		snapshot.Files.NoTemplate = workload.noTemplate
		if slices.ContainsFunc(g.applications, func(application *keda.Application) bool { return application.IgnoresCount(g.own.Scaler) }) {
			snapshot.Files.Replicas = ""
		}
		g.findOverlaps(workload)
		g.findBudgets(workload)
	}
}

func (g gatherer) isBeside(o *other) bool { return g.together(&o.located) }

// mayBeMade reports whether an operator may create the workload: a custom resource has its name, or a part of it.
func (g gatherer) mayBeMade(name string) bool {
	const mostWords = 20
	words := strings.SplitN(name, "-", mostWords)
	for first := range words {
		for last := first; last < len(words); last++ {
			if g.makers[key{namespace: g.own.namespace, name: strings.Join(words[first:last+1], "-")}] {
				return true
			}
		}
	}
	return false
}

func (g gatherer) findOverlaps(own *other) {
	if own.selector == nil || len(demanded(own.selector)) == 0 {
		return
	}
	rarest := slices.MinFunc(demanded(own.selector), func(a, b string) int {
		return len(g.others.anywhere[key{byPodLabel, own.namespace, a}]) - len(g.others.anywhere[key{byPodLabel, own.namespace, b}])
	})
	for _, found := range g.find(key{byPodLabel, own.namespace, rarest}, g.isBeside) {
		if found.identity == own.identity || found.Kind == "Job" || !own.selector.Matches(labels.Set(found.podLabels)) {
			continue
		}
		scaled := key{byTarget, own.namespace, rules.WorkloadKey(found.Kind, found.Name)}
		g.Snapshot.Files.Overlaps = append(g.Snapshot.Files.Overlaps, rules.Overlap{
			Workload: found.Kind + " " + found.Name, Place: found.place.String(),
			Autoscaled: slices.ContainsFunc(g.related.near(&g.own.located, scaled),
				func(s *scaler) bool { return g.together(&s.located) }) ||
				slices.ContainsFunc(g.hpas.near(&g.own.located, scaled), func(h *hpa) bool { return g.together(&h.located) }),
		})
	}
}

func (g gatherer) findBudgets(own *other) {
	keys := []key{{bySelector, own.namespace, ""}}
	for name, value := range own.podLabels {
		keys = append(keys, key{bySelector, own.namespace, name + "=" + value})
	}
	for _, found := range g.others.near(&g.own.located, keys...) {
		if g.isBeside(found) && found.selector.Matches(labels.Set(own.podLabels)) {
			g.Snapshot.Files.Budgets = append(g.Snapshot.Files.Budgets, found.budget)
		}
	}
}

func (g gatherer) authentication(ref keda.AuthRef) rules.Authentication {
	at := key{byName, g.own.namespace, ref.Name}
	if ref.Kind == keda.ClusterTriggerAuthentication {
		at = key{by: byNameAlone, name: ref.Name}
	}
	found := g.find(at, func(o *other) bool { return o.Kind == ref.Kind })
	if len(found) == 0 {
		return rules.Authentication{Presence: g.missing()}
	}
	known, files := rules.Authentication{Presence: rules.Present}, g.Snapshot.Files
	if meant := g.meant(found); meant != nil && meant.authentication != nil {
		known.Spec = meant.authentication
		for _, wanted := range known.Spec.Secrets {
			var secrets []rules.Secret
			for _, secret := range g.find(key{by: byNameAlone, name: wanted.Name}, func(o *other) bool { return o.Kind == "Secret" }) {
				secrets = append(secrets, rules.Secret{Namespace: secret.namespace, Keys: secret.keys, Together: g.isBeside(secret)})
			}
			files.Secrets = with(files.Secrets, wanted.Name, secrets)
		}
	}
	return known
}

func (g gatherer) findServices() {
	for _, trigger := range g.own.Spec.Triggers {
		_, address := trigger.Address()
		host, _, _ := strings.Cut(address, ":")
		for _, service := range g.find(key{by: byNameAlone, name: host}, func(o *other) bool { return o.Kind == "Service" }) {
			g.Snapshot.Files.Services = with(g.Snapshot.Files.Services, host, append(g.Snapshot.Files.Services[host], service.namespace))
		}
	}
}

// findRenamed finds what a build has renamed. Unless it is told of KEDA's fields, kustomize leaves the references in them as they are.
func (g gatherer) findRenamed() {
	if g.own.build == nil {
		return
	}
	names, files := g.own.build.names, g.Snapshot.Files
	look := func(kind, name, field string) (now string) {
		now = cmp.Or(names[identity{kind, name}], name)
		if renamed := (rules.Renamed{Kind: kind, From: name, To: now, Field: field}); now != name && !slices.Contains(files.Renamed, renamed) {
			files.Renamed = append(files.Renamed, renamed)
		}
		return now
	}
	if target := g.own.Target(); look(target.Kind, target.Name, "spec/scaleTargetRef/name") != target.Name {
		g.Snapshot.Target = rules.Unknown // one finding is enough
	}
	for _, trigger := range g.own.Spec.Triggers {
		ref := trigger.Authentication.Defaulted()
		look(ref.Kind, ref.Name, "spec/triggers/authenticationRef/name")
		if spec := g.Snapshot.Authentications[ref].Spec; spec != nil {
			for _, wanted := range spec.Secrets {
				look("Secret", wanted.Name, "the authentication's spec/secretTargetRef/name")
			}
		}
	}
}

// findTopics takes the most partitions of the definitions that may be meant.
func (g gatherer) findTopics() {
	for _, trigger := range g.own.Spec.Triggers {
		for name := range strings.SplitSeq(trigger.Metadata["topic"], ",") {
			name = strings.TrimSpace(name)
			topics := g.find(key{by: byTopic, name: name}, func(*other) bool { return true })
			if slices.ContainsFunc(topics, g.isBeside) {
				topics = slices.DeleteFunc(topics, func(topic *other) bool { return !g.isBeside(topic) })
			}
			for _, topic := range topics {
				g.Snapshot.Files.Partitions = with(g.Snapshot.Files.Partitions, name, max(g.Snapshot.Files.Partitions[name], topic.partitions))
			}
		}
	}
}

func with[V any](all map[string]V, key string, value V) map[string]V {
	if all == nil {
		all = map[string]V{}
	}
	all[key] = value
	return all
}
