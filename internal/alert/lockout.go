package alert

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/change/outbox"
)

// recheckEvery bounds how often all of the bot's rights are reviewed. Admission answers 403 too, and may do so all day.
const recheckEvery = 15 * time.Second

// Lockout notices that the bot has lost a right that it cannot run without. That is an outage, though the API server answers.
type Lockout struct {
	// ForbiddenAt is when a request last met a 401 or a 403, and MissingRights asks which rights are gone.
	ForbiddenAt   func() time.Time
	MissingRights func(context.Context) ([]string, error)
	Faults        *outbox.Faults
	Log           *slog.Logger

	current atomic.Pointer[lockout]
}

type lockout struct {
	since time.Time
	cause error
}

// Since is when the rights were found missing, or the zero time.
func (l *Lockout) Since() time.Time { return ptr.Deref(l.current.Load(), lockout{}).since }

// Err names the missing rights, or is nil.
func (l *Lockout) Err() error { return ptr.Deref(l.current.Load(), lockout{}).cause }

// Run watches until ctx ends. Without its rights no instance can hold the Lease, so the last leader posts the fault.
func (l *Lockout) Run(ctx context.Context, ledLast func() bool) {
	var checked time.Time
	// reported is the loss that this instance has posted, and so must resolve.
	var reported error
	l.Faults.Watch(ctx, "rights", time.Second, func(ctx context.Context) *outbox.Fault {
		if time.Since(checked) >= recheckEvery && (l.Err() != nil || l.ForbiddenAt().After(checked)) {
			checked = time.Now()
			l.check(ctx)
		}
		switch cause := l.Err(); {
		case cause != nil && (ledLast() || errors.Is(cause, reported)):
			reported = cause
			return &outbox.Fault{Cause: cause, Headline: "*I have lost rights that I cannot run without*, so commands may fail, and reminders, " +
				"automatic resumes and alerts may not come. Pauses stay as they are. Restore my Role and ClusterRole, and their bindings."}
		case cause == nil && (ledLast() || reported != nil):
			return &outbox.Fault{Headline: "I have my rights again."}
		}
		return nil
	})
}

func (l *Lockout) check(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*recheckEvery)
	defer cancel()
	missing, err := l.MissingRights(ctx)
	var cause error
	switch {
	case apierrors.IsUnauthorized(err):
		cause = errors.New("the API server no longer accepts the bot's credentials")
	case err != nil:
		return // an API server that does not answer is another kind of outage
	case len(missing) > 0:
		cause = errors.New("the bot may not " + strings.Join(missing, "; "))
	}
	switch was := l.Err(); {
	case cause != nil && was == nil:
		l.Log.ErrorContext(ctx, "lost rights that the bot cannot run without", "error", cause)
		l.current.Store(&lockout{since: time.Now(), cause: cause})
	case cause == nil && was != nil:
		l.Log.InfoContext(ctx, "the bot has its rights again")
		l.current.Store(nil)
	}
}
