package validator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedabot/kedabot/internal/alert/validator/wire"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
)

// The backoff after a failure. It doubles, and is reset once the endpoint has worked for a while.
const (
	firstBackoff = time.Second
	maxBackoff   = 2 * time.Minute
)

// endpoint is one generation of a Validator.
type endpoint struct {
	record   *api.Validator
	selector labels.Selector
	// client is nil if the spec is not valid.
	client *client
	// retired is closed when the Validator has been changed or deleted.
	retired chan struct{}
	// probeNow requests a health probe.
	probeNow chan struct{}

	mutex   sync.Mutex
	current health
	// changed is closed, and replaced, after each probe.
	changed chan struct{}
	// tooSlowUntil makes admission skip an endpoint that is healthy, but too slow for the webhook's deadline.
	tooSlowUntil time.Time
	failures     map[api.ObjectRef]objectFailure
	scanned      map[api.ObjectRef]scan
}

type health struct {
	// tried is false until the first call has ended.
	tried bool
	cause error
}

// objectFailure is an endpoint failing for one object.
type objectFailure struct {
	cause   error
	backoff time.Duration
	until   time.Time
}

func newEndpoint(record *api.Validator, tokenDir string) *endpoint {
	e := &endpoint{
		record: record, selector: labels.Everything(), failures: map[api.ObjectRef]objectFailure{},
		retired: make(chan struct{}), changed: make(chan struct{}), probeNow: make(chan struct{}, 1),
	}
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(record.Spec.Selector, &metav1.LabelSelector{}))
	for _, namespace := range record.Spec.Namespaces {
		err = cmp.Or(err, new(config.Pattern).UnmarshalText([]byte(namespace)))
	}
	if err == nil {
		e.selector = selector
		e.client, err = newClient(record.Spec, tokenDir)
	}
	if err != nil {
		e.client, e.current = nil, health{tried: true, cause: fmt.Errorf("%w: %w", errSpec, err)}
	}
	return e
}

func (e *endpoint) selects(scaler *keda.Scaler) bool {
	namespaces := e.record.Spec.Namespaces
	return e.selector.Matches(labels.Set(scaler.Labels)) &&
		(len(namespaces) == 0 || slices.ContainsFunc(namespaces,
			func(pattern string) bool { return config.Pattern(pattern).Matches(scaler.Namespace) }))
}

func (e *endpoint) health() (health, <-chan struct{}) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.current, e.changed
}

func (e *endpoint) note(cause error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.current.cause != nil || cause != nil {
		clear(e.failures) // the endpoint was at fault, not those objects
	}
	e.current = health{tried: true, cause: cause}
	close(e.changed)
	e.changed = make(chan struct{})
}

// lifetime ends with ctx, or when the endpoint is retired.
func (e *endpoint) lifetime(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		select {
		case <-ctx.Done():
		case <-e.retired:
		}
	}()
	return ctx
}

// backoffFor says how long to wait before asking about an object. An endpoint that is down stays so until a probe succeeds.
func (e *endpoint) backoffFor(source string, object api.ObjectRef) time.Duration {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	switch {
	case e.current.cause != nil:
		return maxBackoff
	case source == sourceAdmission && time.Now().Before(e.tooSlowUntil):
		return time.Until(e.tooSlowUntil)
	}
	return max(time.Until(e.failures[object].until), 0)
}

// ask reports false if there is no answer. A failure counts against that object alone, until a probe fails too:
// one team's odd object must not turn the check off for everyone.
func (e *endpoint) ask(ctx context.Context, request *wire.ValidateRequest, scaler *keda.Scaler) ([]rules.Finding, bool) {
	object := api.ObjectRef{Cluster: request.GetCluster(), Kind: scaler.Kind, Namespace: scaler.Namespace, Name: scaler.Name}
	if e.backoffFor(request.GetSource(), object) > 0 {
		return nil, false
	}
	said, err := e.client.call(ctx, request)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	switch {
	case err == nil:
		delete(e.failures, object)
		return findingsOf(e.record.Name, scaler, request, said), true
	case expired(ctx) && !errors.Is(err, errSlow):
		e.tooSlowUntil = time.Now().Add(time.Minute)
	default:
		backoff := min(max(2*e.failures[object].backoff, firstBackoff), maxBackoff)
		e.failures[object] = objectFailure{cause: err, backoff: backoff, until: time.Now().Add(backoff)}
	}
	select {
	case e.probeNow <- struct{}{}:
	default:
	}
	return nil, false
}

// objectError names an object that the endpoint fails for, if there is any.
func (e *endpoint) objectError() error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	// An object that has not been retried for this long has been deleted, or was never stored.
	maps.DeleteFunc(e.failures, func(_ api.ObjectRef, c objectFailure) bool { return time.Since(c.until) > maxBackoff })
	if len(e.failures) == 0 {
		return nil
	}
	first := slices.MinFunc(slices.Collect(maps.Keys(e.failures)), func(a, b api.ObjectRef) int { return cmp.Compare(a.Path(), b.Path()) })
	return fmt.Errorf("for %s: %w", first.Path(), e.failures[first].cause)
}

// expired looks at the clock too: a gRPC server can give up on our deadline before we do.
func expired(ctx context.Context) bool {
	deadline, set := ctx.Deadline()
	return ctx.Err() != nil || set && !time.Now().Before(deadline)
}

// watchHealth probes the endpoint at first, after a call has failed, and at growing intervals while it is down, until ctx ends.
func (e *endpoint) watchHealth(ctx context.Context) {
	if e.client == nil {
		return
	}
	defer e.client.close()
	probe, _ := newRequest(api.LocalCluster, sourceProbe, []byte(sample)) // it is valid JSON
	for backoff := firstBackoff; ; {
		_, err := e.client.call(ctx, probe)
		if ctx.Err() != nil {
			return
		}
		if e.note(err); err != nil {
			kube.Sleep(ctx, backoff)
			backoff = min(2*backoff, maxBackoff)
			continue
		}
		began := time.Now()
		select {
		case <-e.probeNow:
		case <-ctx.Done():
		}
		if time.Since(began) > maxBackoff {
			backoff = firstBackoff
		}
	}
}
