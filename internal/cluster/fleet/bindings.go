package fleet

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/kube"
)

// binding keeps only the subjects of a RoleBinding or a ClusterRoleBinding.
type binding struct {
	metav1.ObjectMeta
	subjects []string
}

func subjectKey(kind, name string) string { return kind + ":" + name }

func newBindings(namespaces []string, builtin kube.Clients) *kube.Cache[binding] {
	return kube.NewCache(namespaces,
		func(namespace string) kube.Source[*rbacv1.RoleBindingList] {
			return builtin.RBAC.RoleBindings(namespace)
		},
		func(whole *rbacv1.RoleBinding) *binding { return slimBinding(whole, whole.Subjects) }, bindingKeys)
}

func newClusterBindings(builtin kube.Clients) *kube.Cache[binding] {
	return kube.NewCache(nil,
		func(string) kube.Source[*rbacv1.ClusterRoleBindingList] { return builtin.RBAC.ClusterRoleBindings() },
		func(whole *rbacv1.ClusterRoleBinding) *binding { return slimBinding(whole, whole.Subjects) }, nil)
}

func slimBinding(whole metav1.Object, subjects []rbacv1.Subject) *binding {
	slim := &binding{ObjectMeta: kube.Identity(whole)}
	for _, subject := range subjects {
		if subject.Kind != rbacv1.ServiceAccountKind {
			slim.subjects = append(slim.subjects, subjectKey(subject.Kind, subject.Name))
		}
	}
	return slim
}

func bindingKeys(slim *binding) []string {
	return append(slices.Clip(slim.subjects), inKey(slim.Namespace))
}

// BoundChannels lists the channels that a binding names for a namespace, or with none for any. It grants nothing.
func (v *Inventory) BoundChannels(namespace string) []string {
	bindings := v.bindings.With(inKey(namespace))
	if namespace == "" {
		bindings = v.bindings.All()
	}
	channels := sets.New[string]()
	for _, found := range slices.Concat(bindings, v.clusterBindings.All()) {
		for _, subject := range found.subjects {
			if channel, is := strings.CutPrefix(subject, subjectKey(rbacv1.GroupKind, authz.ChannelGroup(""))); is {
				channels.Insert(channel)
			}
		}
	}
	return sets.List(channels)
}

// MayBeBound returns a test that is false only for a namespace where no RoleBinding names the subject. It grants nothing:
// it only shows where a review is worth making.
func (v *Inventory) MayBeBound(subject authz.Subject) func(namespace string) bool {
	keys := []string{subjectKey(rbacv1.UserKind, subject.User)}
	for _, group := range subject.Groups {
		keys = append(keys, subjectKey(rbacv1.GroupKind, group))
	}
	bound, current := sets.New[string](), v.bindings.StaleSince().IsZero()
	for _, found := range v.bindings.With(keys...) {
		bound.Insert(found.Namespace)
	}
	return func(namespace string) bool { return bound.Has(namespace) || !current || !v.bindings.Knows(namespace) }
}
