// Package k8s makes every live read and write of one autoscaler and its workload.
package k8s

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

// ErrGone means that the object was deleted, or re-created under another UID.
var ErrGone = errors.New("the object no longer exists")

// Cache saves requests. Nothing that it says is acted on unchecked.
type Cache interface {
	// Scaler returns an object as it was a moment ago, or nil.
	Scaler(object api.ObjectRef) *keda.Scaler
	// HPAsOf names the HPAs of a workload.
	HPAsOf(namespace, kind, name string) (names []string, known bool)
}

// Reader reads one cluster, always live. An object with no UID is whichever has that name.
type Reader struct {
	cache   Cache
	keda    *keda.Client
	builtin kube.Clients
	// served holds the resources of each API version for a moment.
	served *kube.Memo[[]metav1.APIResource]
}

// NewReader makes no request.
func NewReader(builtin kube.Clients, scalers *keda.Client, cache Cache) *Reader {
	return &Reader{cache: cache, keda: scalers, builtin: builtin, served: kube.NewMemo[[]metav1.APIResource](10 * time.Second)}
}

// Scaler reads a ScaledObject or ScaledJob.
func (r *Reader) Scaler(ctx context.Context, object api.ObjectRef) (*keda.Scaler, error) {
	scaler, err := r.keda.Scalers(object.Kind, object.Namespace).Get(ctx, object.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err), err == nil && object.UID != "" && scaler.UID != object.UID:
		return nil, ErrGone
	case err != nil:
		return nil, fmt.Errorf("read %s %s: %w", object.Kind, object.Path(), err)
	}
	scaler.Kind = object.Kind
	return scaler, nil
}

// CanList returns what keeps the ScaledObjects of a namespace, or of all, from being listed.
func (r *Reader) CanList(ctx context.Context, namespace string) error {
	_, err := r.keda.Scalers(keda.ScaledObject, namespace).List(ctx, metav1.ListOptions{Limit: 1})
	return err
}

// Whole reads every field of a ScaledObject or ScaledJob.
func (r *Reader) Whole(ctx context.Context, object api.ObjectRef) (whole json.RawMessage, err error) {
	err = r.builtin.GetJSON(ctx, pathOf(object), &whole)
	return whole, err
}

func pathOf(object api.ObjectRef) string {
	return path.Join(kube.APIPath(keda.GroupVersion().String()), "namespaces", object.Namespace, keda.Resource(object.Kind), object.Name)
}

// HPA returns nil if the HPA is gone or has been re-created. It lists, since the bot has no right to get.
func (r *Reader) HPA(ctx context.Context, hpa api.ObjectRef) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	list, err := r.builtin.Autoscaling.HorizontalPodAutoscalers(hpa.Namespace).List(ctx, metav1.ListOptions{FieldSelector: named(hpa.Name)})
	if err != nil {
		return nil, fmt.Errorf("read the HPA %s: %w", hpa.Path(), err)
	}
	if len(list.Items) != 1 || hpa.UID != "" && hpa.UID != list.Items[0].UID {
		return nil, nil
	}
	return &list.Items[0], nil
}

func named(name string) string { return fields.OneTermEqualSelector("metadata.name", name).String() }
