package k8s

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/keda"
)

// ClaimsLost names the volume claims that Kubernetes deletes when a StatefulSet goes from one count down to another.
// It reads the StatefulSet live. Those of other API groups, such as OpenKruise's, have the same fields.
func (c *Cluster) ClaimsLost(ctx context.Context, namespace string, target keda.ScaleTarget, from, to int32) ([]string, error) {
	sets, err := c.statefulSets(ctx, namespace, target)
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
func (c *Cluster) statefulSets(ctx context.Context, namespace string, target keda.ScaleTarget) ([]appsv1.StatefulSet, error) {
	collection, err := c.workloads(namespace, target)
	if err != nil {
		return nil, err
	}
	body, err := collection().Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", target.Name).String()).DoRaw(ctx)
	if err == nil {
		var list appsv1.StatefulSetList
		err = json.Unmarshal(body, &list)
		return list.Items, err
	}
	if apierrors.IsForbidden(err) {
		body, err = collection().Name(target.Name).DoRaw(ctx)
	}
	if err != nil {
		return nil, err
	}
	sets := make([]appsv1.StatefulSet, 1)
	return sets, json.Unmarshal(body, &sets[0])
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
