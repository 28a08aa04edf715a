// Command validator is an example of an outside check. It wants an owner label, and serves HTTP and gRPC on one port.
//
//	go run ./examples/validator -listen 127.0.0.1:9000
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/kedabot/kedabot/internal/alert/validator/wire"
)

type ownerPolicy struct {
	wire.UnimplementedValidatorServer
}

// Validate is the whole of the policy.
func (ownerPolicy) Validate(_ context.Context, request *wire.ValidateRequest) (*wire.ValidateResponse, error) {
	response := &wire.ValidateResponse{ApiVersion: wire.Version}
	metadata := request.GetObject().GetFields()["metadata"].GetStructValue()
	if metadata.GetFields()["labels"].GetStructValue().GetFields()["owner"].GetStringValue() == "" {
		response.Findings = append(response.Findings, &wire.Finding{
			Rule: "owner-missing", Severity: "warning",
			Message: "It has no owner label, so nobody can be asked about it.", Fix: "Label it with owner: YOUR-TEAM.",
		})
	}
	return response, nil
}

func (p ownerPolicy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request := &wire.ValidateRequest{}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 4<<20))
	if err := errors.Join(err, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(body, request)); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	response, _ := p.Validate(r.Context(), request) // this policy cannot fail
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, protojson.Format(response)) // the caller has hung up
}

func main() {
	address := flag.String("listen", "127.0.0.1:9000", "the address to serve on")
	flag.Parse()

	rpc := grpc.NewServer()
	wire.RegisterValidatorServer(rpc, ownerPolicy{})
	server := &http.Server{Addr: *address, ReadHeaderTimeout: 5 * time.Second, Protocols: &http.Protocols{}}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc") {
			rpc.ServeHTTP(w, r)
		} else {
			ownerPolicy{}.ServeHTTP(w, r)
		}
	})
	slog.Error("stopped", "error", server.ListenAndServe())
	os.Exit(1)
}
