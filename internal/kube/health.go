package kube

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

// Health learns from a client's own requests whether the API server answers.
type Health struct {
	mutex            sync.Mutex
	answered, failed time.Time
	forbidden        time.Time
}

// Observe returns a config whose requests report to h.
func (h *Health) Observe(config *rest.Config) *rest.Config {
	h.answered = time.Now()
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return observer{h, next} })
	return config
}

type observer struct {
	health *Health
	next   http.RoundTripper
}

func (o observer) RoundTrip(request *http.Request) (*http.Response, error) {
	began := time.Now()
	response, err := o.next.RoundTrip(request)
	h := o.health
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if err == nil && (response.StatusCode == http.StatusForbidden || response.StatusCode == http.StatusUnauthorized) {
		h.forbidden = time.Now()
	}
	switch {
	case err == nil && response.StatusCode < http.StatusInternalServerError:
		h.answered = time.Now()
	case request.Method == http.MethodPatch, errors.Is(request.Context().Err(), context.Canceled):
		// A webhook may be what failed, or we gave up for reasons of our own.
	case h.answered.Before(began):
		h.failed = time.Now()
	}
	return response, err
}

// Down says when the API server last answered, and when it last failed to. Both are zero while it answers.
func (h *Health) Down() (since, confirmed time.Time) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !h.failed.After(h.answered) {
		return time.Time{}, time.Time{}
	}
	return h.answered, h.failed
}

// ForbiddenAt is when the API server last answered 401 or 403, or the zero time.
func (h *Health) ForbiddenAt() time.Time {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.forbidden
}

// ErrUnreachable means that a cluster's API server does not answer.
var ErrUnreachable = errors.New("cannot use the Kubernetes API")
