package validator

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
	corev1 "k8s.io/api/core/v1"
)

const redacted = "REDACTED"

var (
	secretKey = regexp.MustCompile(
		`(?i)password|passwd|secret|token|credential|connection|dsn|(?:api|access|private|auth|account|shared|license)_?key`)
	userInURL = regexp.MustCompile(`://\S*@`)
)

// outgoing is what a validator sees of an object. docs/guardrails.md promises exactly this.
func outgoing(whole []byte) (*structpb.Struct, error) {
	object := &structpb.Struct{}
	if err := object.UnmarshalJSON(whole); err != nil {
		return nil, fmt.Errorf("decode the object: %w", err)
	}
	inside := func(value *structpb.Value) map[string]*structpb.Value { return value.GetStructValue().GetFields() }
	only := func(fields map[string]*structpb.Value, keys ...string) {
		maps.DeleteFunc(fields, func(key string, _ *structpb.Value) bool { return !slices.Contains(keys, key) })
	}
	fields := object.GetFields()
	only(fields, "apiVersion", "kind", "metadata", "spec")
	only(inside(fields["metadata"]), "name", "namespace", "labels", "annotations")
	delete(inside(inside(fields["metadata"])["annotations"]), corev1.LastAppliedConfigAnnotation) // a second copy of the triggers

	for _, trigger := range inside(fields["spec"])["triggers"].GetListValue().GetValues() {
		settings := inside(inside(trigger)["metadata"])
		for key, value := range settings {
			text := userInURL.ReplaceAllString(value.GetStringValue(), "://"+redacted+"@")
			if secretKey.MatchString(key) && !strings.HasSuffix(key, "FromEnv") {
				text = redacted
			}
			settings[key] = structpb.NewStringValue(text)
		}
	}
	return object, nil
}

// sample is what a probe sends.
const sample = `{"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "metadata": {"namespace": "default", "name": "probe"},
	"spec": {"scaleTargetRef": {"name": "probe"}, "minReplicaCount": 1,
	"triggers": [{"type": "cpu", "metricType": "Utilization", "metadata": {"value": "50"}}]}}`
