package manifest

import (
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

// Set is the objects of any number of files.
type Set struct {
	// Problems is what could not be read, and PassedOver what was left out on purpose.
	Problems   []Problem
	PassedOver []Omission
	// Partial is true if what was passed over may hold a workload or an authentication.
	Partial bool
	// Files counts those that were read.
	Files  int
	Strays []Stray

	options Options
	schemas map[string]*schema
	paths   map[string]string
	// repeated is how much of maxRepeated is spent, objects how many have been filed, and kinds how many named a kind.
	repeated, objects, kinds int

	scalers     []*scaler
	related     index[*scaler]
	hpas        index[*hpa]
	others      index[*other]
	limitRanges map[string][]*rules.LimitRange
	vagueLimits bool
	// lookalikes holds one workload of each name, from any namespace.
	lookalikes map[string]*other
	// installer is true if something may bring in objects of any name, and makers holds the names of what an operator may act on.
	installer     bool
	makers        map[key]bool
	kedaNamespace string
	// applications are those of Argo CD that ignore a field.
	applications []*keda.Application
}

// Options say how files are read.
type Options struct {
	// Namespace is for the objects that name none.
	Namespace string
	Version   keda.Version
}

// Stray is the findings on an object that has no snapshot: an authentication, or one of no known kind.
type Stray struct {
	Origin
	rules.Report
}

type scaler struct {
	*keda.Scaler
	located
	source source
	files  rules.Files
}

type hpa struct {
	*rules.HPA
	located
	// vague is true if a bound is a variable.
	vague bool
}

// NewSet returns an empty set.
func NewSet(options Options) *Set {
	return &Set{
		options: options, schemas: map[string]*schema{}, paths: map[string]string{},
		limitRanges: map[string][]*rules.LimitRange{}, lookalikes: map[string]*other{}, makers: map[key]bool{},
	}
}

func (s *Set) locate(found *object, place Place) located {
	if s.objects++; s.paths[place.File] == "" {
		s.paths[place.File] = absolute(place.File)
		if place.File == "-" {
			s.paths[place.File] = "stdin/-" // which is in no folder of files
		}
	}
	return located{identity{found.Kind, found.Name}, found.Namespace, place, s.paths[place.File], found.build, s.objects}
}

func keysOf(s *keda.Scaler) []key {
	return []key{{byName, s.Namespace, s.HPAName()}, {byTarget, s.Namespace, rules.WorkloadKey(s.Target().Kind, s.Target().Name)}}
}

func (s *Set) addScaler(found *scaler) {
	for _, key := range keysOf(found.Scaler) {
		if found.Scaler.Kind == keda.ScaledObject {
			s.related.add(key, found)
		}
	}
	s.scalers = append(s.scalers, found)
}

func (s *Set) file(found *other) {
	s.others.add(key{byName, found.namespace, found.Name}, found)
	if found.Kind == keda.ClusterTriggerAuthentication || found.Kind == "Secret" || found.Kind == "Service" {
		s.others.add(key{by: byNameAlone, name: found.Name}, found)
	}
}
