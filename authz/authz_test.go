package authz_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/kube"
)

// reviewer allows one verb, and fails on another.
type reviewer struct {
	allows, failsOn string
	asked           []authorizationv1.SubjectAccessReviewSpec
}

func (r *reviewer) Create(
	_ context.Context, review *authorizationv1.SubjectAccessReview, _ metav1.CreateOptions,
) (*authorizationv1.SubjectAccessReview, error) {
	r.asked = append(r.asked, review.Spec)
	if review.Spec.ResourceAttributes.Verb == r.failsOn {
		return nil, fmt.Errorf("no answer: %w", kube.ErrUnreachable)
	}
	review.Status.Allowed = review.Spec.ResourceAttributes.Verb == r.allows
	return review, nil
}

func TestAsksAboutExactlyThatSubjectAndObject(t *testing.T) {
	cluster := &reviewer{allows: "pause"}
	subject := authz.NewSubject("U1", "C1", "sre", "system:masters", "sre")
	allowed, err := authz.New(cluster).Allowed(t.Context(), subject, authz.Pause,
		authz.Resource{Group: "keda.sh", Resource: "scaledobjects", Namespace: "shop", Name: "cart"})
	require.NoError(t, err)
	assert.True(t, allowed)
	assert.Equal(t, []authorizationv1.SubjectAccessReviewSpec{{
		User: "slack:user:U1", Groups: []string{"slack:channel:C1", "sre"},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "pause", Group: "keda.sh", Resource: "scaledobjects", Namespace: "shop", Name: "cart",
		},
	}}, cluster.asked)
}

func TestAFailedReviewGrantsNothing(t *testing.T) {
	allowed, err := authz.New(&reviewer{allows: "patch", failsOn: "resume"}).Allowed(t.Context(),
		authz.NewSubject("U1", "C1"), authz.Resume, authz.Resource{})
	require.ErrorContains(t, err, "no answer")
	assert.False(t, allowed)
}

func TestOnlySoManyReadsAreRememberedForAnOutage(t *testing.T) {
	cluster := &reviewer{allows: "get"}
	authorizer := authz.New(cluster)
	mayRead := func(name int) bool {
		allowed, _ := authorizer.Allowed(t.Context(), authz.NewSubject("U1", "C1"), authz.Read, authz.Resource{Name: fmt.Sprint(name)})
		return allowed
	}
	for name := range 10_001 {
		require.True(t, mayRead(name))
	}
	cluster.failsOn = "get"
	assert.False(t, mayRead(0))
	assert.True(t, mayRead(1))
}
