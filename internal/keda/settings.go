package keda

import (
	_ "embed" // for the tables
	"regexp"
	"slices"
	"strings"
)

// scalers has a line for each trigger type: the type, and then each setting as NAME[|ALIAS]:FLAGS[:ALLOWED,…[:REMOVED-IN]].
// The flags say where it is read from (metadata, env, authentication), that it is required or has a default above zero,
// and that it is an integer, a float or a boolean.
//
//go:embed scalers.txt
var scalers string

// Setting is one parameter of a scaler.
type Setting struct {
	// Names are alternatives.
	Names   []string
	Allowed []string
	// RemovedIn is the release from which KEDA fails on it.
	RemovedIn string
	flags     string
}

// InMetadata reports whether a trigger's metadata can give it.
func (s Setting) InMetadata() bool { return strings.Contains(s.flags, "m") }

// InEnv reports whether NAMEFromEnv can give it.
func (s Setting) InEnv() bool { return strings.Contains(s.flags, "e") }

// InAuthentication reports whether an authentication's parameter can give it.
func (s Setting) InAuthentication() bool { return strings.Contains(s.flags, "a") }

// Required reports whether KEDA fails without it.
func (s Setting) Required() bool { return strings.Contains(s.flags, "r") }

// HasDefault reports whether it defaults to a number above zero.
func (s Setting) HasDefault() bool { return strings.Contains(s.flags, "d") }

// Whole reports whether it must be an integer.
func (s Setting) Whole() bool { return strings.Contains(s.flags, "i") }

// Numeric reports whether it must be a number of any kind.
func (s Setting) Numeric() bool { return strings.ContainsAny(s.flags, "if") }

// Boolean reports whether it must be true or false.
func (s Setting) Boolean() bool { return strings.Contains(s.flags, "b") }

// IsTarget reports whether it is the value that the scaler steers towards.
func (s Setting) IsTarget() bool { return s.Numeric() && NamesTarget(s.Names[0]) }

var targetName = regexp.MustCompile(`^(?:target\w+|threshold\w*|\w+Target|(?:lag|depth|msgBacklog|unprocessedEvent|changeFeedLag)Threshold|value|queryValue|queueDepth|(?:queue|list|stream)Length|(?:lag|pendingEntries|message|blob|object|shard)Count)$`)

// NamesTarget reports whether a key reads like the name of a scaler's target.
func NamesTarget(key string) bool { return targetName.MatchString(key) }

// Settings is the settings of one trigger type. They are not all that it reads, so they are no list of what is allowed.
type Settings []Setting

// TriggerTypes lists the trigger types.
func TriggerTypes() (types []string) {
	for line := range strings.Lines(scalers) {
		if name, _, _ := strings.Cut(line, " "); name != "#" {
			types = append(types, name)
		}
	}
	return types
}

// SettingsOf returns nil for a type that the newest KEDA does not have.
func SettingsOf(triggerType string) (scaler Settings) {
	if strings.ContainsAny(triggerType, " \n") {
		return nil
	}
	_, rest, _ := strings.Cut(scalers, "\n"+triggerType+" ")
	line, _, _ := strings.Cut(rest, "\n")
	for word := range strings.FieldsSeq(line) {
		names, rest, _ := strings.Cut(word, ":")
		flags, rest, _ := strings.Cut(rest, ":")
		allowed, removedIn, _ := strings.Cut(rest, ":")
		setting := Setting{Names: strings.Split(names, "|"), flags: flags, RemovedIn: removedIn}
		if allowed != "" {
			setting.Allowed = strings.Split(allowed, ",")
		}
		scaler = append(scaler, setting)
	}
	return scaler
}

// AnyTriggerHas reports whether a key is a setting of some scaler.
func AnyTriggerHas(key string) bool {
	return strings.Contains(scalers, " "+key+":") || strings.Contains(scalers, " "+key+"|") || strings.Contains(scalers, "|"+key+":")
}

// Has reports whether a key names a setting of which all the conditions hold.
func (s Settings) Has(key string, conditions ...func(Setting) bool) bool {
	return slices.ContainsFunc(s, func(setting Setting) bool {
		return slices.Contains(setting.Names, key) && !slices.ContainsFunc(conditions,
			func(holds func(Setting) bool) bool { return !holds(setting) })
	})
}

// Names lists every name of the settings that match.
func (s Settings) Names(matches func(Setting) bool) (names []string) {
	for _, setting := range s {
		if matches(setting) {
			names = append(names, setting.Names...)
		}
	}
	return names
}
