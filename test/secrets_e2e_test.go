//go:build e2e

package test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/sandbox"
)

func TestOnlyTheTerminalShowsAnErrorWhole(t *testing.T) {
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "password: hunter2, api-key=hunter2, Authorization: Token hunter2", http.StatusUnauthorized)
	}))
	defer source.Close()
	host := source.Listener.Addr().String()
	const metricsAPI = `{type: metrics-api, metadata: {url: "http://%s", valueLocation: value, targetValue: "10"}}`
	cases := []struct{ name, trigger, cause string }{
		{"path", fmt.Sprintf(metricsAPI, host+"/t/hunter2/depth"), "login refused (HTTP 401)"},
		{"broken", fmt.Sprintf(metricsAPI, "app:hunter2#1@"+host), "its address is not a valid URL"},
		{"body", `{type: rabbitmq, metadata: {host: "` + source.URL + `", queueName: q, mode: QueueLength, value: "10"}}`, "login refused (HTTP 401)"},
	}
	w := autoscaling(t)
	w.options.Config += "    secret-exposed: {enabled: false}\n"
	for _, c := range cases {
		w.deploy(sandbox.App{Name: c.name, Replicas: 2, Min: 1, Max: 9, Load: sandbox.Broken, Triggers: []string{c.trigger}})
	}
	w.start()

	for _, c := range cases {
		describe := "kubectl -n " + w.ns + " describe scaledobject " + c.name
		w.posted("/"+c.name+"`", c.cause, describe)
		w.answers("why "+c.name, c.cause, describe)
		w.ask("check "+c.name, c.cause)
		assert.Regexp(t, "The whole error: .*hunter2", w.shell(0, "why "+c.name))
	}
	w.assertKept("hunter2")
}
