package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/rules"
)

// ErrNoRival means that an HPA is gone, has been re-created, or no longer fights the ScaledObject.
var ErrNoRival = errors.New("that HPA no longer conflicts")

// MayDeleteHPAs reports whether the installer has granted the bot that right.
func (c *Cluster) MayDeleteHPAs(ctx context.Context, namespace string) bool {
	allowed, _ := c.rights.Get(namespace, func() (bool, error) { // a failed review grants nothing
		return c.Clients.MayI(ctx, authorizationv1.ResourceAttributes{
			Verb: "delete", Group: autoscalingv2.GroupName, Resource: "horizontalpodautoscalers", Namespace: namespace,
		})
	})
	return allowed
}

// Rival reads, live, an HPA that fights a ScaledObject, and returns it with a manifest that would restore it.
// An empty UID matches any.
func (c *Cluster) Rival(ctx context.Context, object, rival api.ObjectRef) (api.ObjectRef, string, error) {
	hpas, err := c.Clients.Autoscaling.HorizontalPodAutoscalers(rival.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + rival.Name})
	if err != nil {
		return rival, "", fmt.Errorf("read the HPA %s: %w", rival.Path(), err)
	}
	scaler := c.Scaler(object)
	if scaler == nil || len(hpas.Items) != 1 {
		return rival, "", ErrNoRival
	}
	hpa := &hpas.Items[0]
	if rival.UID != "" && rival.UID != hpa.UID || keda.Made(hpa) || !scaler.Scales(hpa.Spec.ScaleTargetRef) || scaler.Adopts(hpa.Name) {
		return rival, "", ErrNoRival
	}
	delete(hpa.Annotations, corev1.LastAppliedConfigAnnotation)
	manifest, err := yaml.Marshal(struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta                         `json:"metadata"`
		Spec            autoscalingv2.HorizontalPodAutoscalerSpec `json:"spec"`
	}{
		metav1.TypeMeta{APIVersion: autoscalingv2.SchemeGroupVersion.String(), Kind: rules.KindHPA},
		metav1.ObjectMeta{Namespace: hpa.Namespace, Name: hpa.Name, Labels: hpa.Labels, Annotations: hpa.Annotations, OwnerReferences: hpa.OwnerReferences},
		hpa.Spec,
	})
	if err == nil && bytes.ContainsRune(manifest, '`') {
		// Slack cannot show a backtick in a code block. JSON can escape it, and kubectl reads JSON too.
		var indented bytes.Buffer
		if manifest, err = yaml.YAMLToJSON(manifest); err == nil {
			err = json.Indent(&indented, manifest, "", "  ")
		}
		manifest = bytes.ReplaceAll(indented.Bytes(), []byte("`"), []byte(`\u0060`))
	}
	return c.hpaRef(hpa), strings.TrimSpace(string(manifest)), err
}

// DeleteHPA deletes the HPA only if it still has that UID.
func (c *Cluster) DeleteHPA(ctx context.Context, hpa api.ObjectRef) error {
	err := c.Clients.Autoscaling.HorizontalPodAutoscalers(hpa.Namespace).Delete(ctx, hpa.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &hpa.UID}})
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return ErrNoRival
	}
	return err
}
