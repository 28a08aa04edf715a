package k8s

import (
	"context"
	"encoding/json"
	"path"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/kedabot/kedabot/internal/keda"
)

// askWithin bounds a request that the API server passes on to KEDA, and KEDA to a user's metric source.
const askWithin = 3 * time.Second

// Adapter asks KEDA's metrics adapter, and metrics-server. One that is down answers as an API server that is down would, so give it
// a client whose requests do not count towards the cluster's health.
type Adapter struct{ Client rest.Interface }

// Ask sends a request for a path of a metrics API.
func (a Adapter) Ask(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, askWithin)
	defer cancel()
	result := a.Client.Get().AbsPath(address).Param("timeout", "2s").SetHeader("Accept", runtime.ContentTypeJSON).MaxRetries(0).Do(ctx)
	body, _ := result.Raw()
	return body, result.Error() // only this error has the server's own words
}

// Load asks KEDA for the total of a metric. Ask only while the object's HPA does so too: for any other, KEDA connects to
// the source and never closes that connection, and an object that is re-created under the name is scaled on the old trigger.
func (a Adapter) Load(ctx context.Context, scaler *keda.Scaler, metric string) (total float64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, askWithin)
	defer cancel()
	result := a.Client.Get().AbsPath(path.Join(keda.ExternalMetricsPath, "namespaces", scaler.Namespace, metric)).
		Param("labelSelector", labels.Set{keda.ObjectLabel: scaler.Name}.String()).SetHeader("Accept", runtime.ContentTypeJSON).
		MaxRetries(0).Do(ctx)
	body, _ := result.Raw()
	err := result.Error() // only this error has the server's own words
	var list struct {
		Items []struct{ Value resource.Quantity }
	}
	if err == nil {
		err = json.Unmarshal(body, &list)
	}
	for _, item := range list.Items {
		total = keda.Thousandths(total + item.Value.AsApproximateFloat64())
	}
	return total, err
}

// ResourceMetricsPath is where the API server passes requests on to metrics-server.
const ResourceMetricsPath = "/apis/metrics.k8s.io/v1beta1"

// Usage returns the average cpu, in cores, and memory, in bytes, of the Pods that have metrics, and their number.
func (a Adapter) Usage(ctx context.Context, namespace, selector string) (cpu, memory float64, pods int, _ error) {
	ctx, cancel := context.WithTimeout(ctx, askWithin)
	defer cancel()
	body, err := a.Client.Get().AbsPath(path.Join(ResourceMetricsPath, "namespaces", namespace, "pods")).Param("labelSelector", selector).
		SetHeader("Accept", runtime.ContentTypeJSON).MaxRetries(0).DoRaw(ctx)
	var list struct {
		Items []struct {
			Containers []struct{ Usage corev1.ResourceList }
		}
	}
	if err == nil {
		err = json.Unmarshal(body, &list)
	}
	for _, pod := range list.Items {
		for _, container := range pod.Containers {
			cpu, memory = cpu+container.Usage.Cpu().AsApproximateFloat64(), memory+container.Usage.Memory().AsApproximateFloat64()
		}
		pods += min(len(pod.Containers), 1)
	}
	return cpu / float64(max(pods, 1)), memory / float64(max(pods, 1)), pods, err
}
