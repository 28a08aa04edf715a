// Package fakekeda is a stand-in for KEDA's operator and webhook, whose real builds take minutes. It knows
// pausing, conflicts, and cron, metrics-api and prometheus triggers. On request it plays the metrics adapter and a simple HPA too.
// "make e2e" holds it to the real thing's behaviour.
package fakekeda

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/sandbox/cluster"
)

// pollEvery stands for each object's pollingInterval.
const pollEvery = 5 * time.Second

// Operator is the stand-in.
type Operator struct {
	client  kubernetes.Interface
	dynamic dynamic.Interface
	keda    *keda.Client
	// woken holds the keys that have changed since they were last reconciled. Any other step is a poll.
	woken sync.Map

	autoscaling               bool
	adapterDown, operatorDown atomic.Bool
}

// New makes no request.
func New(c *cluster.Cluster, autoscaling bool) (*Operator, error) {
	client, err := keda.NewClient(c.Admin)
	return &Operator{client: c.Client, dynamic: c.Dynamic, keda: client, autoscaling: autoscaling}, err
}

// Run reconciles until ctx ends.
func (o *Operator) Run(ctx context.Context, log *slog.Logger) error {
	var running sync.WaitGroup
	defer running.Wait()
	queue := kube.NewQueue(o.step, log)
	for _, kind := range keda.Kinds() {
		scalers := kube.NewRecords[keda.Scaler]("", o.keda.Scalers(kind, ""), nil)
		scalers.OnChange(func(before, after *keda.Scaler) {
			if after != nil && (before == nil || wakesKEDA(before, after)) {
				key := kind + "/" + after.Namespace + "/" + after.Name
				o.woken.Store(key, true)
				queue.Add(key)
			}
		})
		running.Go(func() { scalers.Run(ctx) })
	}
	if o.autoscaling {
		running.Go(func() { o.runHPAs(ctx, log) })
	}
	queue.Run(ctx, 4)
	return nil
}

// wakesKEDA is as deaf as KEDA: a manual scale, or the same value written again, goes unnoticed.
func wakesKEDA(before, after *keda.Scaler) bool {
	return before.UID != after.UID || before.Generation != after.Generation ||
		slices.ContainsFunc(keda.PauseKeys(), func(key string) bool { return before.Annotations[key] != after.Annotations[key] })
}

func (o *Operator) step(ctx context.Context, key string) (time.Duration, error) {
	if o.operatorDown.Load() {
		return 0, nil
	}
	_, woken := o.woken.LoadAndDelete(key)
	again, err := o.reconcile(ctx, key, woken)
	if err != nil && woken {
		o.woken.Store(key, true)
	}
	return again, err
}

func (o *Operator) reconcile(ctx context.Context, key string, woken bool) (time.Duration, error) {
	parts := strings.Split(key, "/")
	scalers := o.keda.Scalers(parts[0], parts[1])
	scaler, err := scalers.Get(ctx, parts[2], metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	if !woken && stopped(scaler) {
		return 0, nil // a pause calls off the poll that was due
	}
	scaler.Kind = parts[0]
	before := scaler.Status.DeepCopy()

	var again time.Duration
	if scaler.Kind == keda.ScaledJob {
		err = o.reconcileJob(ctx, scaler)
	} else {
		again, err = o.reconcileObject(ctx, scaler)
	}
	if failing, is := errors.AsType[*triggerError](err); is {
		err = o.reportFailing(ctx, scaler, failing)
	} else if err != nil {
		set(scaler, keda.ConditionReady, false, err.Error())
	} else {
		set(scaler, keda.ConditionReady, true, "")
	}
	if slices.Equal(before.Conditions, scaler.Status.Conditions) && before.LastActiveTime.Equal(scaler.Status.LastActiveTime) {
		return again, err
	}
	patch, encodeErr := json.Marshal(struct {
		Status keda.Status `json:"status"`
	}{scaler.Status})
	_, patchErr := scalers.Patch(ctx, scaler.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "keda"}, "status")
	return again, errors.Join(err, encodeErr, patchErr)
}

func set(scaler *keda.Scaler, conditionType string, value bool, message string) {
	condition := keda.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: "StandIn", Message: keda.RawText(message)}
	if value {
		condition.Status = metav1.ConditionTrue
	}
	put(scaler, condition)
}

func put(scaler *keda.Scaler, condition keda.Condition) {
	conditions := &scaler.Status.Conditions
	if i := slices.IndexFunc(*conditions, func(c keda.Condition) bool { return c.Type == condition.Type }); i >= 0 {
		(*conditions)[i] = condition
	} else {
		*conditions = append(*conditions, condition)
	}
}
