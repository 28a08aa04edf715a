package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/keda"
)

// Presence says whether something exists. Without the whole picture, that can be unknown.
type Presence int

// The presences.
const (
	Unknown Presence = iota
	Present
	Absent
	// KindAbsent means that the cluster does not even serve its kind.
	KindAbsent
)

// Settings are what holds for a whole cluster.
type Settings struct {
	Version keda.Version
	// Tolerance is the HPA controller's default, which the API does not reveal.
	Tolerance float64
	// Now is the time, and LongPause how long a pause may last before it is too long.
	Now       time.Time
	LongPause time.Duration
	// SlowStart is how long a workload may go without a new ready Pod before the cause is investigated.
	SlowStart time.Duration
	// Command is what a fix tells people to type. Only the rules that need a cluster use it.
	Command string
}

// Snapshot is everything that the rules read about one ScaledObject or ScaledJob.
type Snapshot struct {
	Settings
	Scaler *keda.Scaler
	// Scalers may share its workload or its HPA's name. It is among them, and they are in the order of their creation.
	Scalers []*keda.Scaler
	// HPAs may scale its workload or have its HPA's name.
	HPAs        []*HPA
	HPAsUnknown bool

	Target Presence
	// Workload is nil if the target's Pod template is not known.
	Workload *Workload
	// Lookalike describes a workload that a missing target may have been meant to be.
	Lookalike   string
	LimitRanges []*LimitRange
	// LimitRangesUnknown is true for a live cluster whose LimitRanges cannot be read.
	LimitRangesUnknown bool
	// Authentications is keyed by references with their kind filled in.
	Authentications map[keda.AuthRef]Authentication

	// Files is nil for the objects of a cluster.
	Files *Files
	// Live is true if the objects come from a cluster, so that their status counts.
	Live  bool
	Probe Probe
	// Followed is true if kedabot has a record of its pause, and so reminds somebody.
	Followed bool
	// Steps are its workload's recent rescales, the oldest first.
	Steps []Step
	// ShortSince is since when the workload has lacked ready Pods and gained none, or the zero time.
	ShortSince time.Time
	// Causes and Stuck are read only once the rest shows that something is wrong.
	Causes
	// Stuck is like "8 wanted, 5 ready: quota exceeded".
	Stuck string

	// triggers are worked out once, for all the rules that read them.
	triggers []*trigger
}

// Authentication is what is known of one. Its Spec may be nil although it is present.
type Authentication struct {
	Presence
	Spec *keda.AuthenticationSpec
}

// Probe is the outcome of a dry run of pausing or resuming. The zero value is unknown.
type Probe struct {
	Answered bool
	// Forbidden is true if RBAC does not allow the dry run, so that asking again is no use.
	Forbidden bool
	// Resume is true if it was a resume that was tried.
	Resume bool
	// Refuser names the webhook or policy that refused, if one did.
	Refuser string
	ByKEDA  bool
	// Summary, Quote and Advice are as in k8s.Denial.
	Summary, Quote, Advice string
}

func (s *Snapshot) ownHPA() *HPA {
	if i := slices.IndexFunc(s.HPAs, func(hpa *HPA) bool { return s.Scaler.Owns(hpa) }); i >= 0 {
		return s.HPAs[i]
	}
	return nil
}

// WorkloadKey is the same for any two references that might name one workload.
func WorkloadKey(kind, name string) string { return strings.ToLower(kind) + "/" + name }
