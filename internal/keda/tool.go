package keda

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/kube"
)

// Tool is a kind of program that writes to objects by itself, and undoes what others write.
type Tool int

// The tools.
const (
	// NoTool is a person, or a program that is not known.
	NoTool Tool = iota
	// Git stands for whatever applies manifests from a repository.
	Git
	Flagger
	Downscaler
	OtherController
)

const (
	// Flux is its field manager, which strips what kubectl has written.
	Flux = "kustomize-controller"
	// KeptByFlux is the field manager under which a person's changes are spared.
	KeptByFlux = "flux-client-side-apply"
)

// ToolOf recognises a field manager. argocd-server is a person in Argo CD's web page.
func ToolOf(manager string) Tool {
	manager = strings.ToLower(manager)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(manager, part) })
	}
	switch {
	case manager == "argocd-server", manager == KeptByFlux:
		return NoTool
	case has("argocd", Flux, "flux", "helm", "fleet", "configsync", "kapp", "terraform", "pulumi"):
		return Git
	case has("flagger"):
		return Flagger
	case has("downscaler", "pykube", "kube-green"):
		return Downscaler
	case manager == "manager", has("controller", "operator"):
		return OtherController
	}
	return NoTool
}

// Deployer names the GitOps tool that has marked an object as its own, if any.
func Deployer(object metav1.Object) string {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	switch {
	case annotations["argocd.argoproj.io/tracking-id"] != "", labels["argocd.argoproj.io/instance"] != "":
		return "argocd"
	case labels["kustomize.toolkit.fluxcd.io/name"] != "":
		return Flux
	}
	return ""
}

// ReplicaOwners names the field manager that last set a workload's replicas, and the tool that would set them again.
func ReplicaOwners(workload metav1.Object) (manager, declarer string) {
	for _, entry := range workload.GetManagedFields() {
		if !kube.Owns(entry, "replicas") {
			continue
		}
		manager = entry.Manager
		if ToolOf(manager) == Git && entry.Operation == metav1.ManagedFieldsOperationApply {
			declarer = manager
		}
	}
	// An update also owns the default that the API server fills in, so only the manifest can tell.
	if applied := workload.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; applied != "" {
		if strings.Contains(applied, `"replicas":`) {
			declarer = cmp.Or(declarer, Deployer(workload), "kubectl apply")
		}
	} else if ToolOf(manager) == Git {
		declarer = cmp.Or(declarer, manager)
	}
	return manager, declarer
}
