package fleet

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/keda"
)

const (
	versionLabel = "app.kubernetes.io/version"
	// versionMaxAge bounds how long an upgrade of KEDA goes unnoticed.
	versionMaxAge = 5 * time.Minute
)

type versionCache struct {
	value atomic.Pointer[keda.Version]
	// readAt is in Unix seconds, and is set when a read begins.
	readAt atomic.Int64
}

// KEDAVersion is the release of KEDA that runs here, if that can be told. Now and then, one caller reads it afresh.
func (c *Cluster) KEDAVersion(ctx context.Context) keda.Version {
	if c.NamedVersion.Known() {
		return c.NamedVersion
	}
	last := c.version.readAt.Load()
	due := time.Since(time.Unix(last, 0)) > versionMaxAge && c.version.readAt.CompareAndSwap(last, time.Now().Unix())
	if (due || c.version.value.Load() == nil) && c.DownSince().IsZero() {
		ctx, cancel := context.WithTimeout(ctx, reviewWithin)
		defer cancel()
		if detected := c.detectVersion(ctx); detected.Known() || c.version.value.Load() == nil {
			c.version.value.Store(&detected)
		}
	}
	return c.lastVersion()
}

func (c *Cluster) lastVersion() keda.Version {
	return cmp.Or(c.NamedVersion, ptr.Deref(c.version.value.Load(), keda.Version{}))
}

// detectVersion prefers the operator's label, since the CRD's can lag behind it or be missing.
func (c *Cluster) detectVersion(ctx context.Context) keda.Version {
	operators, err := c.metadata.Resource(appsv1.SchemeGroupVersion.WithResource("deployments")).
		List(ctx, metav1.ListOptions{LabelSelector: "app=keda-operator", ResourceVersion: "0"})
	if err == nil && len(operators.Items) == 1 {
		if version := keda.ParseVersion(operators.Items[0].Labels[versionLabel]); version.Known() {
			return version
		}
	}
	crds := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	crd, err := c.metadata.Resource(crds).Get(ctx, "scaledobjects."+keda.Group, metav1.GetOptions{})
	if err != nil {
		c.log.WarnContext(ctx, "cannot tell KEDA's version, so pausing with care; kedaVersion can name it", "error", err)
		return keda.Version{}
	}
	return keda.ParseVersion(crd.Labels[versionLabel])
}
