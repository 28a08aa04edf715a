package terminal_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNoFindingRepeatsASecret(t *testing.T) {
	const (
		secret   = "7351"
		workload = "\n---\n" + bare
		rabbit   = head + "spec: {scaleTargetRef: {name: w}, triggers: [{type: rabbitmq, metadata: {queueName: q, value: '5', %s}}]}"
		mq       = "host: 'amqp://mq.ops', "
	)
	for manifest, found := range map[string]string{
		fmt.Sprintf(rabbit, mq+"password: 7351"):                                                                                       "password is not a string",
		fmt.Sprintf(rabbit, mq+"mode: 'amqp://app:7351@mq'"):                                                                           `has the mode "…"`,
		fmt.Sprintf(rabbit, "hostFromEnv: pw7351") + workload:                                                                          "takes hostFromEnv from a variable",
		fmt.Sprintf(rabbit, "host: 'amqp://app:1/x@pw7351', mode: Length"):                                                             `has the mode "Length"`,
		fmt.Sprintf(rabbit, mq+"password: *pw7351"):                                                                                    "unknown anchor",
		head + "spec: {triggers: [{type: rabbitmq, metadata: 'password=7351'}]}":                                                       "metadata is a single value",
		fmt.Sprintf(rabbit, mq+"mode: Length") + "\nstatus: {conditions: [{type: Ready, status: 'False', message: 'password: 7351'}]}": "has the mode",
		"{apiVersion: keda.sh/v1alpha1, kind: ScaledJob, metadata: {name: j}, spec: {jobTargetRef: {template: {spec: " +
			"{containers: [{name: a, env: [{name: PIN, value: 7351}]}]}}}}}": "",
		head + "spec: {triggers: [{type: cron, metadata: {start: 'pw7351 * * * *', end: 0 9 * * *, timezone: pw7351/x, desiredReplicas: pw7351}}]}": "not a schedule",
	} {
		result := run(t, tree{"a.yaml": manifest}, false)
		all := fmt.Sprint(result.Findings) + result.Complaints()
		assert.NotEmpty(t, result.Status(), manifest)
		assert.Contains(t, all, found, manifest)
		assert.NotContains(t, all, secret, manifest)
	}
}
