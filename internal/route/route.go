// Package route decides which channels hear about an object.
package route

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
)

// Address is what routing reads of an object.
type Address struct {
	Cluster, Namespace string
	Labels             map[string]string
	// Annotated is the channel that the object's annotation names, or else its namespace's.
	Annotated string
}

// Channels returns, in order and once each, the channels that a finding goes to.
func Channels(alerts config.Alerts, address Address, rule string, severity config.Severity) []string {
	var channels []string
	for _, route := range alerts.Routes {
		if config.AnyMatches(route.Clusters, address.Cluster) && config.AnyMatches(route.Namespaces, address.Namespace) &&
			labels.SelectorFromValidatedSet(route.Labels).Matches(labels.Set(address.Labels)) && takes(route, rule, severity) {
			channels = append(channels, string(route.Channel))
		}
	}
	if annotated, err := Annotated(alerts, address); annotated != "" && err == nil && severity.Rank() >= config.Warning.Rank() {
		channels = append(channels, annotated)
	}
	slices.Sort(channels)
	return slices.Compact(channels)
}

func takes(route config.Route, rule string, severity config.Severity) bool {
	return (route.Rules == nil || slices.Contains(route.Rules, config.RuleName(rule))) && severity.Rank() >= minimum(route).Rank()
}

// Wants reports whether any route takes such findings, from whatever object.
func Wants(alerts config.Alerts, rule string, severity config.Severity) bool {
	return slices.ContainsFunc(alerts.Routes, func(route config.Route) bool { return takes(route, rule, severity) })
}

// Mentions returns the user groups that a finding calls on in one of its channels.
func Mentions(alerts config.Alerts, address Address, rule string, severity config.Severity, channel string) (groups []string) {
	for _, route := range alerts.Routes {
		alone := config.Alerts{Routes: []config.Route{route}}
		if route.Mention != "" && severity == config.Critical && slices.Contains(Channels(alone, address, rule, severity), channel) {
			groups = append(groups, string(route.Mention))
		}
	}
	return groups
}

// ForPause returns the channels that look after an object's pauses: those that would hear of it being paused too long.
func ForPause(alerts config.Alerts, address Address) []string {
	return Channels(alerts, address, "paused-too-long", config.Critical)
}

// minimum lets a route that names its rules have them, however mild they are.
func minimum(route config.Route) config.Severity {
	if route.Rules != nil {
		return cmp.Or(route.MinSeverity, config.Info)
	}
	return cmp.Or(route.MinSeverity, config.Warning)
}

// Annotated returns the channel that an annotation names, if any, or says why it does not count.
func Annotated(alerts config.Alerts, address Address) (string, error) {
	channel := strings.TrimSpace(address.Annotated)
	if channel == "" {
		return "", nil
	}
	if err := new(config.ChannelID).UnmarshalText([]byte(channel)); err != nil {
		return "", err
	}
	if !slices.Contains(alerts.AnnotationChannels, "*") && !slices.Contains(alerts.AnnotationChannels, config.ChannelPattern(channel)) {
		return "", fmt.Errorf("%s is not in the config's alerts.annotationChannels", channel)
	}
	return channel, nil
}

// ForBot returns the channels that hear of trouble with the bot itself: those that look after everything, or else the first.
func ForBot(alerts config.Alerts) []string {
	channels := Channels(alerts, Address{Cluster: api.LocalCluster}, "", config.Critical)
	if len(channels) == 0 && len(alerts.Routes) > 0 {
		return []string{string(alerts.Routes[0].Channel)}
	}
	return channels
}
