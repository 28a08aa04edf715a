package api

import (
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
