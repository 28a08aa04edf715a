package config

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/spelling"
)

var (
	// sections are the keys that may be left empty.
	sections = regexp.MustCompile(`^(?:channels(?:\.\w+)?|channelDefaults|clusters|userGroups|reminders|history|admission|alerts(?:\.(?:digest|rules(?:\.[^.]+)?|routes\[\d+\]\.labels))?)$`)
	// ruleNames matches the places where a rule's name is a key or a list item.
	ruleNames = regexp.MustCompile(`^(?:alerts|\w+\.\w+\[\d+\])\.rules[.[]`)
)

// check finds what a strict decode lets through.
func (o outline) check(file *File, rules []string) (problems []string) {
	for _, s := range o {
		switch name := s.key.Value; {
		// Reading a bare "allow:" as "not set" would let everyone in.
		case isNull(cmp.Or(s.value.Alias, s.value)) && !sections.MatchString(s.path):
			problems = append(problems, s.complain("it has no value: give it one or remove it"))
		// The library would read it as a duration of zero.
		case s.value.Kind == yaml.MappingNode && len(s.value.Content) == 0 && !sections.MatchString(s.path) && s.key != s.value:
			problems = append(problems, s.complain("it must not be {}: give it a value or remove it"))
		case ruleNames.MatchString(s.path) && (s.key == s.value || s.path == "alerts.rules."+name) &&
			!slices.Contains(rules, name) && !RuleName(name).Outside():
			problems = append(problems, s.complain(fmt.Sprintf("there is no rule %q; %s", name, hint(name, rules, "docs/rules.md lists them"))))
		}
	}
	unless := func(sound bool, path, problem string) {
		if !sound {
			problems = append(problems, o.first(func(s setting) bool { return s.path == path }).complain(problem))
		}
	}
	for id, cluster := range file.Clusters {
		unless(cluster.Kubeconfig != "", "clusters."+string(id), "it needs kubeconfig")
	}
	for id, channel := range file.Channels {
		_, known := file.Clusters[ClusterID(channel.Cluster)]
		unless(known || channel.Cluster == "" || channel.Cluster == api.LocalCluster, "channels."+string(id)+".cluster",
			fmt.Sprintf("there is no cluster %q; name local, or one under clusters", channel.Cluster))
	}
	for i, route := range file.Alerts.Routes {
		unless(route.Channel != "", fmt.Sprintf("alerts.routes[%d]", i), "it needs channel")
	}
	for i, override := range file.Admission.Overrides {
		unless(override.Mode != "", fmt.Sprintf("admission.overrides[%d]", i), "it needs mode")
	}
	unless(file.Alerts.Digest == nil || file.Alerts.Digest.Schedule.Schedule != nil, "alerts.digest", "it needs schedule")
	return problems
}

// settingsOf lists the keys of a section under a type, by the name of its Go type.
func settingsOf(section string, under reflect.Type) (names []string) {
	if kind := under.Kind(); kind == reflect.Map || kind == reflect.Slice || kind == reflect.Pointer {
		return settingsOf(section, under.Elem())
	}
	for i := 0; under.Kind() == reflect.Struct && i < under.NumField(); i++ {
		if field := under.Field(i); field.Anonymous && under.Name() == section {
			names = append(names, settingsOf(field.Name, field.Type)...)
		} else if name := field.Tag.Get("yaml"); name != "" && under.Name() == section {
			names = append(names, name)
		} else if name != "" {
			names = append(names, settingsOf(section, field.Type)...)
		}
	}
	return names
}

func hint(typed string, names []string, otherwise string) string {
	if near := spelling.Near(typed, names); len(near) > 0 {
		return "did you mean " + near[0] + "?"
	}
	return otherwise
}
