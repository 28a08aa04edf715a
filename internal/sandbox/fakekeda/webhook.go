package fakekeda

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
)

// review refuses a write to a ScaledObject whose workload another HPA scales, in the words that KEDA uses.
func (o *Operator) review(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	var scaler keda.Scaler
	if json.NewDecoder(r.Body).Decode(&review) != nil || review.Request == nil || json.Unmarshal(review.Request.Object.Raw, &scaler) != nil {
		http.Error(w, "not an admission review", http.StatusBadRequest)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	if err := o.admit(r.Context(), &scaler); err != nil {
		review.Response.Allowed = false
		review.Response.Result = &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: err.Error()}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // the API server reports a broken answer
}

func (o *Operator) admit(ctx context.Context, scaler *keda.Scaler) error {
	if scaler.Kind != keda.ScaledObject {
		return nil
	}
	hpas, err := o.client.AutoscalingV2().HorizontalPodAutoscalers(scaler.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for i := range hpas.Items {
		hpa, target := &hpas.Items[i], scaler.Target()
		if scaler.Scales(hpa.Spec.ScaleTargetRef) && !scaler.Owns(hpa) && hpa.Annotations["validations.keda.sh/hpa-ownership"] != "false" {
			return fmt.Errorf("the workload '%s' of type '%s.%s' is already managed by the hpa '%s'",
				target.Name, target.APIVersion, target.Kind, hpa.Name)
		}
	}
	return nil
}
