package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"
)

// Loads is the metric source of metrics-api and prometheus triggers, and says how Pods fare.
// Each source has a name such as "payments/checkout".
type Loads struct {
	url string

	mutex   sync.Mutex
	sources map[string]Source
}

// Source is what a trigger reads.
type Source struct {
	Value float64
	// Broken makes it answer 503.
	Broken bool
	// Empty makes a Prometheus query match no series.
	Empty bool
	// Reads counts the requests for it.
	Reads int
}

// PerPod is the target of every trigger that Trigger makes.
const PerPod = 10

// Trigger returns YAML for a trigger that reads a source.
func (l *Loads) Trigger(name, source string) string {
	return fmt.Sprintf(`{type: metrics-api, name: %s, metadata: {url: "%s/%s", valueLocation: value, targetValue: "%d"}}`,
		name, l.url, source, PerPod)
}

// Query returns YAML for a prometheus trigger that reads a source.
func (l *Loads) Query(name, source string) string {
	return fmt.Sprintf(`{type: prometheus, name: %s, metadata: {serverAddress: %q, query: %q, threshold: "%d"}}`, name, l.url, source, PerPod)
}

// CPUTrigger is YAML for a trigger that gives each Pod PerPod of the source that CPU names.
const CPUTrigger = `{type: cpu, metricType: Utilization, metadata: {value: "50"}}`

// MetricsServer is the source to break, to take the resource metrics API down.
const MetricsServer = "metrics-server"

// CPU names the source of a workload's cpu, which its Pods share. If that is broken, they have no metrics.
func CPU(namespace, workload string) string { return namespace + "/" + workload + "/cpu" }

// Unready names the source that says how many of a workload's Pods are not ready.
func Unready(namespace, workload string) string { return namespace + "/" + workload + "/unready" }

// OutOfMemory names the source to break, to have every Pod of a ScaledJob killed.
func OutOfMemory(namespace, scaledJob string) string { return namespace + "/" + scaledJob + "/oom" }

// Edit changes a source, and returns it as it is then.
func (l *Loads) Edit(name string, edit func(*Source)) Source {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	source := l.sources[name]
	edit(&source)
	l.sources[name] = source
	return source
}

// Get reports false for a source that has never been set.
func (l *Loads) Get(name string) (Source, bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	source, known := l.sources[name]
	return source, known
}

// Set gives a source a value.
func (l *Loads) Set(name string, value float64) {
	l.Edit(name, func(source *Source) { source.Value = value })
}

// ServeHTTP implements http.Handler. As Prometheus, it takes a source's name for the query.
func (l *Loads) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query().Get("query")
	source := l.Edit(cmp.Or(query, r.URL.Path[1:]), func(source *Source) { source.Reads++ })
	body := fmt.Sprintf(`{"value": %g}`, source.Value)
	if query != "" {
		series := fmt.Sprintf(`{"metric": {}, "value": [%d, "%g"]}`, time.Now().Unix(), source.Value)
		if source.Empty {
			series = ""
		}
		body = `{"status": "success", "data": {"resultType": "vector", "result": [` + series + `]}}`
	}
	if source.Broken {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, body) // KEDA reports a broken answer
}
