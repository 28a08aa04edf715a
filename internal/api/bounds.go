package api

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/utils/ptr"
)

// Bounds are a minReplicaCount and a maxReplicaCount. A limit leaves out one that it does not change.
type Bounds struct {
	// +kubebuilder:validation:Minimum=0
	Min *int32 `json:"min,omitempty"`
	// +kubebuilder:validation:Minimum=0
	Max *int32 `json:"max,omitempty"`
}

// String is "min=20, max=30", without a bound that is not set.
func (b Bounds) String() string {
	var parts []string
	if b.Min != nil {
		parts = append(parts, fmt.Sprint("min=", *b.Min))
	}
	if b.Max != nil {
		parts = append(parts, fmt.Sprint("max=", *b.Max))
	}
	return strings.Join(parts, ", ")
}

// IsZero reports whether neither is set.
func (b Bounds) IsZero() bool { return b.Min == nil && b.Max == nil }

// Over fills in from other bounds what is not set.
func (b Bounds) Over(other Bounds) Bounds {
	return Bounds{Min: cmp.Or(b.Min, other.Min), Max: cmp.Or(b.Max, other.Max)}
}

// Differing names the fields of a spec in which two differ.
func (b Bounds) Differing(other Bounds) (fields []string) {
	if !ptr.Equal(b.Min, other.Min) {
		fields = append(fields, "minReplicaCount")
	}
	if !ptr.Equal(b.Max, other.Max) {
		fields = append(fields, "maxReplicaCount")
	}
	return fields
}

// Words are "at least 20", "at most 5" or "20–30".
func (b Bounds) Words() string {
	switch {
	case b.IsZero(): // they are still to be worked out
		return "its own count"
	case b.Max == nil:
		return fmt.Sprint("at least ", *b.Min)
	case b.Min == nil:
		return fmt.Sprint("at most ", *b.Max)
	}
	return fmt.Sprint(*b.Min, "–", *b.Max)
}

// Among leaves out a bound that the others do not set.
func (b Bounds) Among(others Bounds) Bounds {
	if others.Min == nil {
		b.Min = nil
	}
	if others.Max == nil {
		b.Max = nil
	}
	return b
}
