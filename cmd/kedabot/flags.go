package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kedabot/kedabot/internal/change/intent"
)

// count is a flag for a number of replicas, or one of some words. pflag's own integers read 010 as 8.
type count struct {
	words []string
	// Once it has been set, it has a number or a word.
	number *int32
	word   string
}

func (c *count) String() string {
	if c.number == nil {
		return c.word
	}
	return fmt.Sprint(*c.number)
}

func (*count) Type() string { return "count" }

func (c *count) Set(text string) error {
	switch number, ok := intent.ParseCount(text); {
	case ok:
		c.number, c.word = &number, ""
	case slices.Contains(c.words, text):
		c.number, c.word = nil, text
	default:
		return fmt.Errorf("give a whole number, like 0 or 3, or %s; it cannot be below zero", strings.Join(c.words, " or "))
	}
	return nil
}

var flagLike = regexp.MustCompile(`^--$|^--?[a-zA-Z][\w-]*(=|$)`)

// checkValues refuses a flag that would take the next flag as its value, as in --reason $EMPTY --wait.
func checkValues(root *cobra.Command, args []string) error {
	command, args, _ := root.Find(args) // Execute reports an unknown command
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.AddFlagSet(command.LocalFlags())
	flags.Usage = func() {}
	for i, arg := range args {
		err := flags.ParseAll(args[:i], func(*pflag.Flag, string) error { return nil })
		if waiting, is := errors.AsType[*pflag.ValueRequiredError](err); is && flagLike.MatchString(arg) {
			return usageError(fmt.Errorf("--%s needs a value, but a flag follows it: give one, or write --%[1]s=VALUE if that begins with a dash",
				waiting.GetFlag().Name))
		}
	}
	return nil
}
