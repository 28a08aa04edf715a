package keda_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/keda"
)

func TestRedactRemovesCredentials(t *testing.T) {
	for _, text := range []string{
		`dial amqp://app:hunter2@mq:5672/vhost: refused`,
		`parse "postgres://app:hun/ter@hunter2@db/x": invalid port`,
		`parse "http://app:hunter2/x@mq/a": invalid port ":hunter2" after host`,
		`parse "http://app:hunter2 b@mq/a": net/url: invalid userinfo`,
		`Get "http://app:hunter2 b@mq/a": EOF`,
		`open app:hunter2@tcp(db:3306)/shop`,
		`Get "https://api.example/v1?limit=1&k=hunter2": EOF`,
		`host=db password=hunter2 sslmode=require`,
		`host=db password='a hunter2' sslmode=require`,
		`Endpoint=sb://x/;SharedAccessKey=hunter2;EntityPath=q`,
		`Server=db;Pwd=hunter2;`,
		`body {"apiKey": "hunter2"}`,
		`body {\"client_secret\":\"hunter2\"}`,
		`bad header Authorization: Bearer hunter2hunter2`,
		`map[token:hunter2]`,
		`rejected eyJhunter2.eyJzdWIi.c2ln`,
		`unknown key hunter2abcdefghijklmnopqrstuvwxyz0123`,
	} {
		assert.NotContains(t, keda.Redact(text), "hunter2", text)
	}
}

func TestRedactLeavesTheCause(t *testing.T) {
	for _, text := range []string{
		"error requesting metrics endpoint: /payments/checkout: api returned 503",
		"error getting token: context deadline exceeded",
		"error establishing connection: dial tcp 10.0.0.7:5432: connect: connection refused",
		`Get "http://prometheus.monitoring.svc:9090/api/v1/query": no such host`,
	} {
		assert.Equal(t, text, keda.Redact(text))
	}
}
