package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/rules"
)

// header is the part of any object that is read. The real ObjectMeta would fail on fields that do not matter here.
type header struct {
	Metadata struct {
		Name        string            `json:"name"`
		Namespace   string            `json:"namespace"`
		Annotations map[string]string `json:"annotations"`
		Owners      []struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		} `json:"ownerReferences"`
	} `json:"metadata"`
}

type container struct {
	Name          string                         `json:"name"`
	Resources     corev1.ResourceRequirements    `json:"resources"`
	RestartPolicy *corev1.ContainerRestartPolicy `json:"restartPolicy"`
}

// workloadSpec fits any kind that keeps a Pod template where a Deployment does.
type workloadSpec struct {
	Template struct {
		Spec struct {
			Containers     []container                  `json:"containers"`
			InitContainers []container                  `json:"initContainers"`
			Resources      *corev1.ResourceRequirements `json:"resources"`
		} `json:"spec"`
	} `json:"template"`
}

func (w workloadSpec) pod() *corev1.PodSpec {
	convert := func(containers []container) (all []corev1.Container) {
		for _, c := range containers {
			all = append(all, corev1.Container{Name: c.Name, Resources: c.Resources, RestartPolicy: c.RestartPolicy})
		}
		return all
	}
	spec := w.Template.Spec
	return &corev1.PodSpec{Containers: convert(spec.Containers), InitContainers: convert(spec.InitContainers), Resources: spec.Resources}
}

// hpaSpec is the same in every version of the API.
type hpaSpec struct {
	Target autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
	Min    *int32                                    `json:"minReplicas"`
	Max    int32                                     `json:"maxReplicas"`
}

func specOf[Spec any](node *yaml.Node) (Spec, []rules.Unquoted, error) {
	var object struct {
		Spec Spec `json:"spec"`
	}
	unquoted, err := decode(node, &object)
	return object.Spec, unquoted, err
}

// addAll adds an object, or each one in a list. The items of a typed list take their kind from it.
func (s *Set) addAll(origin Place, node *yaml.Node, inherited metav1.TypeMeta, depth int) {
	const deepestList = 3
	node = resolved(node)
	kind := metav1.TypeMeta{
		APIVersion: cmp.Or(scalar(node, "apiVersion"), inherited.APIVersion), Kind: cmp.Or(scalar(node, "kind"), inherited.Kind),
	}
	items := node
	if itemKind, isList := strings.CutSuffix(kind.Kind, "List"); isList && child(node, "items") != nil {
		items, inherited = child(node, "items"), metav1.TypeMeta{}
		if itemKind != "" {
			inherited = metav1.TypeMeta{APIVersion: kind.APIVersion, Kind: itemKind}
		}
	}
	switch {
	case items.Kind != yaml.SequenceNode:
		if err := s.add(origin, node, kind); err != nil {
			s.fail(origin, err)
		}
	case depth < deepestList:
		for _, item := range items.Content {
			s.addAll(origin, item, inherited, depth+1)
		}
	}
}

func (s *Set) add(origin Place, node *yaml.Node, kind metav1.TypeMeta) error {
	if err := checkKind(node, kind); err != nil || kind.Kind == "" {
		return err
	}
	groupKind := kind.GroupVersionKind().GroupKind()
	isScaler := groupKind.Group == keda.Group && slices.Contains(keda.Kinds(), kind.Kind)
	isHPA := groupKind == schema.GroupKind{Group: autoscalingv2.GroupName, Kind: rules.KindHPA}
	isLimitRange := groupKind == schema.GroupKind{Kind: "LimitRange"}
	hasPods := child(node, "spec", "template", "spec", "containers") != nil
	meta := metav1.ObjectMeta{Name: scalar(node, "metadata", "name"), Namespace: cmp.Or(scalar(node, "metadata", "namespace"), s.namespace)}
	if isScaler || isHPA || isLimitRange || hasPods {
		if err := checkRendered(node, isScaler || isHPA); err != nil {
			return err
		}
	}

	switch {
	case isScaler, isHPA:
		unquoted, err := readHeader(node, &meta)
		if err != nil {
			return err
		}
		if isHPA {
			return s.addHPA(node, meta)
		}
		spec, more, err := specOf[keda.Spec](node)
		if err == nil {
			origin.Line += node.Line
			s.addScaler(&scaler{&keda.Scaler{TypeMeta: kind, ObjectMeta: meta, Spec: spec}, origin, append(unquoted, more...)})
		}
		return err
	case isLimitRange:
		spec, _, err := specOf[corev1.LimitRangeSpec](node)
		s.limitRanges[meta.Namespace] = append(s.limitRanges[meta.Namespace], rules.SlimLimitRange(meta, spec))
		return err
	}
	found := other{
		target: keda.ScaleTarget{APIVersion: kind.APIVersion, Kind: kind.Kind, Name: meta.Name}, namespace: meta.Namespace, file: origin.File,
	}
	if hasPods {
		spec, _, err := specOf[workloadSpec](node)
		if err != nil {
			return err
		}
		found.workload = rules.SlimWorkload(meta, spec.pod())
	}
	s.addOther(found)
	return nil
}

