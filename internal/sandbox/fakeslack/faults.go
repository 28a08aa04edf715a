package fakeslack

import (
	"context"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"golang.org/x/time/rate"
)

// What can be given a Fault besides the Web API's methods.
const (
	// Delivery is a command or click on its way to the app.
	Delivery = "delivery"
	// Response is a post to a response URL.
	Response = "response_url"
	// Greeting is the start of a Socket Mode connection. Drop turns it away.
	Greeting = "hello"
)

// Fault is what goes wrong with one call or delivery.
type Fault struct {
	// Delay comes before anything else.
	Delay time.Duration
	// Throttle answers 429 with this Retry-After. Calling again sooner is a violation.
	Throttle time.Duration
	// Status answers with this HTTP status.
	Status int
	// Code answers "ok": false with this error.
	Code string
	// Drop loses a delivery, and Duplicate makes it twice.
	Drop, Duplicate bool
}

type faults struct {
	next   map[string][]Fault
	closed map[string]closure
}

// closure is the time that a 429 covers.
type closure struct{ from, until time.Time }

// Inject applies a fault to the next few calls of a method, or of Delivery, Response or Greeting.
func (s *Server) Inject(what string, times int, fault Fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.faults.next[what] = append(s.faults.next[what], slices.Repeat([]Fault{fault}, times)...)
}

// Heal forgets the faults that have not happened yet.
func (s *Server) Heal() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	clear(s.faults.next)
}

// takeFault counts a call, and waits out its delay.
func (s *Server) takeFault(ctx context.Context, what string) Fault {
	var fault Fault
	s.mutex.Lock()
	s.calls[what]++
	if queued := s.faults.next[what]; len(queued) > 0 {
		fault, s.faults.next[what] = queued[0], queued[1:]
	}
	s.mutex.Unlock()
	select {
	case <-time.After(fault.Delay):
	case <-ctx.Done():
		fault.Status = http.StatusGatewayTimeout // the caller has gone, and the call never happened
	}
	return fault
}

// obstruct answers the request itself if a fault or a rate limit stands in its way. It needs the mutex.
func (s *Server) obstruct(w http.ResponseWriter, bucket string, limit *rate.Limiter, fault Fault) bool {
	// Calls that were on their way when the 429 was sent could not have known.
	const inFlight = 500 * time.Millisecond
	wait := fault.Throttle
	if closed := s.faults.closed[bucket]; time.Now().Before(closed.until) {
		wait = time.Until(closed.until)
		if time.Since(closed.from) > inFlight {
			s.violate(bucket + " was called again before its Retry-After had passed")
		}
	} else {
		if limit != nil && wait == 0 && !limit.Allow() {
			wait = time.Duration(math.Ceil(1/float64(limit.Limit()))) * time.Second
		}
		s.faults.closed[bucket] = closure{from: time.Now(), until: time.Now().Add(wait)}
	}
	switch {
	case wait > 0:
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
		writeJSON(w, http.StatusTooManyRequests, answer{Error: "ratelimited"})
	case fault.Status != 0:
		http.Error(w, http.StatusText(fault.Status), fault.Status)
	case fault.Code != "":
		writeJSON(w, http.StatusOK, explained(fault.Code, "an injected fault"))
	default:
		return false
	}
	return true
}
