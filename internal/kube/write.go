package kube

import (
	"errors"
	"fmt"
	"net/http"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

// ErrUnclear marks a write that returned an error, but that the API server may have stored, or may yet store.
var ErrUnclear = errors.New("the cluster gave no clear answer")

// InFlightFor is how long a write that has been sent can still be stored: the API server's default limit on a request.
const InFlightFor = time.Minute

// WriteError marks the error of a write with ErrUnclear, unless it proves that nothing was stored. It leaves nil alone.
func WriteError(err error) error {
	var status apierrors.APIStatus
	refused := errors.Is(err, syscall.ECONNREFUSED) || errors.As(err, &status) && status.Status().Code < http.StatusInternalServerError
	if err == nil || refused || errors.Is(err, ErrUnclear) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnclear, err)
}

// sendOnce stops client-go from repeating a write after a server's error. If the first had been stored,
// the caller would see only the conflict that the second meets, and take it for somebody else's change.
type sendOnce struct{ next http.RoundTripper }

func (s sendOnce) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.next.RoundTrip(request)
	if err == nil && request.Method != http.MethodGet && response.StatusCode >= http.StatusInternalServerError {
		response.Header.Del("Retry-After")
	}
	return response, err
}

// Contended is the backoff for a conflict over a record that has several writers.
func Contended() wait.Backoff {
	return wait.Backoff{Steps: 10, Duration: 5 * time.Millisecond, Factor: 1.6, Jitter: 1}
}
