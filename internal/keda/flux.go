package keda

import "strings"

// The annotations that, set to "disabled" on a live object, make Flux leave it alone.
const (
	FluxReconcile      = "kustomize.toolkit.fluxcd.io/reconcile"
	FluxDriftDetection = "helm.toolkit.fluxcd.io/driftDetection"
	fluxDisabled       = "disabled"
)

// LimitAdded names the one of them that kedabot has added for a limit, and so is to take off again. It is an annotation of its own,
// so that it is still there after someone has removed Limit by hand, or a release that does not know it has ended the limit.
const LimitAdded = "kedabot.dev/limit-added"

// OptOut is the annotation that keeps Flux from undoing a limit on this object, or empty if Flux does not deploy it.
func (s *Scaler) OptOut() string {
	switch {
	case s.Labels[kustomizationLabel] != "":
		return FluxReconcile
	case s.Labels[helmReleaseLabel] != "":
		return FluxDriftDetection
	}
	return ""
}

// OptedOutByOthers reports whether someone else has told Flux to leave the object alone.
func (s *Scaler) OptedOutByOthers() bool {
	key := s.OptOut()
	return s.optedOut(key) && s.addedOptOut() != key
}

func (s *Scaler) optedOut(key string) bool {
	return strings.EqualFold(s.Annotations[key], fluxDisabled) || strings.EqualFold(s.Labels[key], fluxDisabled)
}

// addedOptOut is the annotation that is kedabot's to take off, if any. One that someone has written anew since is theirs.
// On a copy of the object, kedabot manages neither annotation.
func (s *Scaler) addedOptOut() string {
	key := s.Annotations[LimitAdded]
	if key == "" && s.OptOut() != "" && s.Wrote(s.OptOut()) {
		return s.OptOut()
	}
	if key != FluxReconcile && key != FluxDriftDetection || s.Wrote(LimitAdded) && !s.Wrote(key) {
		return ""
	}
	return key
}

// OptOutIsStale reports whether what kedabot has added for a limit has outlived it.
func (s *Scaler) OptOutIsStale() bool { return s.Annotations[LimitAdded] != "" && s.Limit().IsZero() }
