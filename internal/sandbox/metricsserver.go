package sandbox

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/sandbox/cluster"
)

// milliCPUPerPod is what PerPod of a cpu source comes to: half of the request in the Pod template.
const milliCPUPerPod = 250

// metricsServer stands in for the API metrics.k8s.io.
func (s *Sandbox) metricsServer() http.Handler {
	const base = "/apis/metrics.k8s.io/v1beta1"
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+base, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"apiVersion":"v1","kind":"APIResourceList","groupVersion":"metrics.k8s.io/v1beta1",
			"resources":[{"name":"pods","namespaced":true,"kind":"PodMetrics","verbs":["get","list"]}]}`)
	})
	mux.HandleFunc("GET "+base+"/namespaces/{namespace}/pods", func(w http.ResponseWriter, r *http.Request) {
		pods, err := s.Client.CoreV1().Pods(r.PathValue("namespace")).
			List(r.Context(), metav1.ListOptions{LabelSelector: r.URL.Query().Get("labelSelector")})
		if err != nil {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		_, _ = fmt.Fprintf(w, `{"apiVersion":"metrics.k8s.io/v1beta1","kind":"PodMetricsList","items":[%s]}`, s.podMetrics(pods.Items))
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if server, _ := s.Loads.Get(MetricsServer); server.Broken {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		mux.ServeHTTP(w, r)
	})
}

// podMetrics shares a workload's cpu among its ready Pods. The others use none.
func (s *Sandbox) podMetrics(pods []corev1.Pod) string {
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	ready := 0
	for i := range pods {
		if cluster.IsReady(&pods[i]) {
			ready++
		}
	}
	var items []string
	for i := range pods {
		pod, milliCPU := &pods[i], 0.0
		source, _ := s.Loads.Get(CPU(pod.Namespace, pod.Labels["app"]))
		if cluster.IsReady(pod) {
			milliCPU = source.Value / PerPod * milliCPUPerPod / float64(ready)
		}
		if !source.Broken {
			items = append(items, fmt.Sprintf(`{"metadata":{"name":%q,"namespace":%q},"timestamp":%q,"window":"1s",
				"containers":[{"name":"app","usage":{"cpu":"%dm","memory":"200Mi"}}]}`,
				pod.Name, pod.Namespace, time.Now().UTC().Format(time.RFC3339), int(milliCPU)))
		}
	}
	return strings.Join(items, ",")
}
