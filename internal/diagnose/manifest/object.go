package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

// text accepts any scalar, since objects that we do not check may hold a number or a variable anywhere.
type text string

func (t *text) UnmarshalJSON(encoded []byte) error {
	if json.Unmarshal(encoded, (*string)(t)) != nil {
		*t = text(encoded)
	}
	return nil
}

func strung(values map[string]text) map[string]string {
	plain := make(map[string]string, len(values))
	for key, value := range values {
		plain[key] = string(value)
	}
	return plain
}

// head is the part of any object that is read. The real ObjectMeta would fail on fields that do not matter here.
type head struct {
	APIVersion text `json:"apiVersion"`
	Kind       text `json:"kind"`
	Metadata   struct {
		Name        text            `json:"name"`
		Namespace   text            `json:"namespace"`
		Annotations map[string]text `json:"annotations"`
		Owners      []struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		} `json:"ownerReferences"`
	} `json:"metadata"`
	Spec  json.RawMessage   `json:"spec"`
	Items []json.RawMessage `json:"items"`
}

// object is one of any kind, before its spec is read.
type object struct {
	source
	metav1.TypeMeta
	metav1.ObjectMeta
	spec json.RawMessage
	// noNamespace is true if its Namespace is only the default.
	noNamespace bool
}

// addAll adds an object, or each one in a list. The items of a typed list take their kind from it.
func (s *Set) addAll(from source, inherited metav1.TypeMeta, depth int) (err error) {
	const deepestList = 3
	var read head
	_ = utiljson.Unmarshal(from.encoded, &read) // most files in a repository are no objects, and what does fit is filled in
	kind := metav1.TypeMeta{APIVersion: cmp.Or(string(read.APIVersion), inherited.APIVersion), Kind: cmp.Or(string(read.Kind), inherited.Kind)}
	if kind.Kind != "" {
		s.kinds++
	}
	list := from.node
	if itemKind, isList := strings.CutSuffix(kind.Kind, "List"); isList && read.Items != nil {
		inherited, list = metav1.TypeMeta{}, func() *yaml.Node {
			_, items := entry(from.node(), "items")
			return items
		}
		if itemKind != "" {
			inherited = metav1.TypeMeta{APIVersion: kind.APIVersion, Kind: itemKind}
		}
	} else if read.Items = nil; json.Unmarshal(from.encoded, &read.Items) != nil {
		found := &object{source: from, TypeMeta: kind, spec: read.Spec, ObjectMeta: metav1.ObjectMeta{
			Name: string(read.Metadata.Name), Namespace: cmp.Or(string(read.Metadata.Namespace), s.options.Namespace),
			Annotations: strung(read.Metadata.Annotations),
		}}
		found.noNamespace = read.Metadata.Namespace == "" && s.options.Namespace == metav1.NamespaceDefault
		for _, owner := range read.Metadata.Owners {
			found.OwnerReferences = append(found.OwnerReferences, metav1.OwnerReference{Kind: owner.Kind, Name: owner.Name})
		}
		return s.add(found, depth > 0)
	}
	for i := 0; i < len(read.Items) && depth < deepestList; i++ {
		one := source{encoded: read.Items[i], doc: from.doc, node: func() *yaml.Node { return item(list(), i) }}
		err = cmp.Or(err, s.addAll(one, inherited, depth+1))
	}
	return err
}

// helmAction tells Helm's templates from those that an object carries for another tool.
var helmAction = regexp.MustCompile(`\{\{-?\s*(?:\$?\.(?:Values|Release|Chart)\b|(?:include|tpl|toYaml|required) )`)

