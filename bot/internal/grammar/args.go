// Package grammar reads a slash command's text. It is pure, and knows only the verbs that it is given.
package grammar

import (
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/lookup"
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
	// Reads is true if it can change nothing.
	Reads bool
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
	// Own holds the counts that were given as a word.
	Own intent.OwnCounts
	// Previous is the count from before a pause.
	Previous bool
	// Min and Max are the bounds of a limit.
	Min, Max *int32
	// Raises lets a limit of many raise a maximum.
	Raises bool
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
	Notify []string
	DryRun bool
	Paused bool
	// AtMin and AtMax narrow a list down.
	AtMin, AtMax bool
	Everywhere   bool
	Rule         string
	Page         int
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
func (a Args) Bulk() bool { return a.All || a.Query().Many() }

// Limits reports whether a bound was given.
func (a Args) Limits() bool { return a.Min != nil || a.Max != nil || a.Own.Limits() }

// Counted reports whether a count to hold was given.
func (a Args) Counted() bool { return a.Replicas != nil || a.Own.Replicas != "" }

// Timed reports whether a length or an end was given.
func (a Args) Timed() bool { return a.Forever || a.For > 0 || !a.Until.IsZero() }

// Text is the command as it can be parsed again.
func (a Args) Text() string { return asDelivered(a.text, a.mentions) }

// Typed is the command as a person would read it.
func (a Args) Typed() string { return a.text }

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
type Error struct {
	Text string
	// Loose is true if the text may be everyday words for a command: it has no verb, or a verb that reads and words to spare.
	Loose bool
}

func (e *Error) Error() string { return e.Text }

func mistake(parts ...string) error { return &Error{Text: strings.Join(parts, "")} }

func loose(err error, is bool) error { return &Error{Text: err.Error(), Loose: is} }

// Query is how the command names objects.
func (a Args) Query() lookup.Query {
	return lookup.Query{
		Target: a.Target, More: a.More, Selector: a.Selector, Namespace: a.Namespace, Cluster: a.Cluster, Everywhere: a.Everywhere,
	}
}
