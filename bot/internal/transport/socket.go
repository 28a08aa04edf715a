package transport

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kedabot/kedabot/internal/kube"
)

// steadyAfter is how long a connection must last for the next reconnect to skip the backoff.
const steadyAfter = 10 * time.Second

// Opener gets a single-use address for Socket Mode.
type Opener interface {
	SocketURL(ctx context.Context) (string, error)
}

// permanent marks an Opener's error that a retry cannot fix.
type permanent interface {
	error
	Permanent() bool
}

// Socket keeps a Socket Mode connection open. slack-go's own client hangs up before it redials, which loses
// commands at every refresh, and does not back off when Slack hangs up on it.
type Socket struct {
	opener     Opener
	dispatcher *Dispatcher
	log        *slog.Logger
	greeted    atomic.Int32
	// hangUpLatest closes the connection that last received Slack's hello.
	hangUpLatest atomic.Pointer[context.CancelFunc]
}

// NewSocket makes no connection until Run is called.
func NewSocket(opener Opener, dispatcher *Dispatcher, log *slog.Logger) *Socket {
	return &Socket{opener: opener, dispatcher: dispatcher, log: log}
}

// Connected reports whether an open connection has received Slack's hello.
func (s *Socket) Connected() bool { return s.greeted.Load() > 0 }

func newBackoff() wait.Backoff {
	return wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.25, Steps: math.MaxInt, Cap: 30 * time.Second}
}

// Run reconnects until ctx ends. It gives up only if Slack rejects the token from the start: later on,
// reminders are still worth running for.
func (s *Socket) Run(ctx context.Context) error {
	var connections sync.WaitGroup
	defer connections.Wait()
	backoff, opened := newBackoff(), false
	for {
		began := time.Now()
		address, err := s.opener.SocketURL(ctx)
		if cause, ok := errors.AsType[permanent](err); ok && cause.Permanent() && !opened {
			return fmt.Errorf("SLACK_APP_TOKEN: %w", err)
		}
		if err == nil {
			opened = true
			// A connection that Slack is about to retire keeps serving while its successor is dialled.
			retired := make(chan error, 1)
			connections.Go(func() { s.serve(ctx, address, retired) })
			err = <-retired
			if time.Since(began) > steadyAfter && !errors.Is(err, errNoGreeting) {
				backoff = newBackoff()
			}
		}
		if ctx.Err() != nil {
			return nil
		}
		delay := backoff.Step()
		s.log.WarnContext(ctx, "reconnecting to Slack", "in", delay.Round(time.Millisecond).String(), "cause", err)
		if !kube.Sleep(ctx, delay) {
			return nil
		}
	}
}
