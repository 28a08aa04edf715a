package fakeslack

import (
	"net/http"
	"net/http/httptest"
)

// InMemory returns a Server that opens no socket, so that it can run on virtual time. It delivers signed requests to app.
// The app reaches it through Transport.
func InMemory(workspace Workspace, app http.Handler) *Server {
	s := newServer("http://slack.invalid", workspace)
	s.requestURL, s.app = "http://app.invalid", &http.Client{Transport: handlerTransport{app}}
	return s
}

// Transport serves the app's calls without a socket.
func (s *Server) Transport() http.RoundTripper { return handlerTransport{s.mux} }

type handlerTransport struct{ http.Handler }

func (h handlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, request.Clone(request.Context()))
	return recorder.Result(), nil
}
