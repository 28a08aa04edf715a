package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/util/retry"

	"github.com/kedabot/kedabot/internal/api"
)

// Apply is kubectl apply --server-side. namespace is for the documents that name none; it must be empty for
// those that have none.
func (c *Cluster) Apply(ctx context.Context, namespace, manifests string) error {
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		var object unstructured.Unstructured
		switch err := decoder.Decode(&object.Object); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("read a manifest: %w", err)
		case object.Object == nil:
			continue
		}
		if object.GetNamespace() == "" && object.GetKind() != "Namespace" && !strings.HasPrefix(object.GetKind(), "Cluster") {
			object.SetNamespace(namespace)
		}
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		// A kind is served a moment after its CRD is stored.
		err := retry.OnError(wait.Backoff{Steps: 100, Duration: 100 * time.Millisecond}, apierrors.IsNotFound, func() error {
			_, err := c.Dynamic.Resource(resource).Namespace(object.GetNamespace()).
				Apply(ctx, object.GetName(), &object, metav1.ApplyOptions{FieldManager: "sandbox", Force: true})
			return err
		})
		if err != nil {
			return fmt.Errorf("apply %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
}

func (c *Cluster) applyFiles(ctx context.Context, pattern string) error {
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		return errors.Join(fmt.Errorf("no file matches %s", pattern), err)
	}
	for _, path := range paths {
		manifests, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := c.Apply(ctx, "", string(manifests)); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// InstallKedabot applies kedabot's CRDs and RBAC, as they are shipped.
func (c *Cluster) InstallKedabot(ctx context.Context) error {
	if err := c.applyFiles(ctx, filepath.Join(c.root, "deploy", "chart", "crds", "*.yaml")); err != nil {
		return err
	}
	for _, file := range []string{"namespace.yaml", "rbac.yaml"} {
		if err := c.applyFiles(ctx, filepath.Join(c.root, "deploy", "manifests", file)); err != nil {
			return err
		}
	}
	var paths []string
	for _, resource := range api.Resources() {
		paths = append(paths, "/apis/"+api.GroupVersion().String()+"/"+resource)
	}
	return c.awaitServed(ctx, paths...)
}

func (c *Cluster) awaitServed(ctx context.Context, paths ...string) error {
	for _, path := range paths {
		err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			// While it fills a new kind's cache the server says to retry in a second, which is far longer than it needs.
			return c.Client.Discovery().RESTClient().Get().AbsPath(path).MaxRetries(0).Do(ctx).Error() == nil, nil
		})
		if err != nil {
			return fmt.Errorf("wait for %s: %w", path, err)
		}
	}
	return nil
}
