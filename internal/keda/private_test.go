package keda

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func jobWith(setting, variable string) Private {
	return PrivateOf(fmt.Appendf(nil, `{"metadata": {"namespace": "shop", "name": "checkout-worker"}, "spec": {
		"triggers": [{"type": "rabbitmq", "metadata": {"host": %q, "queueName": "checkout-worker", "value": "5000", "useRegex": "true"}}],
		"jobTargetRef": {"template": {"spec": {"initContainers": [{"name": "setup", "env": [{"name": "PASS", "value": %q}]}]}}}}}`,
		setting, variable))
}

func TestARefusalStaysReadable(t *testing.T) {
	private := jobWith("amqp://app:swordfish@mq.namespace.svc/?key=sesame", "info")
	for said, shown := range map[string]string{
		`host "amqp://app:swordfish@mq.namespace.svc/?key=sesame" must use TLS`: `host "…" must use TLS`,
		"host amqp://app:sword... is too long":                                  "host …... is too long",
		"the password swordfish and the key sesame are weak":                    "the password … and the key … are weak",
		"PASS=info is not allowed: ask for information":                         "PASS=… is not allowed: ask for information",
		"checkout-worker in the namespace shop has 5000, and it is true":        "checkout-worker in the namespace shop has 5000, and it is true",
	} {
		assert.Equal(t, shown, private.Hide(said))
	}
}

func TestNoValuePassesInARefusal(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		secret := fmt.Sprintf("zq%x", random.Uint64()|1<<63)[:4+random.IntN(14)] + "7"
		for _, shape := range []string{"%s", "amqp://app:%s#1@mq", "https://api.example/t/%s/depth", "Server=db;Pwd=%s;", "a\"<\n%s", "é %s"} {
			value := fmt.Sprintf(shape, secret)
			said := fmt.Sprintf("denied: %s, %[1]q, %+[1]q, %s and (%s)", value, url.QueryEscape(value), secret)
			for _, private := range []Private{jobWith(value, ""), jobWith("", value)} {
				require.NotContains(t, private.Hide(said), "zq", said)
				require.Contains(t, private.Hide(said), "denied: ")
			}
		}
	}
}

func TestNothingPassesOfAnObjectThatCannotBeRead(t *testing.T) {
	assert.Equal(t, unchecked, PrivateOf(nil).Hide("hunter2"))
}

func TestAHiddenErrorKeepsItsKind(t *testing.T) {
	cause := errors.New("hunter2 is not allowed")
	err := jobWith("hunter2", "").HideIn(cause)
	require.ErrorIs(t, err, cause)
	assert.EqualError(t, err, "… is not allowed")
}
