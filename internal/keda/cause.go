package keda

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const unknownCause = "an error that I do not recognise"

// Cause says in our own words what kind of failure an error about this object is. A source can answer anything, so the error only
// chooses among words that are known beforehand. Not even a host is taken from it: in a broken URL, that is part of the password.
func (s *Scaler) Cause(raw RawText) string {
	text := string(raw)
	if cause := namedObject(text); cause != "" {
		return cause
	}
	// A source's answer comes last in an error, so the first match is the one to trust.
	first, cause := len(text), ""
	note := func(at int, found string) {
		if at >= 0 && at < first {
			first, cause = at, found
		}
	}
	note(statusIn(text))
	note(settingIn(text))
	for _, kind := range slices.Concat(s.specFaults(), sourceFaults(), hpaFaults()) {
		note(kind.index(text), kind.cause)
	}
	if cause != "" {
		return cause
	}
	for _, step := range s.failedSteps() {
		if step.index(text) >= 0 {
			return step.cause
		}
	}
	return unknownCause
}

// SeeWhole says how to read the errors that Cause sums up.
func (s *Scaler) SeeWhole() string { return seeWhole(s.Namespace, strings.ToLower(s.Kind), s.Name) }

// SeeWholeOfHPA is SeeWhole for the errors of its HPA.
func (s *Scaler) SeeWholeOfHPA() string { return seeWhole(s.Namespace, "hpa", s.HPAName()) }

func seeWhole(namespace, kind, name string) string {
	return fmt.Sprintf("To see the whole error: kubectl -n %s describe %s %s", namespace, kind, name)
}

// fault is one kind of failure, and the phrases that show it.
type fault struct {
	cause   string
	phrases []string
}

func when(cause string, phrases ...string) fault { return fault{cause, phrases} }

// index is where the first of its phrases begins, or -1.
func (f fault) index(text string) int {
	first := -1
	for _, phrase := range f.phrases {
		if at := strings.Index(text, phrase); at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	return first
}

func sourceFaults() []fault {
	return []fault{
		when("name not found", "no such host", "server misbehaving", "produced zero addresses"),
		when("connection refused", "connection refused"),
		when("no route to the host", "no route to host", "network is unreachable"),
		when("the connection was cut", "connection reset", "broken pipe", ": EOF", "unexpected EOF"),
		when("timed out", "deadline exceeded", "i/o timeout", "Timeout exceeded", "handshake timeout", "timed out", "timeout while"),
		when("a certificate is not accepted", "x509: ", "verify certificate", "bad certificate", "certificate required", "unknown certificate"),
		when("only one side uses TLS", "HTTP response to HTTPS client", "not look like a TLS handshake"),
		when("login refused", "authentication failed", "Authentication failed", "password not allowed", "Access denied", "AccessDenied",
			"Login failed", "NOAUTH ", "WRONGPASS ", "InvalidClientTokenId", "code = Unauthenticated", "code = PermissionDenied"),
		when("its address is not a valid URL", "invalid port ", "invalid userinfo", "invalid URL escape", " in host name",
			"unsupported protocol scheme", "missing protocol scheme", "first path segment in URL"),
		when("no broker answers", "run out of available brokers"),
		when("the queue does not exist", "NOT_FOUND - no queue", "NonExistentQueue", "QueueDoesNotExist", "QueueNotFound"),
		when("the query has no result", "the result is empty", "the value list is empty", "no rows in result set"),
		when("the query has more than one result", "returned multiple elements"),
		when("the answer has no number at valueLocation", "valueLocation must point", "not parseable as a Quantity"),
		when("the answer is not JSON", "looking for beginning of value"),
	}
}

// specFaults takes its names and numbers from the object.
func (s *Scaler) specFaults() []fault {
	target := s.Target()
	faults := []fault{
		when("its scaleTargetRef has no name", "scaleTargetRef.name is missing"),
		when(target.String()+" does not exist", fmt.Sprintf(".%s %q not found", target.GroupKind().Group, target.Name)),
		when(fmt.Sprintf("the kind %s is not installed in %s", target.Kind, target.APIVersion),
			fmt.Sprintf("no matches for kind %q", target.Kind)),
		when(fmt.Sprintf("idleReplicaCount %d is not below minReplicaCount %d", s.Floor(), s.Min()), "must be less than MinReplicaCount"),
		when(fmt.Sprintf("minReplicaCount %d is above maxReplicaCount %d", s.Min(), s.Max()), "must be less than MaxReplicaCount"),
		when("its paused-replicas is not a number", "parse paused replica count"),
		when("it has no triggers", "no triggers defined"),
		when("two triggers have one name", "is defined multiple times"),
		when("two triggers have one metric name", "defined multiple times in ScaledObject"),
		when("a trigger cannot have useCachedMetrics", `"useCachedMetrics" is not supported`),
		when("a trigger cannot have its metricType", "type is Utilization", "'Utilization' metric type",
			"unknown metric type", "set metricType in"),
		when("its scalingModifiers are not valid", " in ScalingModifiers", "ScalingModifiers.Formula"),
		when("a cron trigger's start schedule is not valid", "error parsing start schedule"),
		when("a cron trigger's end schedule is not valid", "error parsing end schedule"),
		when("a cron trigger's timezone does not exist", "unable to load timezone"),
		when("the container that envSourceContainerName names does not exist", "couldn't find container with name"),
		when("KEDA cannot read the workload's ServiceAccount", "error getting service account"),
		when("another HPA has the name "+s.HPAName(), fmt.Sprintf("%q already exists", s.HPAName())),
		when("Kubernetes refuses its HPA as invalid", fmt.Sprintf("%q is invalid", s.HPAName())),
		when("another autoscaler has the same workload", "is already managed by the"),
	}
	for _, trigger := range s.Spec.Triggers {
		faults = append(faults, when("KEDA has no scaler of the type "+trigger.Type, "no scaler found for type: "+trigger.Type))
	}
	return faults
}

func hpaFaults() []fault {
	return []fault{
		when("a container has no cpu request", "missing request for cpu"),
		when("a container has no memory request", "missing request for memory"),
		when("metrics-server does not answer", "(get pods.metrics.k8s.io)"),
		when("metrics-server has no metrics for its Pods", "no metrics returned from resource metrics API", "did not receive metrics for"),
		when("it has no ready Pods", "no pods returned by selector"),
		when("its Pods match another HPA too", "controlled by multiple HPAs"),
		when("the workload has no selector", "missing a selector"),
	}
}

// failedSteps are for an error that shows only what was being done. The more telling come first.
func (s *Scaler) failedSteps() []fault {
	return []fault{
		when("a trigger's settings are not valid", " metadata: "),
		when("KEDA cannot read the container's environment", "error resolving secrets"),
		when("admission refuses the write", "denied the request", "denied request"),
		when("a quota is used up", "exceeded quota"),
		when("RBAC does not allow it", "is forbidden: User"),
		when("its scaleTargetRef names nothing that KEDA can scale", "correct scaleTargetRef specification"),
		when("its idle, minimum and maximum counts do not fit together", "Replica Counts specification"),
		when("its triggers are not valid", "correct triggers specification"),
		when("its triggers give errors", "are not working correctly"),
		when("the count of "+s.Target().String()+" cannot be read", "current replicas count", "target's current scale"),
		when("the count of "+s.Target().String()+" cannot be set", "update the target scale", "scale target to paused"),
		when("KEDA cannot create or update its HPA", "ensure HPA is correctly created"),
		when("KEDA cannot build its scalers", "ensure ScaledJob is correctly created", "start a new scale loop"),
		when("the API does not answer", "unable to handle the request", "could not find the requested resource"),
		when("KEDA gives no value for a trigger", "external metrics API", "encountered error"),
	}
}

var httpStatus = regexp.MustCompile(`(?i)\b(?:api returned|status(?: ?code| is)?|error code|HTTP|RESPONSE)[ :=('"]+([45]\d\d)\b`)

// statusIn finds an HTTP status, and returns where, or -1.
func statusIn(text string) (at int, cause string) {
	found := httpStatus.FindStringSubmatchIndex(text)
	if found == nil {
		return -1, ""
	}
	status, _ := strconv.Atoi(text[found[2]:found[3]]) // the pattern has made sure of it
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		return found[0], fmt.Sprintf("login refused (HTTP %d)", status)
	}
	return found[0], fmt.Sprintf("HTTP %d (%s)", status, cmp.Or(http.StatusText(status), "not a standard status"))
}

