package fleet

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/keda"
)

const (
	versionLabel = "app.kubernetes.io/version"
	// versionMaxAge bounds how long an upgrade of KEDA goes unnoticed.
	versionMaxAge = 5 * time.Minute
)

// Version knows which release of KEDA runs in a cluster.
type Version struct {
	// named is the one that the config gives just now, if any.
	named    func() keda.Version
	metadata metadata.Interface
	health   *Health
	log      *slog.Logger

	value atomic.Pointer[keda.Version]
	// readAt is in Unix seconds, and is set when a read begins.
	readAt atomic.Int64
}

// Get returns the release, if that can be told. Now and then, one caller reads it afresh.
func (v *Version) Get(ctx context.Context) keda.Version {
	if named := v.named(); named.Known() {
		return named
	}
	last := v.readAt.Load()
	due := time.Since(time.Unix(last, 0)) > versionMaxAge && v.readAt.CompareAndSwap(last, time.Now().Unix())
	if (due || v.value.Load() == nil) && v.health.DownSince().IsZero() {
		ctx, cancel := context.WithTimeout(ctx, reviewWithin)
		defer cancel()
		if detected := v.detect(ctx); detected.Known() || v.value.Load() == nil {
			v.value.Store(&detected)
		}
	}
	return v.last()
}

func (v *Version) last() keda.Version {
	return cmp.Or(v.named(), ptr.Deref(v.value.Load(), keda.Version{}))
}

// detect prefers the operator's label, since the CRD's can lag behind it or be missing.
func (v *Version) detect(ctx context.Context) keda.Version {
	operators, err := v.metadata.Resource(appsv1.SchemeGroupVersion.WithResource("deployments")).
		List(ctx, metav1.ListOptions{LabelSelector: "app=keda-operator", ResourceVersion: "0"})
	if err == nil && len(operators.Items) == 1 {
		if version := keda.ParseVersion(operators.Items[0].Labels[versionLabel]); version.Known() {
			return version
		}
	}
	crds := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	crd, err := v.metadata.Resource(crds).Get(ctx, "scaledobjects."+keda.Group, metav1.GetOptions{})
	if err != nil {
		v.log.WarnContext(ctx, "cannot tell KEDA's version, so pausing with care; kedaVersion can name it", "error", err)
		return keda.Version{}
	}
	return keda.ParseVersion(crd.Labels[versionLabel])
}
