// Package refusal is how any part of the bot turns a request down on purpose. Every other error is the bot failing.
package refusal

import "github.com/kedabot/kedabot/internal/config"

// Error is a request that was turned down before anything was changed.
type Error struct {
	// Text says why, and what to do, to whoever asked. It may set names off in backticks.
	Text string
	// Commands do the same by hand.
	Commands []string
	// Needless is true if things are as the request wants them already, so that nobody has made a mistake.
	Needless bool
}

func (e *Error) Error() string { return e.Text }

// New turns a request down.
func New(text string) error { return &Error{Text: text} }

// Needless answers a request that has nothing to do.
func Needless(text string) error { return &Error{Text: text, Needless: true} }

// ByHand turns a request down, and gives the commands that do it.
func ByHand(text string, commands ...string) error { return &Error{Text: text, Commands: commands} }

// Command sets off a command for people to type, such as "list --paused". The front end puts its own name in place of the default.
func Command(words string) string { return "`" + config.DefaultCommand + " " + words + "`" }
