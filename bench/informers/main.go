// Command informers is the baseline for memory. It caches the three kinds that kedabot watches most of, in the store that its
// argument names:
// "plain" informers, informers that are "transformed" and indexed as kedabot's caches are, or kedabot's "own" store.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

func main() {
	if err := run(context.Background(), os.Args[len(os.Args)-1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, store string) error {
	access, err := fleet.Config(nil, "")
	if err != nil {
		return err
	}
	builtin, err := kube.NewClients(access)
	if err != nil {
		return err
	}
	scalers, err := keda.NewClient(access)
	if err != nil {
		return err
	}
	shapes := fleet.NewShapes()
	for _, synced := range []func() bool{
		start[keda.Scaler, keda.Scaler, *keda.ScalerList](ctx, store, scalers.Scalers(keda.ScaledObject, ""), shapes.ScaledObjects),
		start[appsv1.Deployment, rules.Workload, *appsv1.DeploymentList](ctx, store, builtin.Apps.Deployments(""), shapes.Deployments),
		start[autoscalingv2.HorizontalPodAutoscaler, rules.HPA, *autoscalingv2.HorizontalPodAutoscalerList](
			ctx, store, builtin.Autoscaling.HorizontalPodAutoscalers(""), shapes.HPAs),
	} {
		kube.Await(ctx, synced)
	}
	fmt.Println("synced")
	time.Sleep(2 * time.Second)
	debug.FreeOSMemory() // as kedabot does
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	fmt.Println("heap", memory.HeapAlloc)
	time.Sleep(time.Hour) // the benchmark reads its memory, and then ends it
	return nil
}

func start[Raw, Slim any, List apiruntime.Object](ctx context.Context, store string, source kube.Source[List],
	shape fleet.Shape[Raw, Slim]) func() bool {
	if store == "own" {
		own := kube.NewCache(nil, func(string) kube.Source[List] { return source }, shape.Slim, shape.Keys)
		go own.Run(ctx)
		return own.Settled
	}
	example, _ := any(new(Raw)).(apiruntime.Object)
	informer := cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (apiruntime.Object, error) {
			return source.List(ctx, options)
		},
		WatchFuncWithContext: source.Watch,
	}, example, 0, cache.Indexers{})
	if store == "transformed" {
		// Neither can fail before the informer has started.
		_ = informer.SetTransform(func(object any) (any, error) {
			if raw, whole := object.(*Raw); whole {
				return shape.Slim(raw), nil
			}
			return object, nil
		})
		_ = informer.AddIndexers(cache.Indexers{"keys": func(object any) ([]string, error) {
			slim, _ := object.(*Slim)
			return shape.Keys(slim), nil
		}})
	}
	go informer.RunWithContext(ctx)
	return informer.HasSynced
}
