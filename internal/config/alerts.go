package config

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kedabot/kedabot/scheduler"
)

// Alerts says when and where findings are posted.
type Alerts struct {
	// Settle is how long a finding must last to be posted, and be gone to be resolved.
	Settle Delay   `yaml:"settle"`
	Routes []Route `yaml:"routes"`
	// AnnotationChannels are the channels that an annotation may send alerts to.
	AnnotationChannels []ChannelPattern  `yaml:"annotationChannels"`
	Rules              map[RuleName]Rule `yaml:"rules"`
	// Sweep is how often admission is asked again about an object that has not changed.
	Sweep  Duration `yaml:"sweep"`
	Digest *Digest  `yaml:"digest"`
}

// Route sends the findings that match it to a channel. A list that is left out matches everything.
type Route struct {
	Channel    ChannelID `yaml:"channel"`
	Clusters   []Pattern `yaml:"clusters"`
	Namespaces []Pattern `yaml:"namespaces"`
	// Labels must all be on the object.
	Labels map[string]string `yaml:"labels"`
	Rules  []RuleName        `yaml:"rules"`
	// MinSeverity defaults to Warning.
	MinSeverity Severity `yaml:"minSeverity"`
	// Mention is notified of critical findings.
	Mention UserGroupID `yaml:"mention"`
}

// Rule changes one of the rules.
type Rule struct {
	Enabled  *bool    `yaml:"enabled"`
	Severity Severity `yaml:"severity"`
	Settle   *Delay   `yaml:"settle"`
}

// Off reports whether the rule is turned off.
func (r Rule) Off() bool { return r.Enabled != nil && !*r.Enabled }

// Digest lists what is still open or paused, on a schedule.
type Digest struct {
	Schedule Cron `yaml:"schedule"`
	TimeZone Zone `yaml:"timeZone"`
}

// Next is the first digest after a time.
func (d *Digest) Next(after time.Time) time.Time {
	return d.Schedule.Next(after.In(cmp.Or(d.TimeZone.Location, time.UTC)))
}

// RuleName is the name of a rule.
type RuleName string

var outsideRule = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{0,252}/[a-z0-9][a-z0-9-]{0,62}$`)

// Outside reports whether it is a validator's rule, which is written "validator/rule".
func (r RuleName) Outside() bool { return outsideRule.MatchString(string(r)) }

// Severity is how bad a finding is.
type Severity string

// The severities.
const (
	Info     Severity = "info"
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// Rank orders the severities, the worst highest.
func (s Severity) Rank() int { return slices.Index([]Severity{Info, Warning, Critical}, s) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Severity) UnmarshalText(text []byte) error {
	if *s = Severity(strings.ToLower(string(text))); s.Rank() < 0 {
		return fmt.Errorf("%q is not info, warning or critical", text)
	}
	return nil
}

// Pattern is a name, in which * stands for any characters.
type Pattern string

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(text []byte) error {
	*p = Pattern(text)
	if len(validation.IsDNS1123Label(strings.ReplaceAll(string(text), "*", "x"))) > 0 {
		return fmt.Errorf("%q can match nothing: use lower-case letters, digits, dashes and *", text)
	}
	return nil
}

// Matches reports whether name fits the pattern.
func (p Pattern) Matches(name string) bool {
	matches, _ := path.Match(string(p), name) // it was checked when it was read
	return matches
}

// AnyMatches reports whether name fits one of the patterns. A list that is left out matches everything.
func AnyMatches(patterns []Pattern, name string) bool {
	return patterns == nil || slices.ContainsFunc(patterns, func(pattern Pattern) bool { return pattern.Matches(name) })
}

// ChannelPattern is a channel's ID, or "*" for any.
type ChannelPattern string

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *ChannelPattern) UnmarshalText(text []byte) error {
	if *c = ChannelPattern(text); *c == "*" {
		return nil
	}
	return new(ChannelID).UnmarshalText(text)
}

// Cron is a schedule of five fields, or a word like @daily.
type Cron struct{ cron.Schedule }

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Cron) UnmarshalText(text []byte) (err error) {
	// "@every" counts from whenever it is asked, so two instances would not agree on it.
	if bytes.Contains(text, []byte("TZ=")) || bytes.HasPrefix(text, []byte("@every")) {
		return fmt.Errorf(`%q must be five fields like "0 9 * * 1-5", with its zone in timeZone`, text)
	}
	c.Schedule, err = scheduler.ParseCron(string(text))
	if err != nil {
		return fmt.Errorf(`%q is not a schedule like "0 9 * * 1-5": %w`, text, err)
	}
	if c.Next(time.Now()).IsZero() {
		return fmt.Errorf("%q never comes", text)
	}
	return nil
}

// Zone is a time zone.
type Zone struct{ *time.Location }

// UnmarshalText implements encoding.TextUnmarshaler.
func (z *Zone) UnmarshalText(text []byte) (err error) {
	if z.Location, err = time.LoadLocation(string(text)); err != nil {
		return fmt.Errorf("%q is not a time zone like Europe/Berlin", text)
	}
	return nil
}
