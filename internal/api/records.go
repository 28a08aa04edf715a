package api

import (
	"context"
	"maps"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// The store of each kind.
type (
	// Operations stores each Operation.
	// +kubebuilder:object:generate=false
	Operations = Store[Operation, *Operation]
	// Pauses stores each Pause.
	// +kubebuilder:object:generate=false
	Pauses = Store[Pause, *Pause]
	// Alerts stores each Alert.
	// +kubebuilder:object:generate=false
	Alerts = Store[Alert, *Alert]
	// Silences stores each Silence.
	// +kubebuilder:object:generate=false
	Silences = Store[Silence, *Silence]
	// Schedules stores each Schedule.
	// +kubebuilder:object:generate=false
	Schedules = Store[Schedule, *Schedule]
	// Validators stores each Validator.
	// +kubebuilder:object:generate=false
	Validators = Store[Validator, *Validator]
)

// Records is all that the bot keeps in its namespace.
// +kubebuilder:object:generate=false
type Records struct {
	// Operations' cache files one that may still write under LabelApplying.
	Operations *Operations
	// Pauses' cache files each under the name of its Operation, and under the PauseName of its object.
	Pauses     *Pauses
	Alerts     *Alerts
	Silences   *Silences
	Schedules  *Schedules
	Validators *Validators
}

// NewRecords makes no request. The caches fill once Run is called.
func NewRecords(config *rest.Config, namespace string) (*Records, error) {
	client, err := NewClient(config, namespace)
	if err != nil {
		return nil, err
	}
	return &Records{
		Operations: newStore(client.Operations, func(op *Operation) []string { return slices.Collect(maps.Keys(op.Labels)) }),
		Pauses:     newStore(client.Pauses, func(pause *Pause) []string { return []string{pause.Spec.Operation, PauseName(pause.Spec.Object)} }),
		Alerts:     newStore[Alert](client.Alerts, nil),
		Silences:   newStore[Silence](client.Silences, nil),
		Schedules:  newStore[Schedule](client.Schedules, nil),
		Validators: newStore[Validator](client.Validators, nil),
	}, nil
}

// +kubebuilder:object:generate=false
type cache interface {
	Run(context.Context)
	Settled() bool
	Damaged() map[string]string
}

// caches is in the order of Resources.
func (r *Records) caches() []cache {
	return []cache{r.Operations.Cache, r.Pauses.Cache, r.Alerts.Cache, r.Silences.Cache, r.Schedules.Cache, r.Validators.Cache}
}

// Run keeps the caches current until ctx ends.
func (r *Records) Run(ctx context.Context) {
	var loops []parallel.Loop
	for _, one := range r.caches() {
		loops = append(loops, one.Run)
	}
	parallel.Run(ctx, loops...)
}

// Synced reports whether the caches have been filled.
func (r *Records) Synced() bool {
	return !slices.ContainsFunc(r.caches(), func(one cache) bool { return !one.Settled() })
}

// Damaged names each record that cannot be read, and says why.
func (r *Records) Damaged() (lines []string) {
	for i, one := range r.caches() {
		for name, why := range one.Damaged() {
			lines = append(lines, Resources()[i]+"/"+name+": "+why)
		}
	}
	slices.Sort(lines)
	return lines
}
