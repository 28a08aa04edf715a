package hold

import (
	"context"
	"errors"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Ahead is a Status that is being read while a caller's rights are still under review. Only a plan can get at it,
// and that is made once the review has allowed it.
type Ahead struct {
	object api.ObjectRef
	done   chan struct{}
	status *Status
	err    error
}

// ReadAhead returns at once, so that how long a refusal takes tells nothing of the object.
func (r *Reader) ReadAhead(ctx context.Context, object api.ObjectRef) *Ahead {
	ahead := &Ahead{object: object, done: make(chan struct{})}
	go func() {
		defer close(ahead.done)
		panicked := parallel.Guard(func() { ahead.status, ahead.err = r.Status(ctx, object) })
		ahead.err = errors.Join(ahead.err, panicked)
	}()
	return ahead
}

// Using returns Requests for one request, which plan from what was read ahead. That may be nil.
func (r *Requests) Using(ahead *Ahead) *Requests {
	requests, planner := *r, *r.planner
	requests.planner, planner.ahead = &planner, ahead
	return &requests
}

func (p *planner) status(ctx context.Context, object api.ObjectRef) (*Status, error) {
	if p.ahead == nil || p.ahead.object != object {
		return p.reader.Status(ctx, object)
	}
	<-p.ahead.done
	return p.ahead.status, p.ahead.err
}
