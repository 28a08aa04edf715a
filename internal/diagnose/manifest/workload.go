package manifest

import (
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

type amounts map[corev1.ResourceName]text

// list leaves out what it cannot read, and notes that in unread.
func (a amounts) list(unread *error) corev1.ResourceList {
	list := corev1.ResourceList{}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		if amount, err := keda.ParseQuantity(strings.TrimSpace(string(a[name]))); err == nil {
			list[name] = amount
		} else if a[name] != "" {
			*unread = fmt.Errorf("%s must be a quantity, but is %.60q", name, a[name])
		}
	}
	return list
}

type resources struct {
	Requests amounts `json:"requests"`
	Limits   amounts `json:"limits"`
}

func (r resources) read(unread *error) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: r.Requests.list(unread), Limits: r.Limits.list(unread)}
}

type container struct {
	keda.Container
	Resources     resources                      `json:"resources"`
	RestartPolicy *corev1.ContainerRestartPolicy `json:"restartPolicy"`
}

// workloadSpec fits any kind that keeps a Pod template where a Deployment does.
type workloadSpec struct {
	Replicas text            `json:"replicas"`
	Selector json.RawMessage `json:"selector"`
	Template struct {
		Metadata struct {
			Labels      map[string]text `json:"labels"`
			Annotations map[string]text `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			Containers     []container `json:"containers"`
			InitContainers []container `json:"initContainers"`
			Resources      resources   `json:"resources"`
		} `json:"spec"`
	} `json:"template"`
}

func (w *workloadSpec) template() (_ *corev1.PodTemplateSpec, unread error) {
	convert := func(containers []container) (all []corev1.Container) {
		for _, c := range containers[:min(len(containers), maxItems)] {
			whole := corev1.Container{
				Name: c.Name, Resources: c.Resources.read(&unread), RestartPolicy: c.RestartPolicy,
				EnvFrom: make([]corev1.EnvFromSource, len(c.EnvFrom)),
			}
			for _, variable := range c.Env {
				whole.Env = append(whole.Env, corev1.EnvVar{Name: variable.Name})
			}
			all = append(all, whole)
		}
		return all
	}
	meta, spec := w.Template.Metadata, w.Template.Spec
	template := &corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: strung(meta.Labels), Annotations: strung(meta.Annotations)},
		Spec: corev1.PodSpec{
			Containers: convert(spec.Containers), InitContainers: convert(spec.InitContainers), Resources: new(spec.Resources.read(&unread)),
		},
	}
	return template, unread
}

func (s *Set) readWorkload(found *object, added *other) {
	spec := specOf[workloadSpec](found)
	if len(spec.Template.Spec.Containers) == 0 {
		added.noTemplate = !found.doc.gaps
		if installs(found.TypeMeta) {
			s.installer = true
			s.addApplication(found)
		} else if mayMakeWorkloads(found.TypeMeta) && found.Name != "" {
			s.makers[key{namespace: found.Namespace, name: found.Name}] = true
		}
		return
	}
	template, unread := spec.template()
	added.replicas, added.selector, added.podLabels = string(spec.Replicas), selectorOf(spec.Selector), template.Labels
	if unread == nil {
		added.workload = rules.SlimWorkload(metav1.ObjectMeta{Name: found.Name, Namespace: found.Namespace}, template)
	} else if !rules.HasVariable(unread.Error()) {
		s.Problems = append(s.Problems, Problem{found.place(), fmt.Sprintf("in the %s %s, %v", found.Kind, found.Name, unread)})
	}
	s.lookalikes[found.Name], s.installer = added, s.installer || rules.HasVariable(found.Name+found.Namespace)
	for name, value := range added.podLabels {
		s.others.add(key{byPodLabel, found.Namespace, name + "=" + value}, added)
	}
	if found.Name == "keda-operator" {
		s.kedaNamespace = found.Namespace
	}
}

func (s *Set) addLimitRange(found *object) {
	var spec corev1.LimitRangeSpec
	var unread error
	for _, limit := range specOf[struct {
		Limits []struct {
			Type           corev1.LimitType `json:"type"`
			Min            amounts          `json:"min"`
			Max            amounts          `json:"max"`
			Default        amounts          `json:"default"`
			DefaultRequest amounts          `json:"defaultRequest"`
		} `json:"limits"`
	}](found).Limits {
		spec.Limits = append(spec.Limits, corev1.LimitRangeItem{
			Type: limit.Type, Min: limit.Min.list(&unread), Max: limit.Max.list(&unread),
			Default: limit.Default.list(&unread), DefaultRequest: limit.DefaultRequest.list(&unread),
		})
	}
	s.limitRanges[found.Namespace] = append(s.limitRanges[found.Namespace], rules.SlimLimitRange(metav1.ObjectMeta{Name: found.Name}, spec))
	s.vagueLimits = s.vagueLimits || unread != nil
}
