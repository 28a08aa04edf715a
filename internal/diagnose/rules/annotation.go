package rules

import (
	"maps"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/spelling"
)

func pauseAnnotation(s *Snapshot) []Finding {
	var found []Finding
	for _, key := range slices.Sorted(maps.Keys(s.Scaler.Annotations)) {
		if fault := s.annotationFault(key, s.Scaler.Annotations[key]); fault.Message != "" {
			found = append(found, fault)
		}
	}
	for _, value := range s.unquoted() {
		if value.Annotation && slices.Contains(keda.PauseKeys(), value.Key) {
			found = append(found, value.fault("The annotation"))
		}
	}
	return found
}

func (s *Snapshot) annotationFault(key, value string) Finding {
	annotations := s.Scaler.Annotations
	count, hasCount, usable := keda.PausedCount(annotations)
	on := keda.SwitchedOn(annotations, key)
	switch {
	case key == api.AnnotationUntil && s.Scaler.Paused() && api.Deadline(annotations) == nil && !strings.Contains(value, "${"):
		return problem("%s is %q, which is not a time, so nobody will be reminded of this pause.", key, value).
			fix("Write it in RFC 3339, like 2030-01-31T18:00:00Z.")
	case key == api.AnnotationAutoResume && s.Scaler.Paused() && value != annotations[api.AnnotationUntil]:
		return problem("%s is %q, which is not the deadline, so this pause will not end by itself.", key, value).
			fix("Give it the same value as %s, or remove it.", api.AnnotationUntil)
	case !slices.Contains(keda.PauseKeys(), key):
		if meant := misspelt(key); meant != "" {
			return problem("KEDA does not know the annotation %s, so it pauses nothing.", key).fix("Write %s, or remove it.", meant)
		}
	case s.Scaler.Kind == keda.ScaledJob && key != keda.Paused:
		if on || key == keda.PausedReplicas {
			return problem("KEDA ignores %s on a ScaledJob.", key).fix(`Remove it. To stop new Jobs, use %s: "true".`, keda.Paused)
		}
	case key == keda.PausedReplicas:
		if !usable {
			return problem("%s is %q, which is not a count. KEDA stops scaling or fails on it, and sets no count.", key, value).
				fix("Give a whole number to pause, or remove the annotation to resume.")
		}
	case on && !slices.Contains([]string{"true", "t", "1", "yes", "y", "on", "enabled"}, strings.ToLower(strings.TrimSpace(value))):
		return problem("%s is %q, which KEDA reads as true: anything but false pauses.", key,
			value).fix(`Write "true" or "false", or remove the annotation.`)
	case key == keda.Paused && !on && hasCount && usable && s.Scaler.Kind == keda.ScaledObject:
		return problem("%s is %q, but %s wins, so it is paused at %d.", key, value, keda.PausedReplicas,
			count).fix("To resume, remove %s.", keda.PausedReplicas)
	case key != keda.Paused && on && !s.Version.HoldsOneDirection():
		return problem("KEDA %s does not know %s, so it keeps scaling both ways.", s.Version,
			key).fix("Upgrade to KEDA 2.18 or later, or use %s.", keda.Paused)
	}
	return Finding{}
}

// misspelt returns the pause annotation that key was meant to be, if any.
func misspelt(key string) string {
	domain, name, _ := strings.Cut(strings.ToLower(key), "/")
	if !strings.HasSuffix(domain, "keda.sh") || !strings.HasPrefix(name, "pause") {
		return ""
	}
	if near := spelling.Near("autoscaling.keda.sh/"+name, keda.PauseKeys()); len(near) > 0 {
		return near[0]
	}
	return keda.Paused
}
