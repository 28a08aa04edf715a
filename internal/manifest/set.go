package manifest

import (
	"cmp"
	"fmt"
	"iter"
	"path/filepath"
	"slices"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/rules"
)

// Set is the objects of any number of files, taken as one cluster.
type Set struct {
	Problems []Problem

	namespace string
	read      map[string]bool
	// repeated is how much of maxRepeated is spent.
	repeated int
	scalers  []*scaler
	// related and hpas file each autoscaler twice: under its HPA's name, and under its workload.
	related     map[key][]int
	hpas        map[key][]*rules.HPA
	limitRanges map[string][]*rules.LimitRange
	// others holds every other object, and lookalikes one workload of each name, from any namespace.
	others     map[key][]other
	lookalikes map[string]other
}

type key struct{ namespace, name string }

type scaler struct {
	*keda.Scaler
	place    Place
	unquoted []rules.Unquoted
}

type other struct {
	target    keda.ScaleTarget
	namespace string
	workload  *rules.Workload
	file      string
}

// NewSet returns an empty set. Objects that name no namespace go into the one given.
func NewSet(namespace string) *Set {
	return &Set{
		namespace: namespace, read: map[string]bool{}, related: map[key][]int{}, hpas: map[key][]*rules.HPA{},
		limitRanges: map[string][]*rules.LimitRange{}, others: map[key][]other{}, lookalikes: map[string]other{},
	}
}

func keysOf(s *keda.Scaler) []key {
	return []key{{s.Namespace, s.HPAName()}, {s.Namespace, rules.WorkloadKey(s.Target().Kind, s.Target().Name)}}
}

func (s *Set) addScaler(found *scaler) {
	// A conflict is told against the first party, so a crowd on one workload need not all meet each other.
	const crowd = 20
	for _, key := range keysOf(found.Scaler) {
		if found.Kind == keda.ScaledObject && len(s.related[key]) < crowd {
			s.related[key] = append(s.related[key], len(s.scalers))
		}
	}
	s.scalers = append(s.scalers, found)
}

func (s *Set) addOther(found other) {
	at := key{found.namespace, found.target.Name}
	if found.target.Kind == keda.ClusterTriggerAuthentication {
		at.namespace = ""
	}
	s.others[at] = append(s.others[at], found)
	if found.workload != nil {
		s.lookalikes[at.name] = found
	}
}

// Snapshots yields each ScaledObject and ScaledJob in the order read. With complete, what is not in the set does not exist.
func (s *Set) Snapshots(settings rules.Settings, complete bool) iter.Seq2[Place, *rules.Snapshot] {
	missing := rules.Unknown
	if complete {
		missing = rules.Absent
	}
	return func(yield func(Place, *rules.Snapshot) bool) {
		for i, found := range s.scalers {
			snapshot := &rules.Snapshot{
				Settings: settings, Scaler: found.Scaler, Unquoted: found.unquoted, LimitRanges: s.limitRanges[found.Namespace], Target: missing,
			}
			s.findAutoscalers(snapshot, i)
			s.findWorkload(snapshot, found.place.File)
			snapshot.FindAuthentications(func(ref keda.AuthRef) rules.Presence {
				at := key{found.Namespace, ref.Name}
				if ref.Kind == keda.ClusterTriggerAuthentication {
					at.namespace = ""
				}
				if slices.ContainsFunc(s.others[at], func(o other) bool { return o.target.Kind == ref.Kind }) {
					return rules.Present
				}
				return missing
			})
			if !yield(found.place, snapshot) {
				return
			}
		}
	}
}

// findAutoscalers counts an object that is defined twice once, as applying the files would.
func (s *Set) findAutoscalers(snapshot *rules.Snapshot, own int) {
	var related []int
	if snapshot.Scaler.Kind == keda.ScaledObject {
		related = append(related, own)
	}
	seen := map[string]bool{}
	for _, key := range keysOf(snapshot.Scaler) {
		related = append(related, s.related[key]...)
		for _, hpa := range slices.Backward(s.hpas[key]) {
			if !seen[hpa.Name] {
				seen[hpa.Name], snapshot.HPAs = true, append(snapshot.HPAs, hpa)
			}
		}
	}
	slices.SortFunc(snapshot.HPAs, func(a, b *rules.HPA) int { return cmp.Compare(a.Name, b.Name) })
	slices.Sort(related)
	clear(seen)
	for _, i := range related {
		if scaler := s.scalers[i].Scaler; !seen[scaler.Name] {
			seen[scaler.Name], snapshot.Scalers = true, append(snapshot.Scalers, scaler)
		}
	}
}

// findWorkload prefers, of several definitions, the one nearest to the autoscaler's file.
func (s *Set) findWorkload(snapshot *rules.Snapshot, file string) {
	target, best := snapshot.Scaler.Target(), 0
	for _, found := range s.others[key{snapshot.Scaler.Namespace, target.Name}] {
		if near := nearness(file, found.file); found.target.Is(target) && near >= best {
			snapshot.Target, snapshot.Workload, best = rules.Present, found.workload, near
		}
	}
	if found, ok := s.lookalikes[target.Name]; ok && snapshot.Target != rules.Present {
		snapshot.Lookalike = fmt.Sprintf("%s (%s) in the namespace %s", found.target, found.target.APIVersion, found.namespace)
	}
}

func nearness(a, b string) int {
	switch {
	case a == b:
		return 2
	case filepath.Dir(a) == filepath.Dir(b):
		return 1
	}
	return 0
}
