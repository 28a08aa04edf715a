package manifest

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

// other is an object that is not checked itself. It has the details that the rules read of its kind.
type other struct {
	located
	apiVersion string
	// workload is nil if it has no Pod template, or one with a variable where the rules need a number.
	workload *rules.Workload
	replicas string
	// noTemplate is true if its spec has no Pod template.
	noTemplate bool
	// partitions are those of a KafkaTopic. If that does not give a number, they are more than any maximum.
	partitions     int
	selector       labels.Selector
	podLabels      map[string]string
	authentication *keda.AuthenticationSpec
	keys           []string
	budget         rules.Budget
	vertical       rules.Vertical
}

// specOf decodes what it can and ignores errors, since these kinds are not checked.
func specOf[Spec any](found *object) (spec Spec) {
	_ = utiljson.Unmarshal(found.spec, &spec)
	return spec
}

// selectorOf returns nil for one that is missing or cannot be read.
func selectorOf(encoded json.RawMessage) labels.Selector {
	var read *metav1.LabelSelector
	if utiljson.Unmarshal(encoded, &read) != nil || read == nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(read)
	if err != nil {
		return nil
	}
	return selector
}

func (s *Set) addOther(found *object) {
	added := &other{located: s.locate(found, Place{File: found.doc.file}), apiVersion: found.APIVersion}
	switch found.Kind {
	case "LimitRange":
		s.addLimitRange(found)
	case "Secret":
		var secret struct{ Data, StringData map[string]text }
		_ = json.Unmarshal(found.encoded, &secret) // as in specOf
		added.keys = slices.Sorted(maps.Keys(secret.Data))
		added.keys = append(added.keys, slices.Sorted(maps.Keys(secret.StringData))...)
	case "PodDisruptionBudget":
		s.addBudget(found, added)
	case "VerticalPodAutoscaler":
		s.addVertical(found, added)
	case "KafkaTopic":
		s.addTopic(found, added)
	case "HTTPScaledObject":
		s.addAddOn(found, added)
	default:
		s.readWorkload(found, added)
	}
	s.file(added)
}

func (s *Set) addTopic(found *object, added *other) {
	spec := specOf[struct {
		Name       string `json:"topicName"`
		Partitions int32  `json:"partitions"`
	}](found)
	added.partitions = int(cmp.Or(spec.Partitions, math.MaxInt32))
	s.others.add(key{by: byTopic, name: cmp.Or(spec.Name, found.Name)}, added)
}

// addApplication takes an Application of Argo CD, or an ApplicationSet, whose template is one.
func (s *Set) addApplication(found *object) {
	var own keda.Application
	_ = json.Unmarshal(found.encoded, &own) // as in specOf
	made := specOf[struct {
		Template keda.Application `json:"template"`
	}](found)
	for _, application := range []*keda.Application{&own, &made.Template} {
		if len(application.Spec.IgnoreDifferences) > 0 {
			s.applications = append(s.applications, application)
		}
	}
}

func (s *Set) addBudget(found *object, added *other) {
	spec := specOf[struct {
		Selector       json.RawMessage `json:"selector"`
		MinAvailable   text            `json:"minAvailable"`
		MaxUnavailable text            `json:"maxUnavailable"`
	}](found)
	added.budget = rules.Budget{Name: found.Name, MinAvailable: string(spec.MinAvailable), MaxUnavailable: string(spec.MaxUnavailable)}
	if added.selector = selectorOf(spec.Selector); added.selector == nil {
		return
	}
	// Index it by one label that its selector requires, so that it can be found from a Pod's labels.
	s.others.add(key{bySelector, found.Namespace, append(demanded(added.selector), "")[0]}, added)
}

// demanded lists as "name=value" the labels that a selector insists on.
func demanded(selector labels.Selector) (pairs []string) {
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if value, exact := selector.RequiresExactMatch(requirement.Key()); exact {
			pairs = append(pairs, requirement.Key()+"="+value)
		}
	}
	return pairs
}

func (s *Set) addVertical(found *object, added *other) {
	type policy struct {
		Container string   `json:"containerName"`
		Mode      text     `json:"mode"`
		Resources []string `json:"controlledResources"`
	}
	spec := specOf[struct {
		Target autoscalingv2.CrossVersionObjectReference `json:"targetRef"`
		Update struct {
			Mode text `json:"updateMode"`
		} `json:"updatePolicy"`
		Policy struct {
			Containers []policy `json:"containerPolicies"`
		} `json:"resourcePolicy"`
	}](found)
	off := func(mode text) bool { return mode == "Off" || mode == "false" } // as YAML 1.1 reads a bare Off
	policies := spec.Policy.Containers
	if len(policies) == 0 {
		policies = []policy{{}}
	}
	added.vertical.Name = found.Name
	for _, each := range policies {
		if each.Resources == nil {
			each.Resources = []string{"cpu", "memory"}
		}
		if !off(spec.Update.Mode) && !off(each.Mode) {
			added.vertical.Resources = append(added.vertical.Resources, each.Resources...)
		}
	}
	s.others.add(key{byTarget, found.Namespace, rules.WorkloadKey(spec.Target.Kind, spec.Target.Name)}, added)
}

func (s *Set) addAddOn(found *object, added *other) {
	target := specOf[struct {
		Target keda.ScaleTarget `json:"scaleTargetRef"`
	}](found).Target
	if found.Annotations["httpscaledobject.keda.sh/skip-scaledobject-creation"] != "true" {
		s.others.add(key{byTarget, found.Namespace, rules.WorkloadKey(cmp.Or(target.Kind, "Deployment"), target.Name)}, added)
	}
}

// addHPA reads only what is the same in every version of the API.
func (s *Set) addHPA(found *object) {
	spec := specOf[struct {
		Target autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
		Min    text                                      `json:"minReplicas"`
		Max    text                                      `json:"maxReplicas"`
	}](found)
	low, noMin := strconv.ParseInt(cmp.Or(string(spec.Min), "1"), 10, 32)
	high, noMax := strconv.ParseInt(string(spec.Max), 10, 32)
	added := &hpa{
		HPA:     &rules.HPA{ObjectMeta: found.ObjectMeta, Target: spec.Target, Min: int32(low), Max: int32(high)},
		located: s.locate(found, found.place()), vague: noMin != nil || noMax != nil,
	}
	s.hpas.add(key{byName, found.Namespace, found.Name}, added)
	s.hpas.add(key{byTarget, found.Namespace, rules.WorkloadKey(spec.Target.Kind, spec.Target.Name)}, added)
}
