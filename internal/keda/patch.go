package keda

import (
	"fmt"
	"strings"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/kube"
)

// LimitAnnotation is the value of Limit for a limit that is about to be written.
func LimitAnnotation(s *Scaler, limit api.Bounds) string {
	var parts []string
	own := s.ownBounds()
	for _, name := range []string{"min", "max"} {
		was := "unset"
		if count := *named(&own, name); count != nil {
			was = fmt.Sprint(*count)
		}
		if count := *named(&limit, name); count != nil {
			parts = append(parts, fmt.Sprintf("%s=%d (was %s)", name, *count, was))
		}
	}
	return strings.Join(parts, ", ")
}

// DisownPatch gives up the fields of the spec that kedabot still owns and no limit needs. It is nil if there are none.
func DisownPatch(s *Scaler) ([]byte, error) {
	return kube.DisownPatch(s, FieldManager, s.Limit().Differing(api.Bounds{}))
}

// OwnedNeedlessly reports whether DisownPatch has something to give up.
func OwnedNeedlessly(s *Scaler) bool {
	patch, _ := DisownPatch(s) // fields that cannot be read cannot be given up either
	return patch != nil
}

// LimitPatch holds the annotations and the fields that change when the object goes under another limit, or under none.
// A nil value removes one. With optOut, it also keeps Flux away.
func LimitPatch(s *Scaler, limit api.Bounds, optOut bool) (annotations map[string]*string, spec map[string]*int32) {
	annotations, spec = map[string]*string{}, map[string]*int32{}
	next := s.Under(limit).Bounds()
	for _, field := range next.Differing(s.Bounds()) {
		spec[field] = *named(&next, strings.TrimSuffix(field, "ReplicaCount"))
	}
	if limit.IsZero() {
		for _, key := range []string{Limit, LimitAdded, s.addedOptOut()} {
			if _, present := s.Annotations[key]; present {
				annotations[key] = nil
			}
		}
		return annotations, spec
	}
	annotations[Limit] = new(LimitAnnotation(s, limit))
	if key := s.OptOut(); optOut && key != "" && !s.optedOut(key) {
		annotations[key], annotations[LimitAdded] = new(fluxDisabled), &key
	}
	return annotations, spec
}
