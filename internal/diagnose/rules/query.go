package rules

import (
	"fmt"
	"regexp"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
)

// The checks here read a trigger's query, which the bot's caches do not keep.

const stringLiteral = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`"

var (
	promQLNotCode = regexp.MustCompile(`(?s)` + stringLiteral + `|#[^\n]*`)
	plainNotCode  = regexp.MustCompile(`(?s)` + stringLiteral)
	mySQLNotCode  = regexp.MustCompile(`(?s)` + stringLiteral + `|(?:#|--)[^\n]*|/\*.*?\*/`)
	sqlNotCode    = regexp.MustCompile(`(?s)"[^"]*"|'[^']*'|--[^\n]*|/\*.*?\*/`)
)

// queryDialect is what is not code in the query of a type of trigger. It is nil for one whose brackets need not pair.
func queryDialect(triggerType string) *regexp.Regexp {
	switch triggerType {
	case "prometheus", "loki", "predictkube":
		return promQLNotCode
	case "graphite", "datadog", "new-relic", "mongodb":
		return plainNotCode
	case "mysql":
		return mySQLNotCode
	case "postgresql", "mssql", "cassandra":
		return sqlNotCode
	}
	return nil
}

// code is its query without strings and comments. It is empty if there is none that can be read.
func (t *trigger) code() string {
	query, dialect := t.value("query"), queryDialect(t.Type)
	if dialect == nil || query == "…" {
		return ""
	}
	if code := dialect.ReplaceAllString(query, " "); !HasVariable(code) {
		return code
	}
	return ""
}

// unpaired says what is wrong with the brackets of some code, or is empty.
func unpaired(code string) string {
	const openers, closers = "([{", ")]}"
	var open []byte
	for _, char := range []byte(code) {
		switch closes := strings.IndexByte(closers, char); {
		case strings.IndexByte(openers, char) >= 0:
			open = append(open, char)
		case closes < 0:
		case len(open) == 0:
			return fmt.Sprintf("a %c that closes nothing", char)
		case open[len(open)-1] != openers[closes]:
			return fmt.Sprintf("a %c that is never closed", open[len(open)-1])
		default:
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		return fmt.Sprintf("a %c that is never closed", open[len(open)-1])
	}
	return ""
}

func queryInvalid(s *Snapshot) []Finding {
	return s.eachTrigger(func(t *trigger) []Finding {
		if fault := unpaired(t.code()); fault != "" {
			return []Finding{problem("has a query with %s, so its source refuses every request.", fault).fix("Pair the query's brackets.")}
		}
		return nil
	})
}

var (
	innermost = regexp.MustCompile(`\([^()]*\)|\{[^{}]*\}|\[[^\[\]]*\]`)
	// padding leaves the sort of a value as it is.
	padding = regexp.MustCompile(`(?is)\s+or\s+(?:on\s*\(\s*\)\s*)?vector\s*\([\d.\s]*\)\s*$|\s*[*/]\s*[\d.]+\s*$|^\s*[\d.]+\s*[*-]\s*`)
	wrapper = regexp.MustCompile(`(?s)^(?:round|ceil|floor|abs|scalar|clamp(?:_min|_max)?)?\s*\((.*?)(?:,\s*[\d.]+\s*)*\)$`)
	meanOf  = regexp.MustCompile(`(?i)^(?:avg\b|averageSeries\b|select\s+average\b)`)
	peakOf  = regexp.MustCompile(`(?i)^(?:max|min|(?:avg|max|min)_over_time)\b`)
	// quantileOf is a latency, as a rule.
	quantileOf = regexp.MustCompile(`(?i)^(?:histogram_quantile|quantile\b|p\d\d:|select\s+percent(?:ile|age)\b)`)
	perPod     = regexp.MustCompile(`(?i)percent|_ratio|utili[sz]ation|latency|duration|response_time`)
	// counter is a series that only adds up, whatever its name says that it measures.
	counter = regexp.MustCompile(`_(?:count|total|bucket)\b`)
	// perPodCapacity is a divisor that leaves a total.
	perPodCapacity = regexp.MustCompile(`(?i)scalar|vector|per_(?:pod|worker|replica)`)
	// backlog is a total, which a mean only picks from among the exporters that report it.
	backlog = regexp.MustCompile(`(?i)queue|lag|backlog|pending|messages|depth|length|size|waiting|count\b|jobs\b|tasks\b|replicas`)
)

// sortOfValue is "a mean", "a ratio" or "a latency" for code whose value does not grow with the whole load. Otherwise it is empty.
func sortOfValue(code string) string {
	for before := ""; before != code; {
		before, code = code, strings.TrimSpace(padding.ReplaceAllString(code, ""))
		if inner := wrapper.FindStringSubmatch(code); inner != nil && unpaired(inner[1]) == "" {
			code = inner[1]
		}
	}
	outer := code
	for innermost.MatchString(outer) {
		outer = innermost.ReplaceAllString(outer, " ")
	}
	switch {
	case strings.ContainsAny(outer, "*+"):
	case strings.Contains(outer, "/") && perPodCapacity.MatchString(code):
	case strings.Contains(outer, "/"):
		return "a ratio"
	case quantileOf.MatchString(code):
		return "a latency"
	case meanOf.MatchString(code) && (perPod.MatchString(code) || !backlog.MatchString(innerNames(code))):
		return "a mean"
	case peakOf.MatchString(code) && perPod.MatchString(innerNames(code)) && !strings.Contains(code, "sum") && !counter.MatchString(code):
		return "a share or a latency"
	}
	return ""
}

var labelMatchers = regexp.MustCompile(`\{[^{}]*\}`)

// innerNames leaves the labels out.
func innerNames(code string) string { return labelMatchers.ReplaceAllString(code, "") }

func metricTypeWrong(s *Snapshot) []Finding {
	const longestQuery = 4000
	if s.Scaler.HasFormula() || s.Scaler.Max() <= max(s.Scaler.Min(), 1) {
		return nil
	}
	return s.eachTrigger(func(t *trigger) []Finding {
		if t.Type == "cron" && t.TargetType() == autoscalingv2.ValueMetricType {
			return []Finding{problem("has the metricType Value, so the HPA multiplies desiredReplicas by the Pods that run, again and again, "+
				"up to the maximum of %d.", s.Scaler.Max()).fix("Remove metricType.")}
		}
		// With a target of 1, the query is meant to give the count itself.
		code := t.code()
		if _, target := t.Threshold(); t.TargetType() != autoscalingv2.AverageValueMetricType || len(code) > longestQuery ||
			unpaired(code) != "" || strings.TrimSpace(target) == "1" || strings.Contains(t.Type, "sql") {
			return nil
		}
		if sort := sortOfValue(code); sort != "" {
			return []Finding{problem("has a query that gives %s, and the metricType AverageValue divides that by the Pods again. So it asks "+
				"for too few.", sort).fix("Set metricType to Value, or query a total.")}
		}
		return nil
	})
}
