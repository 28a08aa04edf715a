package rules

import (
	"cmp"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/keda"
)

// Amounts holds thousandths of a core and of a byte. Zero is not set.
type Amounts struct{ CPU, Memory int64 }

func amountsOf(list corev1.ResourceList) Amounts {
	return Amounts{CPU: list.Cpu().MilliValue(), Memory: list.Memory().MilliValue()}
}

func (a Amounts) of(resource string) int64 {
	if resource == "cpu" {
		return a.CPU
	}
	return a.Memory
}

func (a Amounts) or(other Amounts) Amounts {
	return Amounts{CPU: cmp.Or(a.CPU, other.CPU), Memory: cmp.Or(a.Memory, other.Memory)}
}

// Container is one that runs for as long as its Pod.
type Container struct {
	Name             string
	Requests, Limits Amounts
	// Sidecar is true for an init container that keeps running. The HPA counts it, and KEDA's webhook does not.
	Sidecar bool
	// Env names its variables, with spaces between.
	Env string
}

// Workload is a scale target, with only what the rules read.
type Workload struct {
	metav1.ObjectMeta
	Containers []Container
	// Pod holds the resources that are set for the Pod as a whole.
	Pod Container
	// Injected is true if its Pods ask a mesh or an agent for further containers.
	Injected bool
	// Count is known in a cluster only.
	Count Count
	// Ready counts its ready Pods. It is -1 if no controller has reported on it.
	Ready int32
	// Failure says why its controller cannot create Pods.
	Failure string
}

// Count is a workload's replica count, and who sets it.
type Count struct {
	Replicas int32
	// Manager last set it, and Declarer is a tool that would set it again.
	Manager, Declarer string
}

// SlimWorkload keeps the metadata that it is given.
func SlimWorkload(meta metav1.ObjectMeta, template *corev1.PodTemplateSpec) *Workload {
	pod := &template.Spec
	slim := func(name string, resources corev1.ResourceRequirements, sidecar bool) Container {
		limits := amountsOf(resources.Limits)
		// Kubernetes copies a limit into a request that is missing.
		return Container{Name: name, Requests: amountsOf(resources.Requests).or(limits), Limits: limits, Sidecar: sidecar}
	}
	workload := &Workload{ObjectMeta: meta, Ready: -1, Injected: asksForInjection(template.Annotations) || asksForInjection(template.Labels)}
	for i := range pod.Containers {
		var names []string
		for _, variable := range pod.Containers[i].Env {
			names = append(names, variable.Name)
		}
		container := slim(pod.Containers[i].Name, pod.Containers[i].Resources, false)
		container.Env = envOf(names, len(pod.Containers[i].EnvFrom) > 0)
		workload.Containers = append(workload.Containers, container)
	}
	for i := range pod.InitContainers {
		if c := &pod.InitContainers[i]; ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
			workload.Containers = append(workload.Containers, slim(c.Name, c.Resources, true))
		}
	}
	if pod.Resources != nil {
		workload.Pod = slim("", *pod.Resources, false)
	}
	return workload
}

func asksForInjection(notes map[string]string) bool {
	for key, value := range notes {
		if (strings.Contains(key, "inject") || key == "dapr.io/enabled") && value != "false" && value != "disabled" {
			return true
		}
	}
	return false
}

// mayInject reports whether a container that is not in the template may be in the Pods. A whole namespace can ask for the well-known ones.
func (w *Workload) mayInject(container string) bool {
	return w.Injected || slices.Contains([]string{"istio-proxy", "linkerd-proxy", "envoy", "kuma-sidecar", "consul-dataplane", "daprd"},
		container)
}

// LimitRange is what one gives to a container that sets nothing.
type LimitRange struct {
	metav1.ObjectMeta
	Requests, Limits Amounts
}

// SlimLimitRange fills in the defaults as the API server does, since a file does not have them yet.
func SlimLimitRange(meta metav1.ObjectMeta, spec corev1.LimitRangeSpec) *LimitRange {
	slim := &LimitRange{ObjectMeta: meta}
	for _, item := range spec.Limits {
		if item.Type == corev1.LimitTypeContainer {
			limits := amountsOf(item.Default).or(amountsOf(item.Max))
			slim.Limits = slim.Limits.or(limits)
			slim.Requests = slim.Requests.or(amountsOf(item.DefaultRequest)).or(limits).or(amountsOf(item.Min))
		}
	}
	return slim
}

// measured returns the containers that a cpu or memory trigger looks at, as they will be after admission.
func (s *Snapshot) measured(trigger keda.Trigger) []Container {
	only := trigger.Metadata["containerName"]
	if only == "" && s.Workload.Pod.Requests.of(trigger.Type) > 0 && (s.Version.CountsPodResources() || !s.webhookReadsTarget()) {
		return []Container{s.Workload.Pod}
	}
	var containers []Container
	for _, container := range s.Workload.Containers {
		if only != "" && only != container.Name {
			continue
		}
		for _, defaults := range s.LimitRanges {
			container.Requests, container.Limits = container.Requests.or(defaults.Requests), container.Limits.or(defaults.Limits)
		}
		containers = append(containers, container)
	}
	return containers
}

