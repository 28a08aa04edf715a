package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Admission says what the webhook does about a finding.
type Admission struct {
	// Mode holds where no override matches. It defaults to Warn.
	Mode Mode `yaml:"mode"`
	// Overrides are tried in order.
	Overrides []Override `yaml:"overrides"`
}

// Override sets the mode for some rules in some namespaces. A list that is left out matches everything.
type Override struct {
	Mode       Mode       `yaml:"mode"`
	Rules      []RuleName `yaml:"rules"`
	Namespaces []Pattern  `yaml:"namespaces"`
}

// ModeFor returns the mode for a rule. With deniesOnlyIfNamed, Deny becomes Warn unless an override names the rule.
func (a Admission) ModeFor(namespace, rule string, deniesOnlyIfNamed bool) Mode {
	mode := cmp.Or(a.Mode, Warn)
	for _, override := range a.Overrides {
		if !AnyMatches(override.Namespaces, namespace) {
			continue
		}
		if slices.Contains(override.Rules, RuleName(rule)) {
			return override.Mode
		}
		if override.Rules == nil {
			mode = override.Mode
			break
		}
	}
	if mode == Deny && deniesOnlyIfNamed {
		return Warn
	}
	return mode
}

// Mode is what the webhook does.
type Mode string

// The modes.
const (
	Off  Mode = "off"
	Warn Mode = "warn"
	Deny Mode = "deny"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Mode) UnmarshalText(text []byte) error {
	// Helm reads YAML 1.1, where a bare off is false.
	if *m = Mode(strings.ToLower(string(text))); *m == "false" {
		*m = Off
	}
	if *m != Off && *m != Warn && *m != Deny {
		return fmt.Errorf("%q is not off, warn or deny", text)
	}
	return nil
}
