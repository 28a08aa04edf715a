package keda

import (
	"encoding/json"
	"regexp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/kube"
)

// Limit is kedabot's annotation on an object whose bounds it has changed for a while: "min=20 (was 2), max=30 (was unset)".
// It is written in one patch with the fields, so the object always says how to put them back.
const Limit = "kedabot.dev/limit"

var boundPattern = regexp.MustCompile(`\b(min|max)=(\d+)(?: \(was (\d+|unset)\))?`)

func parseBound(text string) *int32 {
	count, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return nil
	}
	return new(int32(count))
}

// Bounds are those in the spec now.
func (s *Scaler) Bounds() api.Bounds {
	return api.Bounds{Min: s.Spec.MinReplicaCount, Max: s.Spec.MaxReplicaCount}
}

// readLimit returns the part of a limit that the spec still holds, and the bounds without it.
// A field that someone has changed since is theirs, and no longer the limit's.
func (s *Scaler) readLimit() (limit, own api.Bounds) {
	own = s.Bounds()
	if s.Annotations[Limit] == "" {
		return limit, own
	}
	for _, found := range boundPattern.FindAllStringSubmatch(s.Annotations[Limit], -1) {
		field, written := named(&own, found[1]), parseBound(found[2])
		if found[3] != "" && written != nil && ptr.Equal(*field, written) {
			*named(&limit, found[1]), *field = written, parseBound(found[3])
			if ptr.Equal(*named(new(s.applied()), found[1]), written) { // the same value has been committed since
				*field = written
			}
		}
	}
	return limit, own
}

// applied gives the bounds in the manifest that kubectl apply has last applied. A cached object has none.
func (s *Scaler) applied() api.Bounds {
	var manifest struct {
		Metadata struct{ Annotations map[string]string }
		Spec     struct{ MinReplicaCount, MaxReplicaCount *int32 }
	}
	_ = json.Unmarshal([]byte(s.Annotations[corev1.LastAppliedConfigAnnotation]), &manifest) // one that cannot be read tells nothing
	// A copy of the object under its limit is no commit, and Argo CD copies the fields that it ignores into what it applies.
	if manifest.Metadata.Annotations[Limit] != "" || DeployerOf(s).Manager == ArgoCD {
		return api.Bounds{}
	}
	return api.Bounds{Min: manifest.Spec.MinReplicaCount, Max: manifest.Spec.MaxReplicaCount}
}

// Limit is the limit in force. It is zero if there is none.
func (s *Scaler) Limit() api.Bounds {
	limit, _ := s.readLimit()
	return limit
}

// Held reports whether the object is under a pause or a limit, or lists holds.
func (s *Scaler) Held() bool {
	return s.Paused() || !s.Limit().IsZero() || s.Annotations[api.AnnotationHolds] != ""
}

// Capped reports whether a limit has lowered the maximum.
func (s *Scaler) Capped() bool { return s.Limit().Max != nil && s.Max() < s.Under(api.Bounds{}).Max() }

// Under returns the object as it would be under another limit, or with the zero value under none.
func (s *Scaler) Under(limit api.Bounds) *Scaler { return s.with(limit.Over(s.ownBounds())) }

func (s *Scaler) with(bounds api.Bounds) *Scaler {
	changed := *s
	changed.Spec.MinReplicaCount, changed.Spec.MaxReplicaCount = bounds.Min, bounds.Max
	return &changed
}

// ownBounds keeps a limit's bounds if those that it replaced no longer fit the rest of the spec, so that it can always be ended.
func (s *Scaler) ownBounds() api.Bounds {
	if _, own := s.readLimit(); s.with(own).BoundsFit() {
		return own
	}
	return s.Bounds()
}

// KeepsLimit reports whether the end of a limit would leave its bounds, because those that it replaced no longer fit.
func (s *Scaler) KeepsLimit() bool {
	_, own := s.readLimit()
	return len(own.Differing(s.ownBounds())) > 0
}

// BoundsFit reports whether KEDA accepts the minimum beside the maximum and the idle count.
func (s *Scaler) BoundsFit() bool {
	idle := s.Spec.IdleReplicaCount
	return s.Min() <= s.Max() && (idle == nil || s.Spec.MinReplicaCount != nil && *idle < max(s.Min(), 1))
}

// LimitWriter names a field manager, other than kedabot, that has written a field since a limit changed it.
func (s *Scaler) LimitWriter() string {
	for _, found := range boundPattern.FindAllStringSubmatch(s.Annotations[Limit], -1) {
		field := found[1] + "ReplicaCount"
		for _, entry := range s.ManagedFields {
			copied := entry.Manager == ArgoCD && s.Wrote(field)
			// Writing the value that is there leaves a field with its manager.
			if found[2] != found[3] && entry.Manager != FieldManager && kube.Owns(entry, field) && !copied {
				return entry.Manager
			}
		}
	}
	return ""
}

// LimitOf reads the bounds that the annotation Limit asks for.
func LimitOf(annotations map[string]string) (limit api.Bounds) {
	for _, found := range boundPattern.FindAllStringSubmatch(annotations[Limit], -1) {
		*named(&limit, found[1]) = parseBound(found[2])
	}
	return limit
}

func named(bounds *api.Bounds, name string) **int32 {
	if name == "min" {
		return &bounds.Min
	}
	return &bounds.Max
}
