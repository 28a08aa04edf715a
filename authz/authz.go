// Package authz defines the verbs and roles, checks them with Kubernetes RBAC, and writes the binding that would grant one.
package authz

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/kedabot/kedabot/internal/kube"
)

// Subject is the Kubernetes identity of one person in one channel.
type Subject struct {
	User string
	// Groups begins with the channel's own group.
	Groups []string
}

// ChannelGroup is the Kubernetes group of everyone in a channel.
func ChannelGroup(channelID string) string { return "slack:channel:" + channelID }

// NewSubject maps a user and a channel to an identity. It drops system: groups, since some of them can do anything.
func NewSubject(userID, channelID string, groups ...string) Subject {
	subject := Subject{User: "slack:user:" + userID, Groups: []string{ChannelGroup(channelID)}}
	for _, group := range groups {
		if !strings.HasPrefix(group, "system:") && !slices.Contains(subject.Groups, group) {
			subject.Groups = append(subject.Groups, group)
		}
	}
	return subject
}

// Verb is something that a subject may be allowed to do. Any RBAC verb can be asked about.
type Verb string

// The verbs that more than one RBAC verb grants.
const (
	// Read is granted by get or list.
	Read Verb = "get"
	// Freeze is granted by freeze, pause or patch.
	Freeze Verb = "freeze"
	// Pause is granted by pause or patch.
	Pause Verb = "pause"
	// Resume is granted by resume or patch.
	Resume Verb = "resume"
	// Limit is granted by limit or patch.
	Limit Verb = "limit"
)

// The verbs that only the same RBAC verb grants.
const (
	// Silence mutes alerts.
	Silence Verb = "silence"
	// Schedule adds, skips and removes windows.
	Schedule Verb = "schedule"
	// Patch sets a tolerance.
	Patch Verb = "patch"
	// Delete removes an HPA.
	Delete Verb = "delete"
)

func (v Verb) grantedBy() []Verb {
	switch v {
	case Read:
		return []Verb{Read, "list"}
	case Freeze:
		return []Verb{Freeze, Pause, Patch}
	case Pause, Resume, Limit:
		return []Verb{v, Patch}
	case Silence, Schedule, Patch, Delete:
	}
	return []Verb{v}
}

// Resource is what a verb acts on. An empty Name means every object, and an empty Namespace every namespace.
type Resource struct {
	Group     string
	Resource  string
	Namespace string
	Name      string
}

// Reviewer is client-go's client for SubjectAccessReviews.
type Reviewer interface {
	Create(ctx context.Context, review *authorizationv1.SubjectAccessReview,
		options metav1.CreateOptions) (*authorizationv1.SubjectAccessReview, error)
}

// rememberReadsFor is how long a cached permission to read stays valid while the API server is unreachable.
const rememberReadsFor = time.Hour

// mostReads bounds how many are remembered, however many reviews there are.
const mostReads = 10_000

// Authorizer asks one cluster.
type Authorizer struct {
	reviewer Reviewer
	// reads holds recent answers about reading, for use in an outage.
	reads *utilcache.LRUExpireCache
}

// New returns an Authorizer that asks through reviewer.
func New(reviewer Reviewer) *Authorizer {
	return &Authorizer{reviewer: reviewer, reads: utilcache.NewLRUExpireCache(mostReads)}
}

// Allowed reports whether subject may do verb to resource. With an error, the answer is always false.
// Every call makes a review. A cached permission to read is used only if that fails with kube.ErrUnreachable.
func (a *Authorizer) Allowed(ctx context.Context, subject Subject, verb Verb, resource Resource) (bool, error) {
	key := func(resource Resource) string { return fmt.Sprint(subject, resource) }
	allowed, err := a.review(ctx, subject, verb, resource)
	switch {
	case verb != Read:
	case err == nil:
		a.reads.Add(key(resource), allowed, rememberReadsFor)
	case errors.Is(err, kube.ErrUnreachable):
		// A permission for a namespace, or for the cluster, covers each object in it.
		namespace := Resource{Group: resource.Group, Resource: resource.Resource, Namespace: resource.Namespace}
		for _, asked := range []Resource{resource, namespace, {Group: resource.Group, Resource: resource.Resource}} {
			if was, known := a.reads.Get(key(asked)); known && (was == true || asked == resource) {
				return was == true, nil
			}
		}
	}
	return allowed, err
}

func (a *Authorizer) review(ctx context.Context, subject Subject, verb Verb, resource Resource) (bool, error) {
	for _, granting := range verb.grantedBy() {
		review, err := a.reviewer.Create(ctx, &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{
				User:   subject.User,
				Groups: subject.Groups,
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Verb:      string(granting),
					Group:     resource.Group,
					Resource:  resource.Resource,
					Namespace: resource.Namespace,
					Name:      resource.Name,
				},
			},
		}, metav1.CreateOptions{})
		if err != nil {
			return false, fmt.Errorf("review the right to %s %s: %w", granting, resource.Resource, err)
		}
		if review.Status.Allowed {
			return true, nil
		}
	}
	return false, nil
}
