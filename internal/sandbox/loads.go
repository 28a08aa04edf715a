package sandbox

import (
	"fmt"
	"net/http"
	"sync"
)

// Loads is the metric source of metrics-api triggers. Each source has a name such as "payments/checkout".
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

// ServeHTTP implements http.Handler.
func (l *Loads) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	source := l.Edit(r.URL.Path[1:], func(source *Source) { source.Reads++ })
	if source.Broken {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `{"value": %g}`, source.Value) // KEDA reports a broken answer
}
