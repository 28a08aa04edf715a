package fakekeda

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
)

var (
	errAdapterDown  = errors.New("the server is currently unable to handle the request")
	errOperatorDown = errors.New("the server was unable to return a response in the time allotted")
)

// Kill stops the "adapter" or the "operator" for good.
func (o *Operator) Kill(part string) {
	if part == "adapter" {
		o.adapterDown.Store(true)
	} else {
		o.operatorDown.Store(true)
	}
}

// Handler serves the webhook and the external metrics.
func (o *Operator) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /", o.review)
	answer := func(w http.ResponseWriter, body string, err error) {
		w.Header().Set("Content-Type", "application/json")
		if o.adapterDown.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if err != nil {
			w.WriteHeader(http.StatusInternalServerError)
			body = fmt.Sprintf(`{"apiVersion":"v1","kind":"Status","status":"Failure","code":500,"message":%q}`, err)
		}
		_, _ = w.Write([]byte(body)) //nolint:gosec // JSON, for the API server alone
	}
	mux.HandleFunc("GET "+keda.ExternalMetricsPath, func(w http.ResponseWriter, _ *http.Request) {
		answer(w, `{"apiVersion":"v1","kind":"APIResourceList","groupVersion":"external.metrics.k8s.io/v1beta1",
			"resources":[{"name":"externalmetrics","namespaced":true,"kind":"ExternalMetricValueList","verbs":["get"]}]}`, nil)
	})
	mux.HandleFunc("GET "+keda.ExternalMetricsPath+"/namespaces/{namespace}/{metric}", func(w http.ResponseWriter, r *http.Request) {
		if o.operatorDown.Load() { // the real one waits for it until the request times out
			w.WriteHeader(http.StatusGatewayTimeout)
			return
		}
		name := strings.TrimPrefix(r.URL.Query().Get("labelSelector"), keda.ObjectLabel+"=")
		scaler, err := o.keda.Scalers(keda.ScaledObject, r.PathValue("namespace")).Get(r.Context(), name, metav1.GetOptions{})
		var value float64
		if err == nil {
			value, err = o.metric(r.Context(), scaler.TriggerOf(r.PathValue("metric")))
		}
		if _, fails := errors.AsType[*triggerError](err); fails {
			err = fmt.Errorf("metric:%s encountered error", r.PathValue("metric"))
		}
		answer(w, fmt.Sprintf(`{"items":[{"value":"%.0fm"}]}`, value*1000), err)
	})
	return mux
}

func (o *Operator) metric(ctx context.Context, trigger keda.Trigger) (float64, error) {
	switch {
	case o.adapterDown.Load():
		return 0, errAdapterDown
	case o.operatorDown.Load():
		return 0, errOperatorDown
	}
	return read(ctx, trigger)
}
