//go:build e2e

package test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

func TestDoctor(t *testing.T) {
	w := newWorldApart(t, sandbox.Options{Autoscaling: true})
	w.deploy(checkout(), capped("ranker"))
	w.alerting("  rules: {metrics-missing: {enabled: false}}\nchannels: {" + w.ops + ": {}, " + w.viewers + ": {}}")
	output, status := w.doctor()
	assert.Equal(t, 0, status, output)
	for _, phrase := range []string{
		"adapter answers", "every scope", "opens Socket Mode", "Slack accepts 29 of 29 kinds of view", "can change any field", "every right",
		"may get, freeze, pause, resume, limit, silence, schedule in " + w.ns, "may get in " + w.ns,
		"WARN  #" + strings.ToLower(w.ops) + " (" + w.ops + ") is public and has write rights", "Route 1, to " + w.ops + ", would get 1",
	} {
		assert.Contains(t, output, phrase)
	}
	assert.Equal(t, 1, strings.Count(output, "is public"))

	w.editChannel(w.viewers, func(channel *fakeslack.Channel) { channel.HasBot = false })
	w.slack.Edit(func(workspace *fakeslack.Workspace) {
		workspace.Scopes = slices.DeleteFunc(workspace.Scopes, func(scope string) bool { return scope == "users:read" })
	})
	w.stripBot(func(rule *rbacv1.PolicyRule) {
		if rule.Resources[0] == "pods" {
			rule.Verbs = []string{"watch"}
		}
	})
	w.options.Env = []string{"SLACK_APP_TOKEN=xapp-revoked"}
	w.box.KillKEDA("adapter")
	output, status = w.doctor()
	assert.Equal(t, 1, status)
	for _, phrase := range []string{"connections:write", "The scope users:read is missing",
		"/invite @keda", "may not list pods", "adapter does not answer"} {
		assert.Contains(t, output, phrase)
	}
	assert.Equal(t, strings.Count(output, "FAIL ")+strings.Count(output, "WARN "), strings.Count(output, "Fix: "))
	assert.Empty(t, w.slack.Messages())
	assert.Empty(t, w.operations())
	assert.Empty(t, w.leader())
}
