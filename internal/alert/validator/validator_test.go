package validator

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	grpcmetadata "google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/kedabot/kedabot/internal/alert/validator/wire"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/keda"
)

const clean = `{"apiVersion": "validator.kedabot.dev/v1"`

func callOnce(t *testing.T, spec api.ValidatorSpec, tokenDir string) ([]*wire.Finding, error) {
	t.Helper()
	e := newEndpoint(&api.Validator{Spec: spec}, tokenDir)
	if e.client == nil {
		return nil, e.current.cause
	}
	defer e.client.close()
	request, err := newRequest("local", sourceProbe, []byte(sample))
	require.NoError(t, err)
	return e.client.call(t.Context(), request)
}

func TestWhatIsSent(t *testing.T) {
	object, err := outgoing([]byte(`{"kind": "ScaledObject", "status": {"a": 1},
		"metadata": {"name": "a", "uid": "1", "managedFields": [{}], "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "hunter2", "b": "c"}},
		"spec": {"pollingInterval": 5, "triggers": [{"metadata":
			{"host": "amqp://user:hu/n@ter2@mq/vhost", "saslPassword": "hunter2", "apiKey": "hunter2", "passwordFromEnv": "PASS", "keyspace": "shop"}}]}}`))
	require.NoError(t, err)
	assert.JSONEq(t, `{"kind": "ScaledObject", "metadata": {"name": "a", "annotations": {"b": "c"}},
		"spec": {"pollingInterval": 5, "triggers": [{"metadata":
			{"host": "amqp://REDACTED@mq/vhost", "saslPassword": "REDACTED", "apiKey": "REDACTED", "passwordFromEnv": "PASS", "keyspace": "shop"}}]}}`, protojson.Format(object))
}

func TestAFindingDoesNotRepeatASetting(t *testing.T) {
	request, err := newRequest("local", sourceCheck, []byte(`{"spec": {"triggers": [{"metadata": {"url": "http://api/t/hunter2"}}]}}`))
	require.NoError(t, err)
	found := findingsOf("v", &keda.Scaler{}, request, []*wire.Finding{{Message: "http://api/t/hunter2 is not allowed", Fix: "Drop hunter2."}})
	assert.Equal(t, []string{"… is not allowed", "Drop …."}, []string{found[0].Message, found[0].Fix})
}

func TestNonsense(t *testing.T) {
	finding := `{"rule": "a", "severity": "info", "message": "m"}`
	for _, reply := range []string{
		"", "<html>", "{}", "[]", "null", clean + `, "findings": 3}`, clean + `, "findings": [{}]}`,
		clean + `, "findings": [{"rule": "<!here>", "severity": "info", "message": "m"}]}`,
		clean + `, "findings": [{"rule": "a", "severity": "fatal", "message": "m"}]}`,
		clean + `, "findings": [` + strings.Repeat(finding+",", maxFindings) + finding + `]}`,
		clean + `}` + strings.Repeat(" ", maxReply),
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, reply) }))
		_, err := callOnce(t, api.ValidatorSpec{URL: server.URL}, "")
		assert.ErrorIs(t, err, errNonsense, oneLine(reply))
		server.Close()
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was followed") }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer server.Close()
	_, err := callOnce(t, api.ValidatorSpec{URL: server.URL}, "")
	assert.ErrorContains(t, err, "status 307")
}

type echo struct {
	wire.UnimplementedValidatorServer
}

func (echo) Validate(ctx context.Context, _ *wire.ValidateRequest) (*wire.ValidateResponse, error) {
	token := grpcmetadata.ValueFromIncomingContext(ctx, "authorization")[0]
	return &wire.ValidateResponse{ApiVersion: wire.Version, Findings: []*wire.Finding{{Rule: "a", Severity: "info", Message: token}}}, nil
}