func (s *Set) add(found *object, listed bool) error {
	if found.Name == "" && found.spec == nil {
		return nil // a kustomization or a patch may mention a kind
	}
	if !listed && ours.Match(found.doc.text) {
		if i := slices.IndexFunc(repeats(found.node()), func(key *yaml.Node) bool { return key.Value == "kind" }); i >= 0 {
			return &fault{found.lineOf(repeats(found.node())[i]), `a second "kind" in one document: is a "---" missing?`}
		}
	}
	if wrong := kindFault(found.TypeMeta); wrong.Rule != "" {
		s.addStray(found, []rules.Fault{wrong})
		return nil
	}
	isKEDAs := found.APIVersion == keda.GroupVersion().String() && slices.Contains(kedaKinds(), found.Kind)
	isHPA := found.Kind == keda.KindHPA && strings.HasPrefix(found.APIVersion, "autoscaling/")
	named := strings.Contains(found.Name+found.Namespace, "{{")
	isTemplate := named || helmAction.Match(found.encoded)
	rendered := found.build != nil || found.doc.rendered(named)
	if (isKEDAs || isHPA) && rendered && (isTemplate || actionInTriggers(found)) {
		s.addStray(found, []rules.Fault{{
			Rule: rules.TemplateLeft, Line: found.doc.lineOfAction(),
			Message: "A template's double braces are left in it, so the cluster gets them as they are.",
			Fix:     "Write the value out. Or, since Helm does not render what comes from a value, pass that through tpl.",
		}})
	}
	switch {
	case !isKEDAs && !isHPA:
		s.addOther(found)
		return nil
	case isTemplate && !rendered:
		return &fault{found.doc.lineOfAction(), unrendered}
	case found.Name == "":
		return &fault{found.lineOf(nil), "this object has no metadata.name"}
	case isHPA:
		s.addHPA(found)
		return nil
	}
	return s.addKEDAs(found)
}

// actionInTriggers leaves a Job's Pod template alone, which may carry templates for another tool.
func actionInTriggers(found *object) bool {
	spec := specOf[struct {
		Triggers json.RawMessage `json:"triggers"`
		Target   json.RawMessage `json:"scaleTargetRef"`
	}](found)
	return wholeAction.Match(spec.Triggers) || wholeAction.Match(spec.Target)
}

// wholeAction does not match the braces of JSON, or Loki's line_format.
var wholeAction = regexp.MustCompile(`\{\{-?\s*(?:\$?\.[A-Z]|[a-z$])[^{}]*\}\}`)

func (s *Set) addKEDAs(found *object) error {
	var whole map[string]any
	if err := utiljson.Unmarshal(found.encoded, &whole); err != nil {
		return fmt.Errorf("decode the %s %s: %w", found.Kind, found.Name, err)
	}
	check := shape{source: found.source, schema: s.schemaOf(found.Kind), version: s.options.Version}
	if check.value(at{node: found.node()}, whole); check.tooLong != nil {
		return check.tooLong
	}
	if found.doc.gaps {
		check.found.Variables = append(check.found.Variables, "spec")
	}
	spec, _ := json.Marshal(whole["spec"]) // it came from JSON
	if slices.Contains(keda.Kinds(), found.Kind) {
		read := &keda.Scaler{TypeMeta: found.TypeMeta, ObjectMeta: found.ObjectMeta}
		if json.Unmarshal(spec, &read.Spec) != nil {
			read.Spec.Job = nil // only the unchecked parts of a Job can be of the wrong type
		}
		check.found.NoNamespace = found.noNamespace
		s.addScaler(&scaler{Scaler: read, located: s.locate(found, found.place()), source: found.source, files: check.found})
		return nil
	}
	other := &other{located: s.locate(found, Place{File: found.doc.file})}
	if len(check.found.Variables) == 0 {
		other.authentication = &keda.AuthenticationSpec{}
		_ = json.Unmarshal(spec, other.authentication) // its shape has been checked
	}
	s.file(other)
	s.addStray(found, check.found.Faults)
	return nil
}

func (s *Set) addStray(found *object, faults []rules.Fault) {
	if len(faults) == 0 || found.unasked {
		return
	}
	object := rules.Object{Kind: found.Kind, Namespace: found.Namespace, Name: found.Name}
	if found.Kind == keda.ClusterTriggerAuthentication {
		object.Namespace = ""
	}
	s.Strays = append(s.Strays, Stray{found.origin(), rules.CheckFaults(object, faults,
		func(rule string) bool { return rules.Ignores(found, rule) })})
}
