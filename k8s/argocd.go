package k8s

import (
	"context"
	"errors"
	"maps"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Sync reads how Argo CD treats the objects that it has marked with an Application's name. home is Argo CD's namespace.
func (r *Reader) Sync(ctx context.Context, home, marked string) keda.Sync {
	sync, namespace := keda.Sync{Name: marked}, home
	if own, name, elsewhere := strings.Cut(marked, "_"); elsewhere {
		namespace, sync.Name = own, name
	}
	var application keda.Application
	var settings corev1.ConfigMap
	var applicationErr, settingsErr error
	parallel.Do(func() {
		if len(validation.IsDNS1123Subdomain(sync.Name))+len(validation.IsDNS1123Label(namespace)) > 0 {
			applicationErr = errUnmarked
			return
		}
		applicationErr = r.builtin.GetJSON(ctx, path.Join("/apis/argoproj.io/v1alpha1/namespaces", namespace, "applications", sync.Name),
			&application)
	}, func() {
		settingsErr = r.builtin.GetJSON(ctx, path.Join("/api/v1/namespaces", home, "configmaps/argocd-cm"), &settings)
	})
	if settingsErr != nil {
		sync.Unread = "the ConfigMap " + home + "/argocd-cm (" + whyUnread(settingsErr) + ")"
	} else {
		sync.Settings = map[string]string{}
		maps.Copy(sync.Settings, settings.Data)
	}
	switch {
	case errors.Is(applicationErr, errUnmarked):
		sync.Name, sync.Unread = "", "its Application (nothing on it names one)"
	case applicationErr != nil:
		sync.Unread = "the Application " + namespace + "/" + sync.Name + " (" + whyUnread(applicationErr) + ")"
	default:
		sync.Application = &application
	}
	return sync
}

var errUnmarked = errors.New("no Application is named")

func whyUnread(err error) string {
	switch {
	case apierrors.IsForbidden(err):
		return "that takes the right to get it"
	case apierrors.IsNotFound(err):
		return "it is not there: Argo CD may run in another namespace or cluster"
	}
	return "the cluster did not answer"
}
