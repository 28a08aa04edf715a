package keda

import "k8s.io/apimachinery/pkg/util/version"

// Version is a release of KEDA. The zero value is an unknown one. The rules take that to be the newest,
// and a pause takes the path that works on all.
type Version struct{ release *version.Version }

// ParseVersion reads "2.18.1" or "v2.18". Anything else, such as the "main" of a source build, is unknown.
func ParseVersion(text string) Version {
	release, err := version.ParseGeneric(text)
	if err != nil || release.Major() != 2 {
		return Version{}
	}
	return Version{release}
}

// Known reports whether the release was recognised.
func (v Version) Known() bool { return v.release != nil }

func (v Version) String() string {
	if !v.Known() {
		return "unknown"
	}
	return v.release.String()
}

// Before reports whether it is known to be older than a release.
func (v Version) Before(release string) bool {
	return v.Known() && v.release.LessThan(version.MustParseGeneric(release))
}

// Supported reports whether kedabot works with this release.
func (v Version) Supported() bool { return !v.Before("2.13") }

// HoldsOneDirection reports whether KEDA knows paused-scale-in and paused-scale-out.
func (v Version) HoldsOneDirection() bool { return !v.Before("2.18") }

// IgnoresFreezeOverOneDirection reports whether KEDA keeps scaling when paused replaces a one-way pause.
func (v Version) IgnoresFreezeOverOneDirection() bool {
	return v.HoldsOneDirection() && v.Before("2.20")
}

// ResumeDeletesAllJobs reports whether resuming a ScaledJob deletes even the Jobs of its current spec.
func (v Version) ResumeDeletesAllJobs() bool { return v.Before("2.14.1") }

// KnowsTolerance reports whether the CRD has behavior.scaleUp.tolerance and its twin.
func (v Version) KnowsTolerance() bool { return !v.Before("2.18") }

// HonoursOptOut reports whether the webhook knows HPAOwnership.
func (v Version) HonoursOptOut() bool { return !v.Before("2.14") }

// ReadsMetadataType reports whether a cpu or memory trigger may still say metadata.type.
func (v Version) ReadsMetadataType() bool { return v.Before("2.18") }

// FallsBackOnValue reports whether a fallback works for the metric type Value.
func (v Version) FallsBackOnValue() bool { return !v.Before("2.18") }

// ObjectsToResourceFallback reports whether KEDA calls a fallback an error beside any cpu or memory trigger.
func (v Version) ObjectsToResourceFallback() bool { return v.Before("2.17") }

// NeedsExplicitAverageValue reports whether a fallback is rejected unless a trigger spells its metricType out.
func (v Version) NeedsExplicitAverageValue() bool { return !v.Before("2.17") && v.Before("2.17.1") }

// RejectsBadFallback reports whether the webhook does more than log it.
func (v Version) RejectsBadFallback() bool { return !v.Before("2.17") }

// RejectsBoundsAndNames reports whether the webhook rejects bad replica counts and names over 63 characters.
func (v Version) RejectsBoundsAndNames() bool { return !v.Before("2.20") }

// TakesLongHPANames reports whether an HPA's name may have 253 characters again.
func (v Version) TakesLongHPANames() bool { return !v.Before("2.21.2") }

// CountsPodResources reports whether the webhook accepts a request that is set for the Pod as a whole.
func (v Version) CountsPodResources() bool { return !v.Before("2.21") }

// SparesNamespace reports whether the webhook is known to skip a neighbour whose target's kind is not installed.
func (v Version) SparesNamespace() bool { return v.Known() && !v.Before("2.21") }

// ForcesActivation reports whether KEDA knows ForceActivation.
func (v Version) ForcesActivation() bool { return !v.Before("2.18") }

// MayPauseByPolling reports whether KEDA may be older than 2.20. Those reach a paused count through their loop and a pinned HPA,
// and can leave both running afterwards.
func (v Version) MayPauseByPolling() bool { return !v.Known() || v.Before("2.20") }

// MayKeepDirectionDisabled reports whether KEDA may be one that misses the removal of a one-way annotation.
func (v Version) MayKeepDirectionDisabled() bool {
	return !v.Known() || v.HoldsOneDirection() && v.Before("2.18.2")
}
