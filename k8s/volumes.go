package k8s

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/keda"
)

// ClaimsLost names the volume claims that Kubernetes deletes when a StatefulSet goes from one count down to another.
// It reads the StatefulSet live. Those of other API groups, such as OpenKruise's, have the same fields.
func (r *Reader) ClaimsLost(ctx context.Context, namespace string, target keda.ScaleTarget, from, to int32) ([]string, error) {
	sets, err := r.statefulSets(ctx, namespace, target)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", target, err)
	}
	var claims []string
	for i := range sets {
		claims = slices.Concat(claims, claimsLost(&sets[i], from, to))
	}
	return claims, nil
}

// statefulSets returns the target, if it exists. The bot has the right to list, and a pipeline often only the right to get.
func (r *Reader) statefulSets(ctx context.Context, namespace string, target keda.ScaleTarget) ([]appsv1.StatefulSet, error) {
	address, err := r.workloadPath(ctx, namespace, target)
	if err != nil {
		return nil, err
	}
	var list appsv1.StatefulSetList
	body, err := r.builtin.Discovery.RESTClient().Get().AbsPath(path.Dir(address)).Param("fieldSelector", named(target.Name)).
		SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	switch {
	case err == nil:
		err = json.Unmarshal(body, &list)
	case apierrors.IsForbidden(err):
		list.Items = make([]appsv1.StatefulSet, 1)
		err = r.builtin.GetJSON(ctx, address, &list.Items[0])
	}
	return list.Items, err
}

func claimsLost(set *appsv1.StatefulSet, from, to int32) (claims []string) {
	policy := set.Spec.PersistentVolumeClaimRetentionPolicy
	if policy == nil || policy.WhenScaled != appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
		return nil
	}
	first := ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
	for index := to; index < from; index++ {
		for i := range set.Spec.VolumeClaimTemplates {
			claims = append(claims, fmt.Sprintf("%s-%s-%d", set.Spec.VolumeClaimTemplates[i].Name, set.Name, first+index))
		}
	}
	return claims
}
