package keda

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/kube"
)

// KEDA's pause annotations.
const (
	Paused         = "autoscaling.keda.sh/paused"
	PausedReplicas = "autoscaling.keda.sh/paused-replicas"
	PausedScaleIn  = "autoscaling.keda.sh/paused-scale-in"
	PausedScaleOut = "autoscaling.keda.sh/paused-scale-out"
)

// ForceActivation makes KEDA treat the triggers as active, so that the workload never goes idle.
const ForceActivation = "autoscaling.keda.sh/force-activation"

// PauseKeys lists KEDA's pause annotations.
func PauseKeys() []string { return []string{Paused, PausedReplicas, PausedScaleIn, PausedScaleOut} }

// SwitchedOn reads a boolean annotation as KEDA does: whatever does not parse as false is on, even "no" and "".
func SwitchedOn(annotations map[string]string, key string) bool {
	value, present := annotations[key]
	on, err := strconv.ParseBool(value)
	return present && (on || err != nil)
}

// Holding returns those of KEDA's pause annotations that ask for something, and a limit. One that says "false" is as good as
// absent, and Git may put it back at any time. For an object's own annotations, use its method.
func Holding(annotations map[string]string) map[string]string {
	holding := map[string]string{}
	for _, key := range PauseKeys() {
		if value, present := annotations[key]; present && (key == PausedReplicas || SwitchedOn(annotations, key)) {
			holding[key] = value
		}
	}
	if limit := annotations[Limit]; limit != "" {
		holding[Limit] = limit
	}
	return holding
}

// Holding is what holds the object now. Of a limit, it gives only the bounds that are still in force.
func (s *Scaler) Holding() map[string]string {
	holding := Holding(s.Annotations)
	delete(holding, Limit)
	if limit := s.Limit(); !limit.IsZero() {
		holding[Limit] = limit.String()
	}
	return holding
}

// HoldAnnotations is Holding, with kedabot's notes beside it.
func (s *Scaler) HoldAnnotations() map[string]string {
	found := s.Holding()
	for _, key := range api.PauseKeys() {
		if value, present := s.Annotations[key]; present {
			found[key] = value
		}
	}
	return found
}

// PausedCount reads paused-replicas. KEDA stops scaling for a value that is present but not usable, too.
func PausedCount(annotations map[string]string) (count int32, present, usable bool) {
	value, present := annotations[PausedReplicas]
	parsed, err := strconv.ParseInt(value, 10, 32)
	if err != nil || parsed < 0 {
		return 0, present, false
	}
	return int32(parsed), true, true
}

// Stopped reports whether a pause has stopped KEDA's loop, so that the object's status is stale.
func (s *Scaler) Stopped() bool {
	_, hasCount, _ := PausedCount(s.Annotations)
	return SwitchedOn(s.Annotations, Paused) || hasCount && s.Kind == ScaledObject
}

// IsPaused is the one definition of "paused": some annotation holds an object of that kind, in one direction or both.
func IsPaused(kind string, annotations map[string]string) bool {
	_, hasCount, _ := PausedCount(annotations)
	oneWay := SwitchedOn(annotations, PausedScaleIn) || SwitchedOn(annotations, PausedScaleOut)
	return SwitchedOn(annotations, Paused) || kind != ScaledJob && (hasCount || oneWay)
}

// Paused is IsPaused for this object.
func (s *Scaler) Paused() bool { return IsPaused(s.Kind, s.Annotations) }

// PauseWriter is a field manager that wrote one of the pause annotations. It is empty if the API server recorded none.
// Its time is that of its last change to any field of the object.
func (s *Scaler) PauseWriter() metav1.ManagedFieldsEntry {
	var writer metav1.ManagedFieldsEntry
	for _, entry := range s.ManagedFields {
		owns := slices.ContainsFunc(PauseKeys(), func(key string) bool { return kube.Owns(entry, key) })
		// Someone else's part in a pause matters more than ours, and a tool's more than a person's.
		if owns && (writer.Manager == "" || writer.Manager == FieldManager || ToolOf(entry.Manager) != NoTool) {
			writer = entry
		}
	}
	return writer
}

// PauseTool names the program that manages the object's pause annotations, if there is one.
func (s *Scaler) PauseTool() (tool Tool, name string) {
	if writer := s.PauseWriter().Manager; ToolOf(writer) != NoTool {
		return ToolOf(writer), writer
	}
	applied := s.Annotations[corev1.LastAppliedConfigAnnotation]
	if deployer := DeployerOf(s).Manager; deployer != "" && strings.Contains(applied, `"`+Paused) {
		return Git, deployer
	}
	for _, entry := range s.ManagedFields {
		if tool := ToolOf(entry.Manager); tool == Flagger || tool == Downscaler {
			return tool, entry.Manager
		}
	}
	if slices.ContainsFunc(s.OwnerReferences,
		func(owner metav1.OwnerReference) bool { return strings.HasPrefix(owner.APIVersion, "flagger.app/") }) {
		return Flagger, "flagger"
	}
	for key := range s.Annotations {
		if strings.HasPrefix(key, "downscaler/") && s.Annotations["downscaler/exclude"] != "true" {
			return Downscaler, "a downscaler"
		}
	}
	return NoTool, ""
}

// Wrote reports whether kedabot, as the bot or in a terminal, manages an annotation or a field.
// A cached object tells that only of the deadline and of the author's name.
func (s *Scaler) Wrote(key string) bool {
	return slices.ContainsFunc(s.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == FieldManager && kube.Owns(entry, key)
	})
}

// Slim drops what no cache needs. PauseWriter and Wrote still work afterwards.
func (s *Scaler) Slim() {
	writer := s.PauseWriter()
	ours := slices.DeleteFunc([]string{api.AnnotationUntil, api.AnnotationPausedBy}, func(key string) bool { return !s.Wrote(key) })
	s.ObjectMeta, s.Status = kube.SlimMeta(s), Status{Conditions: s.Status.Conditions}
	for _, key := range ours {
		s.ManagedFields = append(s.ManagedFields,
			metav1.ManagedFieldsEntry{Manager: FieldManager, FieldsV1: metav1.NewFieldsV1(`{"f:` + key + `":{}}`)})
	}
	if writer.Manager != "" {
		s.ManagedFields = append(s.ManagedFields, metav1.ManagedFieldsEntry{
			Manager: writer.Manager, Time: writer.Time, FieldsV1: metav1.NewFieldsV1(`{"f:` + Paused + `":{}}`),
		})
	}
}

// FieldManager is the name under which kedabot writes to KEDA's objects.
const FieldManager = "kedabot"