// checkKind stops the slips after which an autoscaler would be skipped as some other kind.
func checkKind(node *yaml.Node, kind metav1.TypeMeta) error {
	kinds := 0
	for i := 0; i < len(node.Content) && node.Kind == yaml.MappingNode; i += 2 {
		if key := node.Content[i]; key.Value == "kind" {
			if kinds++; kinds > 1 {
				return &fault{key.Line, `a second "kind" in one document: is a "---" missing?`}
			}
		}
	}
	inKEDA := strings.HasPrefix(kind.APIVersion, keda.Group+"/")
	for _, known := range append(keda.Kinds(), rules.KindHPA) {
		switch {
		case kind.Kind == known && !strings.Contains(kind.APIVersion, "/"):
			return &fault{node.Line, fmt.Sprintf("this %s has no apiVersion with a group and a version", known)}
		case kind.Kind != known && inKEDA && strings.EqualFold(kind.Kind, known):
			return &fault{node.Line, fmt.Sprintf("there is no kind %s: write %s", kind.Kind, known)}
		}
	}
	if inKEDA && kind.Kind == "" && child(node, "spec") != nil {
		return &fault{node.Line, "this object has no kind"}
	}
	return nil
}

// checkRendered finds templates that are valid YAML because they are inside a string.
func checkRendered(node *yaml.Node, autoscaler bool) error {
	paths := [][]string{{"metadata", "name"}, {"metadata", "namespace"}, {"spec", "scaleTargetRef", "name"}}
	for _, path := range paths {
		if value := child(node, path...); value != nil && placeholder.MatchString(value.Value) {
			return &fault{value.Line, unrendered}
		}
	}
	if at := firstNode(node, func(n *yaml.Node) bool { return autoscaler && helmAction.MatchString(n.Value) }); at != nil {
		return &fault{at.Line, unrendered}
	}
	return nil
}

func readHeader(node *yaml.Node, meta *metav1.ObjectMeta) ([]rules.Unquoted, error) {
	var head header
	unquoted, err := decode(node, &head)
	if err == nil && meta.Name == "" {
		err = &fault{node.Line, "this object has no metadata.name"}
	}
	meta.Annotations = head.Metadata.Annotations
	for _, owner := range head.Metadata.Owners {
		meta.OwnerReferences = append(meta.OwnerReferences, metav1.OwnerReference{Kind: owner.Kind, Name: owner.Name})
	}
	return unquoted, err
}

func (s *Set) addHPA(node *yaml.Node, meta metav1.ObjectMeta) error {
	spec, _, err := specOf[hpaSpec](node)
	if err != nil {
		return err
	}
	hpa := &rules.HPA{ObjectMeta: meta, Target: spec.Target, Min: ptr.Deref(spec.Min, 1), Max: spec.Max}
	for _, key := range []key{{meta.Namespace, meta.Name}, {meta.Namespace, rules.WorkloadKey(spec.Target.Kind, spec.Target.Name)}} {
		s.hpas[key] = append(s.hpas[key], hpa)
	}
	return nil
}
