package remedy

import (
	"bytes"
	"encoding/json"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kedabot/kedabot/internal/keda"
)

// manifestOf returns what would restore an HPA.
func manifestOf(hpa *autoscalingv2.HorizontalPodAutoscaler) (string, error) {
	delete(hpa.Annotations, corev1.LastAppliedConfigAnnotation)
	manifest, err := yaml.Marshal(struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta                         `json:"metadata"`
		Spec            autoscalingv2.HorizontalPodAutoscalerSpec `json:"spec"`
	}{
		metav1.TypeMeta{APIVersion: autoscalingv2.SchemeGroupVersion.String(), Kind: keda.KindHPA},
		metav1.ObjectMeta{
			Namespace: hpa.Namespace, Name: hpa.Name, Labels: hpa.Labels, Annotations: hpa.Annotations, OwnerReferences: hpa.OwnerReferences,
		},
		hpa.Spec,
	})
	if err == nil && bytes.ContainsRune(manifest, '`') {
		// A message cannot show a backtick in a code block. JSON can escape it, and kubectl reads JSON too.
		var indented bytes.Buffer
		manifest, err = yaml.YAMLToJSON(manifest)
		if err == nil {
			err = json.Indent(&indented, manifest, "", "  ")
		}
		manifest = bytes.ReplaceAll(indented.Bytes(), []byte("`"), []byte(`\u0060`))
	}
	return strings.TrimSpace(string(manifest)), err
}
