package hold

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/k8s"
)

// failureOf explains an error that trying again would not cure. For any other it returns nil.
func (o objects) failureOf(err error, target *api.Target) *api.Failure {
	if denial, is := errors.AsType[*k8s.Denial](err); is {
		return &api.Failure{Summary: denial.Summary, Quote: denial.Quote, Advice: denial.Advice, Commands: denial.Commands}
	}
	byHand := &api.Failure{Advice: "To do it by hand:", Commands: []string{Kubectl(o.fleet, target.Object, target.Hold)}}
	switch {
	case errors.Is(err, errUnknown):
		return &api.Failure{Unclear: true, Summary: "I got no answer to my write, and something else has changed or deleted it since."}
	case errors.Is(err, k8s.ErrGone):
		return &api.Failure{Summary: "It was deleted or re-created just now."}
	case errors.Is(err, k8s.ErrChanged):
		return &api.Failure{Summary: "Another request paused, limited or resumed it just now. Check its status before you try again."}
	case errors.Is(err, errLate):
		byHand.Summary = "I could not write to it within a minute, and I do not apply a request late."
		return byHand
	case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
		byHand.Summary, byHand.Quote = "You may do this, but my own ServiceAccount may not.", err.Error()
		return byHand
	}
	return nil
}
