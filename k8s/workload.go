package k8s

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

// ErrNoKind means that the cluster serves no such kind.
var ErrNoKind = errors.New("the kind is not installed")

// Resource returns the name that URLs use for a kind, or ErrNoKind.
func (r *Reader) Resource(ctx context.Context, apiVersion, kind string) (string, error) {
	parts := strings.Split(apiVersion, "/")
	if len(parts) > 2 || slices.ContainsFunc(parts, func(part string) bool { return len(validation.IsDNS1123Subdomain(part)) > 0 }) {
		return "", ErrNoKind
	}
	resources, err := r.served.Get(ctx, apiVersion, func(ctx context.Context) ([]metav1.APIResource, error) {
		var list metav1.APIResourceList
		if err := r.builtin.GetJSON(ctx, kube.APIPath(apiVersion), &list); err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		return list.APIResources, nil
	})
	for i := range resources {
		if (resources[i].Kind == kind || strings.ToLower(resources[i].Kind) == kind) && !strings.Contains(resources[i].Name, "/") {
			return resources[i].Name, nil
		}
	}
	return "", cmp.Or(err, ErrNoKind)
}

// NeedsNoDiscovery reports whether KEDA knows a kind without asking the cluster, whatever API version is named beside it.
func NeedsNoDiscovery(kind string) bool { return kind == "Deployment" || kind == "StatefulSet" }

func (r *Reader) workloadPath(ctx context.Context, namespace string, target keda.ScaleTarget) (_ string, err error) {
	if len(rest.IsValidPathSegmentName(target.Name)) > 0 || target.Name == "" {
		return "", apierrors.NewNotFound(schema.GroupResource{Resource: target.Kind}, target.Name)
	}
	apiVersion, resource := appsv1.SchemeGroupVersion.String(), strings.ToLower(target.Kind)+"s"
	if !NeedsNoDiscovery(target.Kind) || target.GroupKind().Group != appsv1.GroupName {
		apiVersion = target.APIVersion
		resource, err = r.Resource(ctx, apiVersion, target.Kind)
	}
	return path.Join(kube.APIPath(apiVersion), "namespaces", namespace, resource, target.Name), err
}

func (r *Reader) scale(ctx context.Context, namespace string, target keda.ScaleTarget) (scale autoscalingv1.Scale, _ error) {
	address, err := r.workloadPath(ctx, namespace, target)
	if err == nil {
		err = r.builtin.GetJSON(ctx, address+"/scale", &scale)
	}
	return scale, err
}

// Workload is what every kind of workload has in common.
type Workload struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Replicas *int32                 `json:"replicas"`
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

// Workload reads one of any kind. With no error it can be scaled, but it is nil if it may not be read or has no Pod template.
func (r *Reader) Workload(ctx context.Context, namespace string, target keda.ScaleTarget) (*Workload, error) {
	if _, err := r.scale(ctx, namespace, target); err != nil {
		return nil, err
	}
	var workload Workload
	address, err := r.workloadPath(ctx, namespace, target)
	if err != nil || r.builtin.GetJSON(ctx, address, &workload) != nil || len(workload.Spec.Template.Spec.Containers) == 0 {
		return nil, err
	}
	return &workload, nil
}
