package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kedabot/kedabot/internal/api"
)

// Address is what routing reads of an object.
type Address struct {
	Cluster, Namespace string
	Labels             map[string]string
	// Annotated is the channel that the object's annotation names, or else its namespace's.
	Annotated string
}

// ChannelsFor returns, in order and once each, the channels that a finding goes to.
func ChannelsFor(alerts Alerts, address Address, rule string, severity Severity) []string {
	var channels []string
	for _, route := range alerts.Routes {
		if AnyMatches(route.Clusters, address.Cluster) && AnyMatches(route.Namespaces, address.Namespace) &&
			labels.SelectorFromValidatedSet(route.Labels).Matches(labels.Set(address.Labels)) && takes(route, rule, severity) {
			channels = append(channels, string(route.Channel))
		}
	}
	if annotated, err := AnnotatedChannel(alerts, address); annotated != "" && err == nil && severity.Rank() >= Warning.Rank() {
		channels = append(channels, annotated)
	}
	slices.Sort(channels)
	return slices.Compact(channels)
}

func takes(route Route, rule string, severity Severity) bool {
	return (route.Rules == nil || slices.Contains(route.Rules, RuleName(rule))) && severity.Rank() >= minimum(route).Rank()
}

// AnyRouteTakes reports whether any route takes such findings, from whatever object.
func AnyRouteTakes(alerts Alerts, rule string, severity Severity) bool {
	return slices.ContainsFunc(alerts.Routes, func(route Route) bool { return takes(route, rule, severity) })
}

// MentionsFor returns the user groups to mention for a finding in one of its channels.
func MentionsFor(alerts Alerts, address Address, rule string, severity Severity, channel string) (groups []string) {
	for _, route := range alerts.Routes {
		alone := Alerts{Routes: []Route{route}}
		if route.Mention != "" && severity == Critical && slices.Contains(ChannelsFor(alone, address, rule, severity), channel) {
			groups = append(groups, string(route.Mention))
		}
	}
	return groups
}

// ChannelsForHolds returns the channels responsible for an object's pauses: those that would get its paused-too-long alert.
func ChannelsForHolds(alerts Alerts, address Address) []string {
	return ChannelsFor(alerts, address, "paused-too-long", Critical)
}

// minimum is the lowest severity that a route takes. One that names its rules takes any, by default.
func minimum(route Route) Severity {
	if route.Rules != nil {
		return cmp.Or(route.MinSeverity, Info)
	}
	return cmp.Or(route.MinSeverity, Warning)
}

// AnnotatedChannel returns the channel that an annotation names, if any, or says why it does not count.
func AnnotatedChannel(alerts Alerts, address Address) (string, error) {
	channel := strings.TrimSpace(address.Annotated)
	if channel == "" {
		return "", nil
	}
	if err := new(ChannelID).UnmarshalText([]byte(channel)); err != nil {
		return "", err
	}
	if !slices.Contains(alerts.AnnotationChannels, "*") && !slices.Contains(alerts.AnnotationChannels, ChannelPattern(channel)) {
		return "", fmt.Errorf("%s is not in the config's alerts.annotationChannels", channel)
	}
	return channel, nil
}

// ChannelsForBot returns the channels for the bot's own faults: those of the catch-all routes, or else the first route's.
func ChannelsForBot(alerts Alerts) []string {
	channels := ChannelsFor(alerts, Address{Cluster: api.LocalCluster}, "", Critical)
	if len(channels) == 0 && len(alerts.Routes) > 0 {
		return []string{string(alerts.Routes[0].Channel)}
	}
	return channels
}