func TestTLSAndTokens(t *testing.T) {
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, clean+`, "later": 1, "findings": [{"rule": "a", "severity": "info", "message": %q}]}`, r.Header.Get("Authorization")) //nolint:gosec // JSON
	}))
	web.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	web.StartTLS()
	defer web.Close()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	rpc := grpc.NewServer(grpc.Creds(credentials.NewTLS(&tls.Config{Certificates: web.TLS.Certificates, MinVersion: tls.VersionTLS12})))
	wire.RegisterValidatorServer(rpc, echo{})
	go func() { _ = rpc.Serve(listener) }()
	defer rpc.Stop()

	tokens, slack := t.TempDir(), filepath.Join(t.TempDir(), "slack")
	require.NoError(t, errors.Join(os.WriteFile(filepath.Join(tokens, "ours"), []byte("sesame\n"), 0o600),
		os.WriteFile(slack, []byte("xoxb-1"), 0o600), os.Symlink(slack, filepath.Join(tokens, "link"))))
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})
	for address, bundle := range map[string]string{web.URL: string(authority),
		"grpcs://" + listener.Addr().String(): base64.StdEncoding.EncodeToString(authority)} {
		findings, err := callOnce(t, api.ValidatorSpec{URL: address, CABundle: bundle, TokenFile: "ours"}, tokens)
		require.NoError(t, err)
		assert.Equal(t, "Bearer sesame", findings[0].GetMessage())
		_, err = callOnce(t, api.ValidatorSpec{URL: address, TokenFile: "ours"}, tokens)
		assert.ErrorContains(t, err, "certificate")
		for _, name := range []string{slack, "../002/slack", "link", "..", "missing"} {
			_, err = callOnce(t, api.ValidatorSpec{URL: address, CABundle: bundle, TokenFile: name}, tokens)
			assert.ErrorIs(t, err, errToken, name)
		}
	}
}

func TestABadSpecIsNamed(t *testing.T) {
	const address = "http://127.0.0.1:1"
	for field, spec := range map[string]api.ValidatorSpec{
		"timeout": {URL: address, Timeout: "1h"}, "caBundle": {URL: address, CABundle: "x"}, "url": {URL: "http://a:b@127.0.0.1:1"},
		"Prod": {URL: address, Namespaces: []string{"Prod"}},
	} {
		_, err := callOnce(t, spec, "")
		assert.ErrorIs(t, err, errSpec)
		assert.ErrorContains(t, err, field)
	}
}

func TestFindingsOfOneRuleAreOne(t *testing.T) {
	request, err := newRequest("local", sourceProbe, []byte(sample))
	require.NoError(t, err)
	findings := findingsOf("v", &keda.Scaler{}, request,
		[]*wire.Finding{{Rule: "a", Severity: "info", Message: "One.\x1b\n"}, {Rule: "a", Severity: "critical", Message: "Two."}})
	assert.Equal(t, []rules.Finding{{Rule: "v/a", Severity: config.Critical, Message: "One. Two."}}, findings)
}

func TestAFailingEndpointIsProbedLessAndLess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, calls := time.Now(), make(chan int, 100)
		e := newEndpoint(&api.Validator{Spec: api.ValidatorSpec{URL: "http://127.0.0.1:1"}}, "")
		e.client.send = func(context.Context, string, *wire.ValidateRequest) (*wire.ValidateResponse, error) {
			if calls <- int(time.Since(began).Seconds()); time.Since(began) < 5*time.Minute {
				return nil, errors.New("down")
			}
			return &wire.ValidateResponse{ApiVersion: wire.Version}, nil
		}
		go e.watchHealth(t.Context())
		time.Sleep(time.Minute)
		assert.Positive(t, e.backoffFor(sourceAdmission, api.ObjectRef{}))
		time.Sleep(time.Hour)
		assert.Zero(t, e.backoffFor(sourceAdmission, api.ObjectRef{}))
		var seconds []int
		for len(calls) > 0 {
			seconds = append(seconds, <-calls)
		}
		assert.Equal(t, []int{0, 1, 3, 7, 15, 31, 63, 127, 247, 367}, seconds)
	})
}

func TestOneOddObjectTurnsNothingOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newEndpoint(&api.Validator{Spec: api.ValidatorSpec{URL: "http://127.0.0.1:1"}}, "")
		e.client.send = func(_ context.Context, _ string, request *wire.ValidateRequest) (*wire.ValidateResponse, error) {
			if request.GetCluster() == "odd" {
				return nil, errors.New("status 500")
			}
			return &wire.ValidateResponse{ApiVersion: wire.Version}, nil
		}
		go e.watchHealth(t.Context())
		answers := func(cluster string) bool {
			_, answered := e.ask(t.Context(), &wire.ValidateRequest{Cluster: cluster}, &keda.Scaler{})
			synctest.Wait()
			return answered
		}
		assert.False(t, answers("odd"))
		assert.True(t, answers("plain"))
		assert.ErrorContains(t, e.objectError(), "status 500")
		time.Sleep(2 * maxBackoff)
		assert.NoError(t, e.objectError())
	})
}
