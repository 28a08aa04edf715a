package manifest

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/spelling"
)

func kedaKinds() []string { return append(keda.Kinds(), keda.AuthenticationKinds()...) }

// kindFault finds typos in kind or apiVersion that would hide one of KEDA's objects. Its Rule is empty if there is none.
func kindFault(kind metav1.TypeMeta) rules.Fault {
	refused := func(what, fix string) rules.Fault {
		return rules.Fault{Rule: rules.KindInvalid, Message: what + ", so it cannot be applied.", Fix: fix}
	}
	served := keda.GroupVersion().String()
	group, _, _ := strings.Cut(kind.APIVersion, "/")
	// Another project may have a kind of the same name, in a group of its own.
	foreign := strings.Contains(group, ".") && !strings.Contains(group, "keda") && !strings.HasSuffix(group, ".k8s.io")
	switch meant := spelling.Typo(kind.Kind, kedaKinds()); {
	case rules.HasVariable(kind.APIVersion + kind.Kind), foreign:
	case kind.Kind == "" && group == keda.Group:
		return refused("It has no kind", "Add one of: "+strings.Join(kedaKinds(), ", ")+".")
	case kind.Kind == "HTTPScaledObject" && group == keda.Group:
		return refused("keda.sh has no kind HTTPScaledObject", "Write apiVersion: http.keda.sh/v1alpha1.")
	case kind.Kind == keda.KindHPA && !strings.Contains(kind.APIVersion, "/"):
		return refused(fmt.Sprintf("Its apiVersion is %q", kind.APIVersion), "Write apiVersion: autoscaling/v2.")
	case meant == "":
	case meant != kind.Kind:
		return refused("There is no kind "+kind.Kind, "Did you mean "+meant+", in "+served+"?")
	case group == "keda.k8s.io":
		return refused("Its apiVersion "+kind.APIVersion+" is that of KEDA 1, which KEDA 2 does not serve",
			"Write apiVersion: "+served+". Fields were renamed too: deploymentName is now name.")
	case kind.APIVersion == "":
		return refused("It has no apiVersion", "Write apiVersion: "+served+".")
	case kind.APIVersion != served:
		return refused(fmt.Sprintf("KEDA serves no %s in the apiVersion %q", kind.Kind, kind.APIVersion), "Write apiVersion: "+served+".")
	}
	return rules.Fault{}
}

// mayMakeWorkloads reports whether objects of a kind may be read by an operator that makes workloads of them.
func mayMakeWorkloads(kind metav1.TypeMeta) bool {
	group := kind.GroupVersionKind().Group
	return strings.Contains(group, ".") && !strings.HasSuffix(kind.Kind, "Monitor") && kind.Kind != "PrometheusRule" &&
		!slices.ContainsFunc([]string{
			".k8s.io", keda.Group, "istio.io", "cert-manager.io", "external-secrets.io", "bitnami.com", "traefik.io", "cilium.io", "openshift.io",
		}, func(suffix string) bool { return strings.HasSuffix(group, suffix) })
}

// installs reports whether objects of a kind bring in manifests from elsewhere, which may hold anything.
func installs(kind metav1.TypeMeta) bool {
	group := kind.GroupVersionKind().Group
	return kind.Kind == "HelmRelease" || kind.Kind == "HelmChart" && group == "helm.cattle.io" ||
		kind.Kind == "Kustomization" && strings.HasSuffix(group, "fluxcd.io") || strings.HasPrefix(kind.Kind, "Application") &&
		group == "argoproj.io"
}
