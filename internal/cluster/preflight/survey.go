package preflight

import (
	"context"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/keda"
)

// Identity is who the bot is to the cluster.
func (c Checker) Identity(ctx context.Context) string {
	review, err := c.Cluster.Clients.Authentication.SelfSubjectReviews().Create(ctx,
		&authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return "an unknown user"
	}
	return review.Status.UserInfo.Username
}

// HasClusterRole reports whether the ClusterRole is known to exist.
func (c Checker) HasClusterRole(ctx context.Context, name string) bool {
	_, err := c.Cluster.Clients.RBAC.ClusterRoles().Get(ctx, name, metav1.GetOptions{})
	return err == nil
}

// Unconfined reports whether a dry run shows that the bot's credentials can change more of an autoscaler than its pause.
func (c Checker) Unconfined(ctx context.Context) bool {
	const tries = 3 // admission may refuse an object for reasons of its own
	scalers := c.Cluster.Scalers()
	return slices.ContainsFunc(scalers[:min(tries, len(scalers))], func(scaler *keda.Scaler) bool {
		return c.Cluster.Clients.Discovery.RESTClient().Patch(types.MergePatchType).AbsPath(fleet.ScalerPath(c.Cluster.RefOf(scaler))).
			Param("dryRun", metav1.DryRunAll).Body([]byte(`{"metadata":{"labels":{"kedabot.dev/probe":"true"}}}`)).Do(ctx).Error() == nil
	})
}
