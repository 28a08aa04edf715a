package api

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Releases up to d4c869b kept one Pause for an object, with the holds that it had replaced hidden in it.

// EarlierPause is such a hidden hold.
type EarlierPause struct {
	Hold Hold `json:"hold"`
	// Write holds KEDA's annotations as they were.
	Write map[string]string `json:"write"`
	// Terms are missing for a pause that was made outside kedabot.
	Terms *Terms `json:"terms,omitempty"`
	// Waits is true if its owner counts on its return.
	Waits bool `json:"waits,omitempty"`
}

// Hidden gives each hold that waits in a Pause a Pause of its own, which is not stored and names no Operation.
func (p *Pause) Hidden() (hidden []*Pause) {
	for i, earlier := range p.Spec.Earlier {
		if earlier.Waits || p.Spec.AutoResume != "" {
			hidden = append(hidden, &Pause{
				ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(p.Name, "-", i)},
				Spec: PauseSpec{
					Object: p.Spec.Object, Hold: earlier.Hold, Terms: ptr.Deref(earlier.Terms, Terms{}), Since: p.Spec.Since,
					Written: earlier.Write, Previous: p.Spec.Previous,
				},
			})
		}
	}
	return hidden
}
