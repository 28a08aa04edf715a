package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kedabot/kedabot/scheduler"
)

// Each type validates itself as it is read. Its error begins with the value's text, which is how the line is found.

// ChannelID is a Slack channel's ID.
type ChannelID string

// UserGroupID is a Slack user group's ID.
type UserGroupID string

// MemberID is the ID of a Slack user or user group.
type MemberID string

// Group is a Kubernetes group.
type Group string

// Namespace is a namespace's name.
type Namespace string

// SlashCommand is the name of a Slack command, with its slash.
type SlashCommand string

// Fraction is from 0 up to 1, written as 10% or 0.1.
type Fraction float64

// Duration is a length of time above zero. The zero value means that it is not set.
type Duration struct{ time.Duration }

// Delay is a length of time that may be zero.
type Delay struct{ time.Duration }

var slackID = regexp.MustCompile(`^[A-Z][A-Z0-9]+$`)

func checkID(id, prefixes, what string) error {
	if !slackID.MatchString(id) || !strings.Contains(prefixes, id[:1]) {
		return fmt.Errorf("%q is not %s; names can change hands, so only IDs count", id, what)
	}
	return nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *ChannelID) UnmarshalText(text []byte) error {
	*c = ChannelID(text)
	return checkID(string(text), "CGD", "a channel ID like C0123ABCD")
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *UserGroupID) UnmarshalText(text []byte) error {
	*g = UserGroupID(text)
	return checkID(string(text), "S", "a user group ID like S0123ABCD")
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *MemberID) UnmarshalText(text []byte) error {
	*m = MemberID(text)
	return checkID(string(text), "UWS", "a user ID like U0123ABCD or a user group ID like S0123ABCD")
}

// IsUserGroup tells a user group's ID from a user's.
func (m MemberID) IsUserGroup() bool { return strings.HasPrefix(string(m), "S") }

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *Group) UnmarshalText(text []byte) error {
	*g = Group(strings.TrimSpace(string(text)))
	switch {
	case *g == "":
		return fmt.Errorf("%q is not a group's name", text)
	case strings.HasPrefix(string(*g), "system:"):
		return fmt.Errorf("%q is refused: Kubernetes reserves system: groups, and some can do anything", text)
	}
	return nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Namespace) UnmarshalText(text []byte) error {
	*n = Namespace(text)
	if len(validation.IsDNS1123Label(string(text))) > 0 {
		return fmt.Errorf("%q is not a namespace's name: use lower-case letters, digits and dashes", text)
	}
	return nil
}

var slashCommand = regexp.MustCompile(`^/[a-z0-9_-]{1,31}$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *SlashCommand) UnmarshalText(text []byte) error {
	*s = SlashCommand(text)
	if !slashCommand.Match(text) {
		return fmt.Errorf("%q is not a command's name like %s", text, DefaultCommand)
	}
	return nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if d.Duration, err = scheduler.ParseDuration(string(text)); err != nil {
		return fmt.Errorf("%q is not a duration: %w", text, err)
	}
	return nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Delay) UnmarshalText(text []byte) error {
	if short, err := time.ParseDuration(string(text)); err == nil && short >= 0 && short < time.Second {
		d.Duration = short
		return nil
	}
	return (*Duration)(d).UnmarshalText(text)
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *Fraction) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	value, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(number), ",", ".", 1), 64)
	if percent {
		value /= 100
	}
	if inRange := value >= 0 && value < 1; err != nil || !inRange {
		return fmt.Errorf("%q is not a share below 100%%, like 10%% or 0.1", text)
	}
	*f = Fraction(value)
	return nil
}

// Count is a whole number above zero.
type Count int

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Count) UnmarshalText(text []byte) error {
	count, err := strconv.ParseInt(string(text), 10, 32)
	if err != nil || count < 1 {
		return fmt.Errorf("%q is not a whole number above zero", text)
	}
	*c = Count(count)
	return nil
}

// DefaultCommand is the SlashCommand of an installation that names no other.
const DefaultCommand = "/keda"
