package intent

// Own is a count that each object has for itself. The zero value is none.
type Own string

// The counts.
const (
	Current Own = "current"
	// Peak is the most of the last hour.
	Peak Own = "peak"
)

// OwnCounts are the counts of a hold that were given as a word.
type OwnCounts struct{ Replicas, Min, Max Own }

// Limits reports whether a bound is one of them.
func (o OwnCounts) Limits() bool { return o.Min != "" || o.Max != "" }

// NeedsPeak reports whether one is the peak.
func (o OwnCounts) NeedsPeak() bool { return o.Replicas == Peak || o.Min == Peak || o.Max == Peak }
