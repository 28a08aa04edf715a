// Package kube is the client-go plumbing: clients, caches and queues.
package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	autoscalingclient "k8s.io/client-go/kubernetes/typed/autoscaling/v2"
	batchclient "k8s.io/client-go/kubernetes/typed/batch/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"
)

// RESTClient speaks JSON to one API group, whose types are in scheme.
func RESTClient(config *rest.Config, groupVersion schema.GroupVersion, scheme *runtime.Scheme) (*rest.RESTClient, error) {
	metav1.AddToGroupVersion(scheme, groupVersion)
	config = rest.CopyConfig(config)
	config.GroupVersion = &groupVersion
	config.APIPath = "/apis"
	config.ContentType = runtime.ContentTypeJSON
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return sendOnce{next} })
	return rest.RESTClientFor(config)
}

// Source is a typed client that can feed a Cache.
type Source[List runtime.Object] interface {
	List(ctx context.Context, options metav1.ListOptions) (List, error)
	Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error)
}

// Clients are the few built-in groups that the bot uses. The whole clientset would add a third to the binary.
type Clients struct {
	Discovery      *discovery.DiscoveryClient
	Apps           *appsclient.AppsV1Client
	Authentication *authenticationclient.AuthenticationV1Client
	Authorization  *authorizationclient.AuthorizationV1Client
	Autoscaling    *autoscalingclient.AutoscalingV2Client
	Batch          *batchclient.BatchV1Client
	Core           *coreclient.CoreV1Client
	RBAC           *rbacclient.RbacV1Client
}

// NewClients makes no request.
func NewClients(config *rest.Config) (Clients, error) {
	var c Clients
	var errs [8]error
	c.Discovery, errs[0] = discovery.NewDiscoveryClientForConfig(config)
	c.Apps, errs[1] = appsclient.NewForConfig(config)
	c.Authentication, errs[2] = authenticationclient.NewForConfig(config)
	c.Authorization, errs[3] = authorizationclient.NewForConfig(config)
	c.Autoscaling, errs[4] = autoscalingclient.NewForConfig(config)
	c.Batch, errs[5] = batchclient.NewForConfig(config)
	c.Core, errs[6] = coreclient.NewForConfig(config)
	c.RBAC, errs[7] = rbacclient.NewForConfig(config)
	return c, cmp.Or(errs[:]...)
}

// GetJSON decodes whatever the API server has at a URL path.
func (c Clients) GetJSON(ctx context.Context, path string, into any) error {
	body, err := c.Discovery.RESTClient().Get().AbsPath(path).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// APIPath is the URL path of an API version such as "apps/v1".
func APIPath(apiVersion string) string {
	if strings.Contains(apiVersion, "/") {
		return "/apis/" + apiVersion
	}
	return "/api/" + apiVersion
}

// MayI asks whether these clients' own credentials have a right.
func (c Clients) MayI(ctx context.Context, right authorizationv1.ResourceAttributes) (bool, error) {
	review, err := c.Authorization.SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right},
	}, metav1.CreateOptions{})
	if err != nil {
		return false, fmt.Errorf("check the bot's own rights: %w", err)
	}
	return review.Status.Allowed, nil
}

// Identity is the user that these clients' credentials stand for.
func (c Clients) Identity(ctx context.Context) string {
	review, err := c.Authentication.SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return "an unknown user"
	}
	return review.Status.UserInfo.Username
}
