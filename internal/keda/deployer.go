package keda

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/kube"
)

// Field managers of the tools that deploy from Git.
const (
	ArgoCD = "argocd-controller"
	// Flux applies a Kustomization, and strips what kubectl has written.
	Flux = "kustomize-controller"
	// KeptByFlux is the field manager under which a person's changes are spared.
	KeptByFlux = "flux-client-side-apply"
	// FluxHelm installs a HelmRelease.
	FluxHelm = "helm-controller"
)

const (
	kustomizationLabel = "kustomize.toolkit.fluxcd.io/name"
	helmReleaseLabel   = "helm.toolkit.fluxcd.io/name"
)

// Deployer is what applies an object's manifest.
type Deployer struct {
	// Manager is its field manager. It is empty if there is no sign of any.
	Manager string
	// Application is the name that Argo CD has marked the object with, if it has.
	Application string
}

// DeployerOf goes by a tool's marks, or else by the field managers. A cached object lacks Argo CD's annotation.
func DeployerOf(object metav1.Object) Deployer {
	labels := object.GetLabels()
	// The ID ends with the object that it was made for, which tells a copy from the original.
	application, tracked, _ := strings.Cut(object.GetAnnotations()["argocd.argoproj.io/tracking-id"], ":")
	switch {
	case strings.HasSuffix(tracked, "/"+object.GetName()):
		return Deployer{ArgoCD, application}
	case labels[kustomizationLabel] != "":
		return Deployer{Manager: Flux}
	case labels[helmReleaseLabel] != "":
		return Deployer{Manager: FluxHelm}
	case application == "" && labels["argocd.argoproj.io/instance"] != "":
		return Deployer{ArgoCD, labels["argocd.argoproj.io/instance"]}
	}
	for _, entry := range object.GetManagedFields() {
		switch {
		case ToolOf(entry.Manager) != Git, entry.FieldsV1 != nil && !kube.Owns(entry, "spec"):
		case strings.HasPrefix(entry.Manager, "argocd"): // before 3.0 it marked objects with this common label
			return Deployer{ArgoCD, labels["app.kubernetes.io/instance"]}
		default:
			return Deployer{Manager: entry.Manager}
		}
	}
	return Deployer{}
}

// ReplicaOwners names the field manager that last set a workload's replicas, and the tool that would set them again.
func ReplicaOwners(workload metav1.Object, replicas int32) (manager, declarer string) {
	for _, entry := range workload.GetManagedFields() {
		if !kube.Owns(entry, "replicas") {
			continue
		}
		manager = entry.Manager
		if ToolOf(manager) == Git && entry.Operation == metav1.ManagedFieldsOperationApply {
			declarer = manager
		}
	}
	// Whoever creates or updates a workload also owns the 1 that the API server fills in. So only another count, or the manifest, tells.
	if applied := workload.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; applied != "" {
		if strings.Contains(applied, `"replicas":`) {
			declarer = cmp.Or(declarer, DeployerOf(workload).Manager, "kubectl apply")
		}
	} else if ToolOf(manager) == Git && replicas != 1 {
		declarer = cmp.Or(declarer, manager)
	}
	return manager, declarer
}
