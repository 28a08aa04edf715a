package k8s

import (
	"context"
	"encoding/json"
	"path"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/kedabot/kedabot/internal/keda"
)

// askWithin bounds a request that the API server passes on to KEDA, and KEDA to a user's metric source.
const askWithin = 3 * time.Second

// Adapter asks KEDA's metrics adapter. One that is down answers as an API server that is down would, so give it a client
// whose requests do not count towards the cluster's health.
type Adapter struct{ Client rest.Interface }

// Ask sends a request for a path below the external metrics API, and returns how that has ended.
func (a Adapter) Ask(ctx context.Context, below string) error {
	ctx, cancel := context.WithTimeout(ctx, askWithin)
	defer cancel()
	return a.Client.Get().AbsPath(path.Join(keda.ExternalMetricsPath, below)).Param("timeout", "2s").MaxRetries(0).Do(ctx).Error()
}

// Load asks KEDA for the total of a metric. Ask only while the object's HPA does so too: for any other, KEDA connects to
// the source and never closes that connection, and an object that is re-created under the name is scaled on the old trigger.
func (a Adapter) Load(ctx context.Context, scaler *keda.Scaler, metric string) (total float64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, askWithin)
	defer cancel()
	body, err := a.Client.Get().AbsPath(path.Join(keda.ExternalMetricsPath, "namespaces", scaler.Namespace, metric)).
		Param("labelSelector", labels.Set{keda.ObjectLabel: scaler.Name}.String()).SetHeader("Accept", runtime.ContentTypeJSON).
		MaxRetries(0).Do(ctx).Raw()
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
