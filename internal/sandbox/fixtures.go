package sandbox

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// rolloutCRD has the name and the scale subresource of Argo's Rollout, and nothing else of it.
const rolloutCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: rollouts.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Rollout, plural: rollouts, shortNames: [ro]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      subresources:
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.HPAReplicas, labelSelectorPath: .status.selector}
`

// Load is the state of a cron trigger, the one kind that needs no outside service.
type Load int

// The loads. Each lasts for 22 hours from when the manifest is made.
const (
	Busy Load = iota
	Idle
	// Broken has a schedule that KEDA cannot parse.
	Broken
)

func (l Load) trigger(replicas int32) string {
	daily := func(hoursFromNow time.Duration) string {
		return fmt.Sprintf("0 %d * * *", time.Now().UTC().Add(hoursFromNow*time.Hour).Hour())
	}
	start, end := daily(0), daily(23)
	switch l {
	case Idle:
		start, end = end, start
	case Broken:
		start = "every morning"
	case Busy:
	}
	return fmt.Sprintf(`{type: cron, metadata: {timezone: UTC, start: %q, end: %q, desiredReplicas: "%d"}}`, start, end, max(replicas, 1))
}

// App is a workload and its ScaledObject.
type App struct {
	Name string
	// Workload defaults to Name, and Kind to Deployment.
	Workload, Kind     string
	Replicas, Min, Max int32
	Load               Load
	// CPU, if set, is the target of a cpu trigger in place of the cron one, on a container that is capped at its request.
	CPU int
	// Triggers, if set, is YAML for all of its triggers, such as Loads.Trigger gives. Spec holds further lines of its spec.
	Triggers []string
	Spec     string
	// WorkloadSpec holds further fields of the workload's spec, with commas between.
	WorkloadSpec string
}

const podTemplate = `{metadata: {labels: {app: %s}}, spec: {restartPolicy: %s, containers: [{name: app, image: registry.invalid/app, resources: {limits: {cpu: 500m}}}]}}`

// APIVersion is that of the workload's kind.
func (a App) APIVersion() string {
	if a.Kind == "Rollout" {
		return "argoproj.io/v1alpha1"
	}
	return "apps/v1"
}

// Manifests returns YAML for the workload and then the ScaledObject.
func (a App) Manifests() string {
	workload, kind := cmp.Or(a.Workload, a.Name), cmp.Or(a.Kind, "Deployment")
	trigger := a.Load.trigger(a.Replicas)
	if a.CPU > 0 {
		trigger = fmt.Sprintf(`{type: cpu, metricType: Utilization, metadata: {value: "%d"}}`, a.CPU)
	}
	if len(a.Triggers) > 0 {
		trigger = strings.Join(a.Triggers, ", ")
		a.Spec = "pollingInterval: 2\n  " + a.Spec
	}
	var status string
	if kind == "Rollout" {
		status = "status: {selector: app=" + workload + "}"
	}
	return fmt.Sprintf(`
apiVersion: %[1]s
kind: %[2]s
metadata: {name: %[3]s}
spec: {replicas: %[4]d, selector: {matchLabels: {app: %[3]s}}, template: %[5]s, %[12]s}
%[6]s
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: %[7]s}
spec:
  scaleTargetRef: {apiVersion: %[1]s, kind: %[2]s, name: %[3]s}
  minReplicaCount: %[8]d
  maxReplicaCount: %[9]d
  triggers: [%[10]s]
  %[11]s
---`, a.APIVersion(), kind, workload, a.Replicas, fmt.Sprintf(podTemplate, workload, "Always"), status, a.Name, a.Min, a.Max, trigger,
		a.Spec, a.WorkloadSpec)
}

// ScaledJob returns YAML for a ScaledJob that is idle, so that it has only the Jobs that it is given.
func ScaledJob(name string, maxJobs int) string {
	return fmt.Sprintf(`
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata: {name: %s}
spec: {maxReplicaCount: %d, jobTargetRef: {template: %s}, triggers: [%s]}
---`, name, maxJobs, fmt.Sprintf(podTemplate, name, "Never"), Idle.trigger(1))
}

// BusyScaledJob returns YAML for a ScaledJob whose Jobs are not retried. podSpec holds further fields of their Pods, each with a comma after it.
func BusyScaledJob(name string, maxJobs int, trigger, podSpec string) string {
	template := strings.Replace(fmt.Sprintf(podTemplate, name, "Never"), "spec: {", "spec: {"+podSpec, 1)
	return fmt.Sprintf(`
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata: {name: %s}
spec: {pollingInterval: 2, maxReplicaCount: %d, jobTargetRef: {backoffLimit: 0, template: %s}, triggers: [%s]}
---`, name, maxJobs, template, trigger)
}

// Job returns YAML for a running Job that a generation of a ScaledJob started.
func Job(scaledJob string, generation int64, name string) string {
	return fmt.Sprintf(`
apiVersion: batch/v1
kind: Job
metadata: {name: %s, labels: {scaledjob.keda.sh/name: %s}, annotations: {scaledjob.keda.sh/generation: "%d"}}
spec: {template: %s}
---`, name, scaledJob, generation, fmt.Sprintf(podTemplate, scaledJob, "Never"))
}

// Pod returns YAML for a Pod of a workload. Nothing runs in it.
func Pod(workload, name string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %s, labels: {app: %s}}
spec: {containers: [{name: app, image: registry.invalid/app, resources: {limits: {cpu: 500m}}}]}
---`, name, workload)
}

// HPA returns YAML for a hand-written HPA on a Deployment. annotations is a YAML map's inside.
func HPA(name, deployment, annotations string) string {
	return fmt.Sprintf(`
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: %s, annotations: {%s}}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %s}, minReplicas: 2, maxReplicas: 8}
---`, name, annotations, deployment)
}

// Namespace returns YAML for a namespace.
func Namespace(name string) string {
	return "\n{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}\n---"
}

// Binding returns YAML that gives a Slack channel one of the ClusterRoles that we ship.
func Binding(channel, role string) string {
	return fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %s-%s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "slack:channel:%[3]s"}]
---`, role, strings.ToLower(channel), channel)
}

// Grant returns YAML that gives a subject, such as "{kind: Group, name: sre}", verbs on one resource in a namespace.
func Grant(name, subject, verbs, group, resource string) string {
	return fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %[1]s}, rules: [{apiGroups: [%[4]q], resources: [%[5]s], verbs: [%[3]s]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s}, roleRef: {kind: Role, name: %[1]s}, subjects: [%[2]s]}
---`, name, subject, verbs, group, resource)
}
