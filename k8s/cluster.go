// Package k8s is the pause mechanics of one cluster: apply a hold, observe it, release it.
package k8s

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

var (
	// ErrGone means that the object was deleted, or re-created under another UID.
	ErrGone = errors.New("the object no longer exists")
	// ErrChanged means that the pause annotations were not as the caller expected.
	ErrChanged = errors.New("its pause annotations have changed")
)

// Ref names a ScaledObject or a ScaledJob. An empty UID matches any.
type Ref struct {
	Kind      string
	Namespace string
	Name      string
	UID       types.UID
}

// Cluster reads and writes one cluster, always live.
type Cluster struct {
	// HPAsOf, if it is set before the first call, names the HPAs of a workload. It spares Observe a list of the whole namespace.
	HPAsOf func(namespace, kind, name string) (names []string, known bool)
	// Cached is for kedabot's own packages. If it is set before the first call, it returns an object as it was a moment ago, or nil.
	Cached func(Ref) *keda.Scaler

	keda     *keda.Client
	builtin  kube.Clients
	metadata metadata.Interface
	mapper   meta.ResettableRESTMapper
}

// New makes no request.
func New(config *rest.Config) (*Cluster, error) {
	scalers, err := keda.NewClient(config)
	if err != nil {
		return nil, err
	}
	builtin, err := kube.NewClients(config)
	if err != nil {
		return nil, fmt.Errorf("create Kubernetes client: %w", err)
	}
	partial, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("create metadata client: %w", err)
	}
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(builtin.Discovery))
	return &Cluster{keda: scalers, builtin: builtin, metadata: partial, mapper: mapper}, nil
}

func (c *Cluster) get(ctx context.Context, ref Ref) (*keda.Scaler, error) {
	scaler, err := c.keda.Scalers(ref.Kind, ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err), err == nil && ref.UID != "" && scaler.UID != ref.UID:
		return nil, ErrGone
	case err != nil:
		return nil, fmt.Errorf("read %s %s/%s: %w", ref.Kind, ref.Namespace, ref.Name, err)
	}
	scaler.Kind = ref.Kind
	return scaler, nil
}

func pauseKeys() []string { return slices.Concat(keda.PauseKeys(), api.PauseKeys()) }

// Annotations returns the object's pause annotations: KEDA's four, and those that kedabot adds beside them.
// It leaves out one that says "false", and gives of a limit only the bounds that the spec still holds.
func (c *Cluster) Annotations(ctx context.Context, ref Ref) (map[string]string, error) {
	scaler, err := c.get(ctx, ref)
	if err != nil {
		return nil, err
	}
	return scaler.HoldAnnotations(), nil
}

// Change replaces an object's pause annotations. An empty To releases it.
type Change struct {
	Ref
	From, To map[string]string
	// Version, if set, is a resourceVersion at which the object of that UID had From. It saves a read while it is current.
	Version string
	// DryRun asks admission, and stores nothing.
	DryRun bool
	// KEDAVersion, if set, has Apply work round the faults of that release, or of any if it is "unknown".
	KEDAVersion string
}

// Apply makes the change only if the pause annotations are still From, and returns ErrChanged if they are not.
// It touches nothing else on the object, but for the bounds of a limit. If admission refuses, the error is a *Denial.
func (c *Cluster) Apply(ctx context.Context, change Change) error {
	options := metav1.PatchOptions{FieldManager: keda.FieldManager}
	if change.DryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	if err := c.clearStalePause(ctx, &change); err != nil {
		return err
	}
	if change.From[keda.Limit]+change.To[keda.Limit] != "" {
		change.Version = "" // the patch depends on the bounds that are there
	}
	// KEDA's status writes keep moving the resourceVersion, so a conflict usually means nothing.
	backoff := wait.Backoff{Steps: 10, Duration: 5 * time.Millisecond, Factor: 1.6, Jitter: 0.5}
	return retry.RetryOnConflict(backoff, func() error {
		var scaler *keda.Scaler
		if change.Version == "" {
			var err error
			scaler, err = c.get(ctx, change.Ref)
			if err != nil {
				return err
			}
			if !maps.Equal(scaler.HoldAnnotations(), change.From) {
				return ErrChanged
			}
			change.UID, change.Version = scaler.UID, scaler.ResourceVersion
		}
		patch, err := holdPatch(change, scaler)
		if err != nil {
			return err
		}
		change.Version = "" // if this one is out of date, the next try reads the object
		stored, err := c.keda.Scalers(change.Kind, change.Namespace).Patch(ctx, change.Name, types.MergePatchType, patch, options)
		if err == nil && !change.DryRun && keda.OwnedNeedlessly(stored) {
			_ = c.Disown(ctx, change.Ref) // the change is made, and the verdict says if this is still to do
		}
		return c.explain(ctx, change.Ref, err)
	})
}

// explain says what a failed patch means.
func (c *Cluster) explain(ctx context.Context, ref Ref, err error) error {
	if err == nil || apierrors.IsConflict(err) {
		return err
	}
	err = kube.WriteError(err)
	scaler, readErr := c.get(ctx, ref)
	if errors.Is(readErr, ErrGone) && !errors.Is(err, kube.ErrUnclear) {
		return ErrGone
	} else if readErr != nil {
		scaler = &keda.Scaler{TypeMeta: metav1.TypeMeta{Kind: ref.Kind}, ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name}}
	}
	if denial := denialOf(err, scaler); denial != nil {
		denial.Quote = c.private(ctx, ref).Hide(denial.Quote)
		return denial
	}
	if apierrors.IsForbidden(err) && readErr == nil { // other kinds of admission answer so too
		err = c.private(ctx, ref).HideIn(err)
	}
	return fmt.Errorf("patch %s %s/%s: %w", ref.Kind, ref.Namespace, ref.Name, err)
}