var faultySetting = regexp.MustCompile(`missing required parameter "(\w+)|\bno (\w+) (?:given|specified|provided)|param(?:eter)? "(\w+)[\w,]*" value`)

// settingIn finds a setting that is missing or wrong, and returns where, or -1. It names only one that some scaler has.
func settingIn(text string) (at int, cause string) {
	found := faultySetting.FindStringSubmatch(text)
	if found == nil {
		return -1, ""
	}
	setting, state := "a setting", " is missing"
	if name := found[1] + found[2] + found[3]; AnyTriggerHas(name) {
		setting = "the setting " + name
	}
	if found[3] != "" {
		state = " is not valid"
	}
	return strings.Index(text, found[0]), setting + state
}

// These match from an error's first letter, where it is all KEDA's own words. So the name in them is a Kubernetes object's.
var (
	unreadEnv = regexp.MustCompile(`^(?:[Ff]ailed to ensure HPA is correctly created for ScaledObject: )?error resolving secrets for ` +
		`ScaleTarget: error (?:resolving|reading) (secret|config) (?:name |ref &\w+\{\w+:\w+\{Name:)?([a-z0-9.-]+)(?: for env |,\})`)
	rival = regexp.MustCompile(`^failed to update ScaledObject with scaledObjectName label: admission webhook "vscaledobject\.kb\.io" ` +
		`denied the request: the workload '[^']*' of type '[^']*' is already managed by the (hpa|ScaledObject) '([a-z0-9.-]+)'$`)
)

// namedObject words the complaints that are of little use without the name of another object.
func namedObject(text string) string {
	kinds := map[string]string{"secret": "Secret", "config": "ConfigMap", "hpa": "HPA", ScaledObject: ScaledObject}
	if found := unreadEnv.FindStringSubmatch(text); found != nil {
		return fmt.Sprintf("KEDA cannot read the %s %s, which the container's environment refers to", kinds[found[1]], found[2])
	}
	if found := rival.FindStringSubmatch(text); found != nil {
		return fmt.Sprintf("the %s %s scales the same workload", kinds[found[1]], found[2])
	}
	return ""
}
