package api

// Pods counts a workload's ready Pods.
type Pods struct {
	Wanted int32 `json:"wanted"`
	Ready  int32 `json:"ready"`
	// Stuck says why the others are not ready, if the cluster names a cause.
	Stuck string `json:"stuck,omitempty"`
	// Unknown says why they could not be counted.
	Unknown string `json:"unknown,omitempty"`
	// Awaited is true once some were seen not to be ready, so that the author is waiting for a notice.
	Awaited bool `json:"awaited,omitempty"`
}

// Short reports whether Pods, which may be nil, are known to be missing.
func (p *Pods) Short() bool { return p != nil && p.Unknown == "" && p.Ready < p.Wanted }

// Overload is a load that a hold falls far short of.
type Overload struct {
	CallsFor int32 `json:"callsFor"`
	// Replicas is the count that it was kept at then.
	Replicas *int32 `json:"replicas,omitempty"`
	// Told is true once the owner has been notified.
	Told bool `json:"told,omitempty"`
}
