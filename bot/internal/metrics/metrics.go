// Package metrics exports the bot's Prometheus metrics. One table defines them, and generates the list in docs/operations.md.
package metrics

import (
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Sample is one value of a gauge, with its labels' values.
type Sample struct {
	Value  int
	Labels []string
}

// Metric is one row of the table.
type Metric struct {
	Name, Help string
	Labels     []string
}

// The metrics' names.
const (
	commands      = "kedabot_commands_total"
	latency       = "kedabot_command_duration_seconds"
	slackErrors   = "kedabot_slack_errors_total"
	SlackUp       = "kedabot_slack_up"
	ClusterUp     = "kedabot_cluster_up"
	Leader        = "kedabot_leader"
	Pauses        = "kedabot_pauses"
	OverduePauses = "kedabot_pauses_overdue"
	Findings      = "kedabot_findings"
	QueueDepth    = "kedabot_queue_depth"
	ConfigValid   = "kedabot_config_valid"
)

func table() []Metric {
	return []Metric{
		{commands, "Requests from Slack, by outcome: ok, refused, blocked (by admission), failed or repeated.", []string{"command", "outcome"}},
		{latency, "Time from receiving a request to answering it.", []string{"command"}},
		{slackErrors, "Calls to Slack that failed.", []string{"method", "code"}},
		{SlackUp, "1 if Slack accepts the token and, in Socket Mode, is connected.", nil},
		{ClusterUp, "1 if the cluster's API server answers, and the bot has not lost its rights.", []string{"cluster"}},
		{Leader, "1 in the Pod that runs timers and alerts.", nil},
		{Pauses, "Pauses and limits in force that the bot has a record of.", nil},
		{OverduePauses, "Those of them that are past their deadline.", nil},
		{Findings, "Open alerts, silenced ones included.", []string{"rule", "severity"}},
		{QueueDepth, "Work that waits or, for requests, is under way.", []string{"queue"}},
		{ConfigValid, "0 while the config file has a bad edit.", nil},
	}
}

func named(name string) Metric {
	all := table()
	return all[slices.IndexFunc(all, func(m Metric) bool { return m.Name == name })]
}

// Metrics belongs to one bot.
type Metrics struct {
	registry              *prometheus.Registry
	commands, slackErrors *prometheus.CounterVec
	latency               *prometheus.HistogramVec
}

// New starts with the counters, and Go's own metrics.
func New() *Metrics {
	counter := func(metric Metric) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: metric.Name, Help: metric.Help}, metric.Labels)
	}
	m := &Metrics{
		registry: prometheus.NewRegistry(), commands: counter(named(commands)), slackErrors: counter(named(slackErrors)),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: latency, Help: named(latency).Help}, named(latency).Labels),
	}
	m.registry.MustRegister(m.commands, m.slackErrors, m.latency,
		collectors.NewGoCollector(collectors.WithGoCollectorRuntimeMetrics(
			collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile(`^/gc/heap/live:`)},
		)),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Served counts a request.
func (m *Metrics) Served(command, outcome string, took time.Duration) {
	m.commands.WithLabelValues(command, outcome).Inc()
	m.latency.WithLabelValues(command).Observe(took.Seconds())
}

// SlackFailed counts a failed call.
func (m *Metrics) SlackFailed(method, code string) { m.slackErrors.WithLabelValues(method, code).Inc() }

// Gauge registers a gauge whose values come from calling read at each scrape.
func (m *Metrics) Gauge(name string, read func() []Sample) {
	desc := prometheus.NewDesc(name, named(name).Help, named(name).Labels, nil)
	m.registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		for _, sample := range read() {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(sample.Value), sample.Labels...)
		}
	}))
}

// Handler serves /metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
