package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kedabot/kedabot/internal/change/intent"
)

// count is a flag for a number of replicas. pflag's own integers read 010 as 8.
type count int32

func (c *count) String() string { return strconv.Itoa(int(*c)) }
func (*count) Type() string     { return "count" }

func (c *count) Set(text string) error {
	parsed, ok := intent.ParseCount(text)
	if !ok {
		return errors.New("give a whole number, like 0 or 3; it cannot be below zero")
	}
	*c = count(parsed)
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
