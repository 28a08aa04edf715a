package rules

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/keda"
)

func TestWhichQueriesAreDividedTwice(t *testing.T) {
	for query, want := range map[string]string{
		`avg by (app) (rate(http_requests_total{queue="a"}[1m]))`:           "a mean",
		`(avg(busy_ratio) or vector(0)) * 100`:                              "a mean",
		`avg:system.cpu.user{service:web}`:                                  "a mean",
		`100 * sum(rate(errors[5m])) / sum(rate(requests[5m]))`:             "a ratio",
		`histogram_quantile(0.95, sum by (le) (rate(duration_bucket[5m])))`: "a latency",
		`max(worker_busy_percent)`:                                          "a share or a latency",
		`sum(rate(requests{path="/a/b"}[1m]))`:                              "",
		`sum(rate(requests[1m])) / 60`:                                      "",
		`sum(busy / capacity)`:                                              "",
		`avg(busy) * count(up)`:                                             "",
		`avg(rabbitmq_queue_messages_ready)`:                                "",
		`avg_over_time(sum(inflight)[5m:])`:                                 "",
		`max(request_duration_seconds{quantile="0.99"})`:                    "a share or a latency",
		`avg_over_time(request_duration_seconds[5m])`:                       "a share or a latency",
		`1 - (sum(idle) / sum(workers))`:                                    "a ratio",
		`max(rate(request_duration_seconds_count[1m]))`:                     "",
		`avg_over_time(inflight[5m])`:                                       "",
		`max(kafka_lag)`:                                                    "",
	} {
		code := (&trigger{Trigger: keda.Trigger{Type: "prometheus", Metadata: map[string]string{"query": query}}}).code()
		assert.Equal(t, want, sortOfValue(code), query)
	}
}

func TestWhichQueriesDoNotClose(t *testing.T) {
	for query, broken := range map[string]bool{
		`sum(rate(a{b="c"}[1m])`: true, `sum(a))`: true, `a{b="c"`: true, `a{b=~"(x|\"[y"}`: false, "sum(a) # or (b\n": false,
	} {
		code := (&trigger{Trigger: keda.Trigger{Type: "prometheus", Metadata: map[string]string{"query": query}}}).code()
		assert.Equal(t, broken, unpaired(code) != "", query)
	}
}
