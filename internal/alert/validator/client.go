package validator

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	grpcmetadata "google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/kedabot/kedabot/internal/alert/validator/wire"
	"github.com/kedabot/kedabot/internal/api"
)

const (
	maxReply       = 64 << 10
	defaultTimeout = 2 * time.Second
	longestTimeout = 10 * time.Second
)

// client calls one validator.
type client struct {
	timeout             time.Duration
	tokenDir, tokenFile string
	send                func(ctx context.Context, token string, request *wire.ValidateRequest) (*wire.ValidateResponse, error)
	close               func()
}

func newClient(spec api.ValidatorSpec, tokenDir string) (*client, error) {
	c := &client{tokenDir: tokenDir, tokenFile: spec.TokenFile}
	var err error
	c.timeout, err = time.ParseDuration(cmp.Or(spec.Timeout, defaultTimeout.String()))
	if err != nil || c.timeout <= 0 || c.timeout > longestTimeout {
		return nil, fmt.Errorf("timeout must be like 500ms, and at most %s", longestTimeout)
	}
	address, err := url.Parse(spec.URL)
	if err != nil || address.Hostname() == "" || address.User != nil {
		return nil, errors.New("url must have a host and no password, like https://policy.platform.svc/validate")
	}
	secure, err := tlsConfig(spec.CABundle)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(address.Scheme, "grpc") {
		return c, c.overGRPC(address, secure)
	}
	c.overHTTP(address, secure)
	return c, nil
}

func tlsConfig(bundle string) (*tls.Config, error) {
	secure := &tls.Config{MinVersion: tls.VersionTLS12}
	if bundle == "" {
		return secure, nil
	}
	secure.RootCAs = x509.NewCertPool()
	decoded, _ := base64.StdEncoding.DecodeString(bundle) // it may be plain PEM
	if !secure.RootCAs.AppendCertsFromPEM([]byte(bundle)) && !secure.RootCAs.AppendCertsFromPEM(decoded) {
		return nil, errors.New("caBundle holds no PEM certificate")
	}
	return secure, nil
}

func (c *client) overHTTP(address *url.URL, secure *tls.Config) {
	// A redirect would carry the object to a host that nobody has named.
	web := &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: maxReply,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	c.close = web.CloseIdleConnections
	c.send = func(ctx context.Context, token string, request *wire.ValidateRequest) (*wire.ValidateResponse, error) {
		body, err := protojson.Marshal(request)
		if err != nil {
			return nil, err
		}
		post, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		if post.Header.Set("Content-Type", "application/json"); token != "" {
			post.Header.Set("Authorization", "Bearer "+token)
		}
		answer, err := web.Do(post)
		if failed, ok := errors.AsType[*url.Error](err); ok {
			return nil, failed.Err // the URL's query may hold a secret
		}
		defer answer.Body.Close() //nolint:errcheck // only read from
		return decodeReply(answer)
	}
}

func decodeReply(answer *http.Response) (*wire.ValidateResponse, error) {
	if answer.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered with the status %d, not 200", answer.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxReply+1))
	response := &wire.ValidateResponse{}
	switch {
	case err != nil:
		return nil, err
	case len(body) > maxReply:
		return nil, fmt.Errorf("%w: it is larger than %d KiB", errNonsense, maxReply>>10)
	case protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(body, response) != nil:
		return nil, fmt.Errorf("%w: it is not JSON of the right shape", errNonsense)
	}
	return response, nil
}

func (c *client) overGRPC(address *url.URL, secure *tls.Config) error {
	security, port := credentials.NewTLS(secure), "443"
	if address.Scheme == "grpc" {
		security, port = insecure.NewCredentials(), "80"
	}
	conn, err := grpc.NewClient("passthrough:///"+net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), port)),
		grpc.WithTransportCredentials(security), grpc.WithMaxHeaderListSize(maxReply),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxReply)))
	if err != nil {
		return fmt.Errorf("url: %w", err)
	}
	c.close = func() { _ = conn.Close() } // nothing waits for it
	c.send = func(ctx context.Context, token string, request *wire.ValidateRequest) (*wire.ValidateResponse, error) {
		if token != "" {
			ctx = grpcmetadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
		}
		// We do our own backoff, so the library's must not delay a probe further.
		if request.GetSource() == sourceProbe {
			conn.ResetConnectBackoff()
		}
		return wire.NewValidatorClient(conn).Validate(ctx, request)
	}
	return nil
}

// token is read for each call, so that it can be rotated. Neither a path nor a symbolic link can escape the folder.
func (c *client) token() (string, error) {
	switch {
	case c.tokenFile == "":
		return "", nil
	case c.tokenDir == "":
		return "", fmt.Errorf("%w: KEDABOT_VALIDATOR_TOKEN_DIR is not set", errToken)
	case strings.ContainsAny(c.tokenFile, `/\`):
		return "", fmt.Errorf("%w: tokenFile must be a file's name, not a path", errToken)
	}
	file, err := os.OpenInRoot(c.tokenDir, c.tokenFile)
	if err != nil {
		return "", fmt.Errorf("%w: %w", errToken, err)
	}
	token, err := io.ReadAll(io.LimitReader(file, maxReply))
	if err := errors.Join(err, file.Close()); err != nil {
		return "", fmt.Errorf("%w: %w", errToken, err)
	}
	return strings.TrimSpace(string(token)), nil
}

func (c *client) call(ctx context.Context, request *wire.ValidateRequest) ([]*wire.Finding, error) {
	token, err := c.token()
	if err != nil {
		return nil, err
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	response, err := c.send(ctx, token, request)
	switch {
	case err != nil && time.Since(began) >= c.timeout:
		return nil, fmt.Errorf("%w within %s", errSlow, c.timeout)
	case err != nil:
		return nil, err
	}
	return response.GetFindings(), checkReply(response)
}
