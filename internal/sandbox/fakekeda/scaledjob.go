package fakekeda

import (
	"context"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
)

// reconcileJob starts no Jobs. Like KEDA, it deletes those of an older spec, and leaves Paused true after a resume.
func (o *Operator) reconcileJob(ctx context.Context, scaler *keda.Scaler) error {
	paused := keda.SwitchedOn(scaler.Annotations, keda.Paused)
	set(scaler, keda.ConditionPaused, paused || scaler.Is(keda.ConditionPaused), "")
	if !paused {
		active, _ := anyActive(ctx, scaler) // a source that fails is not played for a ScaledJob
		set(scaler, keda.ConditionActive, active || scaler.Min() > 0, "")
	}
	if paused || scaler.KeepsJobs() {
		return nil
	}
	jobs := o.client.BatchV1().Jobs(scaler.Namespace)
	list, err := jobs.List(ctx, metav1.ListOptions{LabelSelector: keda.JobOwnerLabel + "=" + scaler.Name})
	if err != nil {
		return err
	}
	for i := range list.Items {
		if job := &list.Items[i]; job.Annotations[keda.JobGenerationAnnotation] != strconv.FormatInt(scaler.Generation, 10) {
			if err := jobs.Delete(ctx, job.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}); err != nil {
				return err
			}
		}
	}
	return nil
}
