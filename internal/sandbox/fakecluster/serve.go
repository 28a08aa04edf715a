package fakecluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedabot/kedabot/internal/keda"
)

var resourcePath = regexp.MustCompile(`^/apis?/(?:[^/]+/)?v\w+(?:/namespaces/([^/]+))?/([a-z0-9-]+)(?:/([^/]+))?(/scale)?$`)

// request is what a URL asks for.
type request struct {
	*http.Request
	namespace, resource, name string
	scale                     bool
	body                      []byte
}

// Answer is a response with a JSON body.
func Answer(code int, body []byte) *http.Response {
	return &http.Response{
		StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body)),
	}
}

// Refusal is the response with which an API server reports an error.
func Refusal(failure *apierrors.StatusError) *http.Response {
	status := failure.ErrStatus
	status.APIVersion, status.Kind = "v1", "Status"
	return Answer(int(status.Code), encode(status))
}

// RoundTrip implements http.RoundTripper.
func (c *Cluster) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	parts := resourcePath.FindStringSubmatch(r.URL.Path)
	switch {
	case r.URL.Path == "/apis":
		return Answer(http.StatusOK, []byte(`{"groups":[{"name":"apps","versions":[{"groupVersion":"apps/v1","version":"v1"}]}]}`)), nil
	case parts == nil:
		return Answer(http.StatusOK, []byte(`{"resources":[{"name":"deployments","namespaced":true,"kind":"Deployment"},
			{"name":"statefulsets","namespaced":true,"kind":"StatefulSet"}]}`)), nil
	case r.URL.Query().Has("sendInitialEvents"):
		return Refusal(apierrors.NewBadRequest("no streaming lists")), nil
	case r.URL.Query().Has("watch"):
		response := Answer(http.StatusOK, nil)
		response.Body = c.watch(r.Context(), parts[2], r.URL.Query().Get("resourceVersion"))
		return response, nil
	}
	asked := request{Request: r, namespace: parts[1], resource: parts[2], name: parts[3], scale: parts[4] != ""}
	if r.Body != nil {
		asked.body = must(io.ReadAll(r.Body))
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	body, failure := c.serve(asked)
	if failure != nil {
		return Refusal(failure), nil
	}
	return Answer(http.StatusOK, body), nil
}

func (c *Cluster) serve(r request) ([]byte, *apierrors.StatusError) {
	switch {
	case strings.HasSuffix(r.resource, "accessreviews"):
		review := decode[authorizationv1.SubjectAccessReview](r.body)
		return fmt.Appendf(nil, `{"status":{"allowed":%t}}`, c.rules.Denies == nil || !c.rules.Denies(review.Spec)), nil
	case strings.HasPrefix(r.URL.Path, keda.ExternalMetricsPath) && r.URL.Query().Has("labelSelector"):
		c.loadReads++
		return []byte(`{"items":[{"value":"10"}]}`), nil
	case r.resource == "selfsubjectreviews":
		return []byte(`{"status":{"userInfo":{"username":"pipeline"}}}`), nil
	case r.resource == "events":
		return []byte("{}"), nil
	case r.scale:
		return fmt.Appendf(nil, `{"spec":{"replicas":%d},"status":{"selector":"app=%s"}}`, c.replicas(r.name), r.name), nil
	case r.Method == http.MethodGet && r.name == "":
		return c.list(r), nil
	case r.Method == http.MethodGet:
		if found := c.collection(r.resource).objects[r.name]; found != nil {
			return found.body, nil
		}
		return nil, apierrors.NewNotFound(schema.GroupResource{Resource: r.resource}, r.name)
	case len(r.body) > maxObject:
		return nil, apierrors.NewRequestEntityTooLargeError("etcdserver: request is too large")
	}
	return c.write(r)
}

func (c *Cluster) write(r request) ([]byte, *apierrors.StatusError) {
	sent := decode[struct{ Metadata, Preconditions metav1.ObjectMeta }](r.body)
	name, about := cmp.Or(r.name, sent.Metadata.Name), schema.GroupResource{Resource: r.resource}
	old := c.collection(r.resource).objects[name]
	stale := func(expected metav1.ObjectMeta) bool {
		return cmp.Or(expected.UID, old.UID) != old.UID || cmp.Or(expected.ResourceVersion, old.ResourceVersion) != old.ResourceVersion
	}
	switch {
	case r.Method == http.MethodPost && old != nil:
		return nil, apierrors.NewAlreadyExists(about, name)
	case r.Method == http.MethodPost:
		return c.put(r.resource, merge(r.body, fmt.Appendf(nil, `{"metadata":{"namespace":%q}}`, r.namespace))).body, nil
	case old == nil:
		return nil, apierrors.NewNotFound(about, name)
	case stale(sent.Metadata), stale(sent.Preconditions):
		return nil, apierrors.NewConflict(about, name, errors.New("it has changed"))
	case r.resource == "scaledobjects" && slices.Contains(c.rules.Blocks, name):
		return nil, apierrors.NewForbidden(about, name, errors.New(`admission webhook "freeze.example.com" denied the request: change freeze`))
	case r.URL.Query().Has("dryRun"):
		return old.body, nil
	case r.Method == http.MethodDelete:
		c.remove(r.resource, name)
		return old.body, nil
	case r.Method == http.MethodPatch:
		return c.patch(r.resource, name, r.URL.Query().Get("fieldManager"), r.body).body, nil
	}
	return c.put(r.resource, r.body).body, nil
}

func (c *Cluster) list(r request) []byte {
	selector := must(labels.Parse(r.URL.Query().Get("labelSelector")))
	name, byName := strings.CutPrefix(r.URL.Query().Get("fieldSelector"), "metadata.name=")
	var items [][]byte
	for _, candidate := range c.collection(r.resource).objects {
		if (!byName || candidate.Name == name) && selector.Matches(labels.Set(candidate.Labels)) {
			items = append(items, candidate.body)
		}
	}
	var kind string
	if strings.Contains(r.Header.Get("Accept"), "PartialObjectMetadata") {
		kind = `"apiVersion":"meta.k8s.io/v1","kind":"PartialObjectMetadataList",`
	}
	return fmt.Appendf(nil, `{%s"metadata":{"resourceVersion":"%d"},"items":[%s]}`, kind, c.version, bytes.Join(items, []byte(",")))
}

func (c *Cluster) watch(ctx context.Context, resource, version string) io.ReadCloser {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	since := must(strconv.Atoi(version))
	go func() {
		for sent := 0; ctx.Err() == nil; {
			c.mutex.Lock()
			all := c.collection(resource)
			fresh, changed := all.events[sent:], all.changed
			c.mutex.Unlock()
			sent += len(fresh)
			for _, next := range fresh {
				if next.version > since {
					_, _ = writer.Write(next.line) // it fails only once the watch is over
				}
			}
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}()
	return reader
}
