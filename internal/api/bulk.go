package api

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MaxTargets keeps an Operation well within what the API server stores.
const MaxTargets = 500

// Skip is an object that a bulk request covers and leaves alone.
type Skip struct {
	Object ObjectRef  `json:"object"`
	Why    SkipReason `json:"why"`
	// Detail is a few words more.
	Detail string `json:"detail,omitempty"`
}

// SkipReason sorts the skipped objects.
type SkipReason string

// The reasons.
const (
	SkipRefused SkipReason = "refused"
	SkipPaused  SkipReason = "already paused"
	SkipLimited SkipReason = "already limited"
	SkipPlain   SkipReason = "left out"
	SkipOther   SkipReason = "skipped"
)

// Peak is the most replicas that a workload had in the hour before.
type Peak struct {
	Replicas int32 `json:"replicas"`
	// Watched is set if the bot had been watching for less than that hour.
	Watched *metav1.Duration `json:"watched,omitempty"`
}

// FrozenBelowPeak reports whether a freeze would lock in a count that has just dropped.
func (t *Target) FrozenBelowPeak() bool {
	return t.Hold != nil && t.Hold.Mode == ModeCurrent && t.Peak != nil && t.Replicas != nil && t.Peak.Replicas > *t.Replicas
}

// Members are the objects that match one of the patterns, and the selector.
type Members struct {
	// A pattern's Name may be a glob, and its Kind is as people type it. Both may be those of the workload.
	Patterns []Scope `json:"patterns"`
	Selector string  `json:"selector,omitempty"`
}

// Words are "`staging/*`", or "`shop/cart`, `shop/web-*` with `tier=gold`".
func (m *Members) Words() string {
	const most = 5
	var names []string
	for _, pattern := range m.Patterns[:min(len(m.Patterns), most)] {
		name := pattern.Name
		if pattern.Kind != "" && strings.Contains(name, "*") {
			name = pattern.Kind + "/" + name
		}
		names = append(names, "`"+cmp.Or(pattern.Namespace, "*")+"/"+name+"`")
	}
	words := strings.Join(names, ", ")
	if len(m.Patterns) > most {
		words += fmt.Sprintf(" and %d more", len(m.Patterns)-most)
	}
	if m.Selector != "" {
		words += " with `" + m.Selector + "`"
	}
	return words
}

// Same compares two, which may be nil.
func (m *Members) Same(other *Members) bool { return equality.Semantic.DeepEqual(m, other) }
