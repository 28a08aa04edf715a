package test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox"
)

// assertKept checks that a secret is in no version of a message, no record, no export and no log line.
func (w *world) assertKept(secret string) {
	w.Helper()
	for _, m := range w.slack.Messages() {
		for _, version := range append(m.Earlier, m.Content) {
			assert.NotContains(w, version.Shown(), secret)
		}
	}
	alerts, err := json.Marshal(w.alerts())
	require.NoError(w, err)
	operations, err := json.Marshal(w.operations())
	require.NoError(w, err)
	for _, text := range []string{string(alerts), string(operations), w.shell(0, "history -o csv"), w.bot.Log()} {
		assert.NotContains(w, text, secret)
	}
}

func TestARefusalRepeatsNoSetting(t *testing.T) {
	w := newWorld(t)
	const trigger = `{type: cron, metadata: {timezone: UTC, start: 0 8 * * *, end: 0 9 * * *, desiredReplicas: "2", url: "http://api/t/hunter2"}}`
	w.deploy(sandbox.App{Name: "checkout", Replicas: 2, Min: 1, Max: 9, Load: sandbox.Idle, Triggers: []string{trigger}})
	w.applyClusterWide(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: policy-%[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [keda.sh], apiVersions: ["*"], operations: [UPDATE], resources: [scaledobjects]}]
  validations: [{expression: "false", messageExpression: "'the source ' + object.spec.triggers[0].metadata.url + ' must use TLS'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: binding-%[1]s}
spec: {policyName: policy-%[1]s, validationActions: [Deny]}`, w.ns))
	w.eventually("the policy to bite", func() bool { return w.writable("checkout")() != nil })
	w.start()

	const refusal = "the source … must use TLS"
	w.ask("freeze checkout", refusal)
	w.ask("check checkout", refusal)
	assert.Contains(t, w.shell(1, "freeze checkout"), refusal)
	w.assertKept("hunter2")
}