// webhookReadsTarget reports whether KEDA's webhook makes its cpu and memory checks for this kind of workload.
func (s *Snapshot) webhookReadsTarget() bool {
	target := s.Scaler.Target()
	return target.APIVersion == "apps/v1" && (target.Kind == "Deployment" || target.Kind == "StatefulSet") && s.spellsKindOut()
}

// spellsKindOut is false for a target whose kind is in lower case.
func (s *Snapshot) spellsKindOut() bool {
	kind := s.Scaler.Spec.ScaleTargetRef.Kind
	return kind == keda.ProperKind(kind)
}

func requestsMissing(s *Snapshot) []Finding {
	var found []Finding
	for _, trigger := range s.Scaler.Spec.Triggers {
		if !trigger.IsResource() || s.Workload == nil {
			continue
		}
		containers, target := s.measured(trigger), s.Scaler.Target()
		if len(containers) == 0 && s.Workload.mayInject(trigger.Metadata["containerName"]) {
			continue
		}
		if len(containers) == 0 {
			var names []string
			for _, container := range s.Workload.Containers {
				names = append(names, container.Name)
			}
			found = append(found, problem("The %s trigger measures the container %s, which %s does not have, so the HPA gets no %[1]s metric.",
				trigger.Type, trigger.Metadata["containerName"], target).fix("Set containerName to one of: %s.", strings.Join(names, ", ")))
			continue
		}
		share := trigger.TargetType() != autoscalingv2.AverageValueMetricType
		var lacking []string
		rejected := false
		for _, container := range containers {
			checked := s.webhookReadsTarget() && !container.Sidecar
			if container.Requests.of(trigger.Type) == 0 && (share || checked) {
				lacking, rejected = append(lacking, container.Name), rejected || checked
			}
		}
		if len(lacking) == 0 {
			continue
		}
		effect := "so the HPA cannot work out its utilization, and will not scale on it"
		if !share {
			effect = "which KEDA demands even for an AverageValue trigger"
		}
		finding := problem("In %s, no %s request is set for %s, %s.", target, trigger.Type, counted("the container", lacking), effect).
			fix("Set resources.requests.%s there, or give the trigger a containerName that has one.", trigger.Type)
		finding.rejected, finding.unprobed = rejected, true
		found = append(found, finding)
	}
	return found
}

func zeroWithoutTrigger(s *Snapshot) []Finding {
	if !s.onlyResources() || s.Scaler.Min() != 0 {
		return nil
	}
	minimum := "0"
	if s.Scaler.Spec.MinReplicaCount == nil {
		minimum = "not set, which means 0"
	}
	finding := problem("minReplicaCount is %s, but cpu and memory triggers cannot scale to zero or back from it: with no Pod there "+
		"is nothing to measure.", minimum).
		fix("Set minReplicaCount to 1 or more, or add a trigger that measures demand from outside.")
	finding.rejected, finding.unprobed = s.webhookReadsTarget(), true
	return []Finding{finding}
}

func (s *Snapshot) onlyResources() bool {
	return len(s.Scaler.Spec.Triggers) > 0 && !s.Scaler.CanGoIdle()
}

func targetMissing(s *Snapshot) []Finding {
	target := s.Scaler.Target()
	var finding Finding
	switch {
	case target.Name == "" && (s.lacks("scaleTargetRef") || s.lacks("scaleTargetRef.name")):
		return nil
	case target.Name == "":
		finding = problem("scaleTargetRef has no name, so there is nothing to scale.").fix("Set spec.scaleTargetRef.name to the workload's name.")
	case s.Target == KindAbsent:
		finding = problem("The cluster has no kind %s in %s, so nothing is scaled.", target.Kind, target.APIVersion).
			fix("Correct apiVersion and kind in scaleTargetRef, or install that kind. apiVersion defaults to apps/v1.")
		finding.rejected = true
		if !s.Version.SparesNamespace() {
			finding.Message += " KEDA's webhook refuses every other ScaledObject in the namespace for it, too."
		}
	case s.Target == Absent:
		finding = problem("There is no %s (%s) in the namespace %s, so nothing is scaled.", target, target.APIVersion, s.Scaler.Namespace).
			fix("Correct scaleTargetRef, create the workload, or delete this ScaledObject.")
		finding.rejected = s.webhookReadsTarget() && slices.ContainsFunc(s.Scaler.Spec.Triggers, keda.Trigger.IsResource)
		finding.unprobed = true
		if s.Lookalike != "" {
			finding.Fix += " There is a " + s.Lookalike + "."
		}
	default:
		return nil
	}
	return []Finding{finding}
}
