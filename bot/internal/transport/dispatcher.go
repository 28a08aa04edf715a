package transport

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/kedabot/kedabot/internal/kube/parallel"
)

const (
	maxInFlight = 512
	maxPerUser  = 128
	// answerWithin leaves the network some of the three seconds that Slack waits.
	answerWithin = 2 * time.Second
	// workWithin leaves room for a reply that has to wait out one of Slack's rate limits.
	workWithin = 2 * time.Minute
	// turnLasts is the longest that a request delays the same user's next one. A flood then takes one core at most,
	// and a slow request delays its user only a little.
	turnLasts = 250 * time.Millisecond
	// rememberFor is how long duplicates are detected. It exceeds the ten minutes for which a signature is valid.
	rememberFor = 11 * time.Minute
)

// Handler serves requests.
type Handler interface {
	Handle(ctx context.Context, request Request)
	// CheckForm returns what is wrong with each field of a form, and Suggest the options for a Query. Slack is waiting for both.
	CheckForm(ctx context.Context, request Request) map[string]string
	Suggest(ctx context.Context, request Request) []*slack.OptionBlockObject
}

// Dispatcher runs each request once, off the path that acknowledges it.
type Dispatcher struct {
	handler Handler
	log     *slog.Logger

	mutex    sync.Mutex
	seen     *cache.Expiring
	inFlight int
	byUser   map[string]*userQueue
	running  sync.WaitGroup
}

// userQueue is one user's unfinished requests.
type userQueue struct {
	length int
	// last is closed when the newest request's turn is over.
	last chan struct{}
}

// NewDispatcher returns a Dispatcher that passes requests to handler.
func NewDispatcher(handler Handler, log *slog.Logger) *Dispatcher {
	return &Dispatcher{handler: handler, log: log, seen: cache.NewExpiring(), byUser: map[string]*userQueue{}}
}

// ack is what an acknowledgement can show to whoever sent a command, or beside the fields of a form.
type ack struct {
	Text    string                     `json:"text,omitempty"`
	Action  string                     `json:"response_action,omitempty"`
	Errors  map[string]string          `json:"errors,omitempty"`
	Options []*slack.OptionBlockObject `json:"options,omitzero"`
}

// accept takes the result of decoding a request, and blocks only for a form. It returns nil for an empty acknowledgement.
func (d *Dispatcher) accept(ctx context.Context, request Request, err error) *ack {
	if err != nil {
		if !errors.Is(err, errIgnored) {
			d.log.WarnContext(ctx, "dropped a request from Slack", "error", err)
		}
		return nil
	}
	if request.Form != nil {
		if answer := d.answer(ctx, request); answer != nil {
			return answer
		}
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if _, repeated := d.seen.Get(request.ID); repeated {
		return nil
	}
	own := cmp.Or(d.byUser[request.User], &userQueue{})
	if d.inFlight >= maxInFlight || own.length >= maxPerUser {
		d.log.WarnContext(ctx, "refused", "why", "too many requests at once", "user", request.User, "channel", request.Channel)
		return &ack{Text: "That is too many requests at once, so I dropped this one. The earlier ones still run. Try again shortly."}
	}
	d.seen.Set(request.ID, struct{}{}, rememberFor)
	d.inFlight++
	ahead, turn := own.last, make(chan struct{})
	own.length, own.last, d.byUser[request.User] = own.length+1, turn, own
	// What was acknowledged is finished, even if the connection or the bot is shutting down.
	d.running.Go(func() {
		if ahead != nil {
			<-ahead
		}
		endTurn := sync.OnceFunc(func() { close(turn) })
		defer endTurn()
		defer time.AfterFunc(turnLasts, endTurn).Stop()
		d.run(context.WithoutCancel(ctx), request)
	})
	return nil
}

// answer returns the errors or suggestions to show in an open form, or nil if the form is accepted.
func (d *Dispatcher) answer(ctx context.Context, request Request) *ack {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	if request.Form.Query != nil {
		options := []*slack.OptionBlockObject{}
		d.guard(ctx, func() { options = append(options, d.handler.Suggest(ctx, request)...) })
		return &ack{Options: options}
	}
	var wrong map[string]string
	d.guard(ctx, func() { wrong = d.handler.CheckForm(ctx, request) })
	if len(wrong) > 0 {
		return &ack{Action: "errors", Errors: wrong}
	}
	return nil
}

func (d *Dispatcher) run(ctx context.Context, request Request) {
	ctx, cancel := context.WithTimeout(ctx, workWithin)
	defer cancel()
	defer func() {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		d.inFlight--
		d.byUser[request.User].length--
		if d.byUser[request.User].length == 0 {
			delete(d.byUser, request.User)
		}
	}()
	d.guard(ctx, func() { d.handler.Handle(ctx, request) })
}

func (d *Dispatcher) guard(ctx context.Context, serve func()) {
	if err := parallel.Guard(serve); err != nil {
		d.log.ErrorContext(ctx, "a request failed", "error", err)
	}
}

// Wait returns when every accepted request is done. Call it after the transports have stopped.
func (d *Dispatcher) Wait() { d.running.Wait() }

// InFlight counts the requests that were acknowledged and are not done yet.
func (d *Dispatcher) InFlight() int {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.inFlight
}
