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

// SpecPatch holds the fields that change when the object goes under another limit, or under none. A nil value removes one.
func SpecPatch(s *Scaler, limit api.Bounds) map[string]*int32 {
	next, patch := s.Under(limit).Bounds(), map[string]*int32{}
	for _, field := range next.Differing(s.Bounds()) {
		patch[field] = *named(&next, strings.TrimSuffix(field, "ReplicaCount"))
	}
	return patch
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
