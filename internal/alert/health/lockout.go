package health

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/kube"
)

const (
	// recheckEvery bounds how often all of the bot's rights are reviewed. Admission answers 403 too, and may do so all day.
	recheckEvery = 15 * time.Second
	lockoutKey   = "rights"
)

// Lockout notices that the bot has lost a right that it cannot run without. That is an outage, though the API server answers.
type Lockout struct {
	// ForbiddenAt is when a request last met a 401 or a 403, and MissingRights asks which rights are gone.
	ForbiddenAt   func() time.Time
	MissingRights func(context.Context) ([]string, error)
	Reporter      *Reporter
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

// Run watches until ctx ends. Without its rights no instance can hold the Lease, so ledLast picks the one that speaks.
func (l *Lockout) Run(ctx context.Context, ledLast func() bool) {
	// open is true while this instance may have a message to close. At first, that is one from before it started.
	checked, open := time.Now().Add(-recheckEvery), true
	var told error
	for kube.Sleep(ctx, time.Second) {
		if time.Since(checked) < recheckEvery {
			continue
		}
		speaks := ledLast() || told != nil
		if l.Err() == nil && !l.ForbiddenAt().After(checked) && (!open || !speaks) {
			continue
		}
		checked = time.Now()
		step, cancel := context.WithTimeout(ctx, 2*recheckEvery)
		l.check(step)
		var err error
		switch cause := l.Err(); {
		case !speaks:
		case cause != nil:
			told, open = cause, true
			err = l.report(step, told)
		case open:
			err = l.resolve(step, told)
			if err == nil {
				told, open = nil, false
			}
		}
		cancel()
		if err != nil {
			l.Log.WarnContext(ctx, "will retry", "key", lockoutKey, "error", err)
		}
	}
}

func (l *Lockout) check(ctx context.Context) {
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

func (l *Lockout) report(ctx context.Context, cause error) error {
	return l.Reporter.Report(ctx, lockoutKey, "*I have lost rights that I cannot run without*, so commands may fail, and reminders, "+
		"automatic resumes and alerts may not come. Pauses stay as they are. Restore my Role and ClusterRole, and their bindings.", cause)
}

// resolve first stores the record of the message, which could not be written while the rights were gone.
func (l *Lockout) resolve(ctx context.Context, told error) error {
	if told != nil {
		if err := l.report(ctx, told); err != nil {
			return err
		}
	}
	return l.Reporter.Resolve(ctx, lockoutKey, "I have my rights again.")
}
