package rules

import (
	"slices"
	"strings"
)

// What scalers check in their own code, and KEDA's schema therefore calls optional.

// needs lists groups of settings. Of each group, its scaler needs one.
func (t *trigger) needs() (groups [][]string) {
	need := func(condition bool, each ...string) {
		for _, group := range each {
			if condition {
				groups = append(groups, strings.Split(group, "|"))
			}
		}
	}
	// Without knowing the authentication, there is no telling which way of connecting is meant.
	known, identity := !t.opaque, t.provider() != ""
	switch t.Type {
	case "aws-cloudwatch":
		need(true, "metricName|expression")
	case "azure-blob", "azure-queue":
		need(identity, "accountName")
	case "azure-eventhub":
		need(known && !identity && t.mentions("connection"), "storageConnection")
	case "azure-pipelines":
		need(true, "poolName|poolID")
	case "azure-servicebus":
		need(true, "queueName|topicName")
		need(t.mentions("topicName"), "subscriptionName")
		need(identity, "namespace")
	case "datadog":
		need(t.value("useClusterAgentProxy") == "", "apiKey", "appKey")
	case "elasticsearch":
		need(true, "addresses|cloudID", "searchTemplateName|query")
	case "gcp-pubsub":
		need(true, "subscriptionName|topicName")
	case "github-runner":
		need(true, "personalAccessToken|appKey|bearerToken|token")
	case "mongodb", "mssql", "mysql":
		need(true, "connectionString|host")
	case "postgresql":
		need(true, "connection|host")
		need(known && t.mentions("host") && !t.mentions("connection"), "port", "userName", "dbName", "sslmode")
	case "rabbitmq":
		need((t.mentions("mode") || t.mentions("value")) && !t.mentions("queueLength"), "mode", "value")
	}
	if strings.HasPrefix(t.Type, "redis") {
		need(true, "address|addresses|host|hosts")
		need(known && t.mentions("host", "hosts") && !t.mentions("address", "addresses"), "port|ports")
	}
	return groups
}

// clash names two settings that its scaler refuses together.
func (t *trigger) clash() string {
	isTrue := func(key string) bool { return strings.EqualFold(t.value(key), "true") }
	switch {
	case t.Type == "azure-servicebus" && t.mentions("queueName") && t.mentions("topicName"):
		return "queueName and topicName"
	case t.Type == "rabbitmq" && t.mentions("queueLength") && t.mentions("mode", "value"):
		return "queueLength and its successors mode and value"
	case strings.HasSuffix(t.Type, "kafka") && isTrue("allowIdleConsumers") && isTrue("limitToPartitionsWithLag"):
		return "allowIdleConsumers and limitToPartitionsWithLag"
	}
	return ""
}

// addressFault finds a scheme where none may be, or none where one must.
func (t *trigger) addressFault() Finding {
	key, host := t.Address()
	switch isURL := strings.Contains(t.value(key), "://"); {
	case host == "" || HasVariable(t.value(key)):
	case !isURL && slices.Contains([]string{"prometheus serverAddress", "loki serverAddress", "metrics-api url"}, t.Type+" "+key):
		return problem("has a %s with no scheme, so every request fails.", key).fix("Begin it with http:// or https://.")
	case isURL && strings.HasPrefix(t.Type, "redis"):
		return problem("has a URL as its %s, so it cannot connect.", key).fix("Give host:port, with no scheme.")
	}
	return Finding{}
}
