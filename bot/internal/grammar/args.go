// Package grammar reads a slash command's text. It is pure, and knows only the verbs that it is given.
package grammar

import (
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/config"
)

// Operand is what a command takes besides its options.
type Operand int

// The operands.
const (
	NoOperand Operand = iota
	OptionalTarget
	RequiredTarget
	// TargetAndShare is a target, and perhaps a tolerance.
	TargetAndShare
	// OptionalVerb is another command's name.
	OptionalVerb
)

// Syntax is how one command is written.
type Syntax struct {
	Verb    string
	Aliases []string
	Operand Operand
	Options []Option
	// Filler is a word that may be said and means nothing.
	Filler string
	// Form is true if the verb alone opens a form.
	Form bool
}

// Target is how an object was named.
type Target = lookup.Target

// Args is a command that has been read.
type Args struct {
	// Verb is empty if nothing was typed.
	Verb string
	// Topic is the verb that help was asked about.
	Topic string
	// Blank is true if the verb came alone, and has a form.
	Blank bool

	Target Target
	// More are further targets. They, All and Selector are for a verb that takes All.
	More      []Target
	All       bool
	Selector  string
	Namespace string
	Cluster   string
	// Replicas is nil for no count, and for "current".
	Replicas *int32
	Peak     bool
	// Previous is the count from before a pause.
	Previous bool
	// Min and Max are the bounds of a limit.
	Min, Max *int32
	// Only is "scale-in", "scale-out" or empty.
	Only string
	// At most one of For, Until and Forever is set.
	For     time.Duration
	Until   time.Time
	Forever bool
	Reason  string
	// AutoResume is "safe", "always" or empty.
	AutoResume string
	// Notify holds the IDs of users and user groups.
	Notify     []string
	DryRun     bool
	Paused     bool
	Everywhere bool
	Rule       string
	Page       int
	// Since and By narrow history down. By is a user's ID, a name, or Me.
	Since time.Time
	By    string
	// Cron, Zone and From say when a window starts.
	Cron string
	Zone *time.Location `json:"-"`
	From time.Time
	// Ends is the time at which a window ends, as it was typed. What that means depends on each start.
	Ends string
	// Up and Down are nil for a direction whose tolerance is to stay as it is.
	Up, Down *Share
	// Readings holds what a number with no "at" and no unit could mean, such as "at 30" and "for 30m".
	Readings []string
	// Swallowed is a part of the reason that reads like an option which was not otherwise given.
	Swallowed string

	text string
	// mentions holds the ID behind each "@name" in text.
	mentions       map[string]string
	target, number span
	// share is a tolerance that was given no direction of its own.
	share *Share
}

// Bulk reports whether the command is about many objects, or may be.
func (a Args) Bulk() bool {
	return a.All || a.Selector != "" || len(a.More) > 0 || a.Target.Glob() || a.Everywhere || a.Cluster == config.AllClusters
}

// Limits reports whether a bound was given.
func (a Args) Limits() bool { return a.Min != nil || a.Max != nil }

// WithFlag rewords the command to end in a further flag. The result can be parsed again.
func (a Args) WithFlag(flag string) string { return asDelivered(a.text+" "+flag, a.mentions) }

type span struct{ start, end int }

// WithTarget rewords the command to name another target. The result can be parsed again.
func (a Args) WithTarget(target string) string { return a.replace(a.target, target) }

// WithReading rewords the command with one of its Readings. The result can be parsed again.
func (a Args) WithReading(reading string) string { return a.replace(a.number, reading) }

func (a Args) replace(part span, with string) string {
	return asDelivered(a.text[:part.start]+with+a.text[part.end:], a.mentions)
}

// Error is a mistake in a command. Its text is for the person who typed it, with their words in backticks.
type Error struct{ Text string }

func (e *Error) Error() string { return e.Text }

func mistake(parts ...string) error { return &Error{Text: strings.Join(parts, "")} }

// Query is how the command names objects.
func (a Args) Query() lookup.Query {
	return lookup.Query{
		Target: a.Target, More: a.More, Selector: a.Selector, Namespace: a.Namespace, Cluster: a.Cluster, Everywhere: a.Everywhere,
	}
}
