package command

import (
	"context"
	"fmt"
	"regexp"

	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/refusal"
)

var leadingMention = regexp.MustCompile(`^[\s\x{a0}]*<@(\w+)(?:\|[^>]*)?>[:,]?`)

// readMention leaves the command of a message that begins with the bot's name. People also mention it when they talk about it.
// A direct message needs no name.
func readMention(ctx context.Context, c *call, slack *send.Client) error {
	id, name, err := slack.Self(ctx)
	if err != nil {
		return fmt.Errorf("%w: %w", access.ErrDirectory, err)
	}
	lead, direct := leadingMention.FindStringSubmatch(c.delivery.Text), access.Direct(c.delivery.Channel)
	if !direct {
		c.reply.UseCommand("@" + name) // a slash command cannot be typed in a thread
	}
	if named := lead != nil && lead[1] == id; !named && direct {
		return nil
	} else if !named {
		return refusal.Needless("I changed nothing. To give me a command, start your message with my name, like `/keda help`.")
	}
	c.delivery.Text = c.delivery.Text[len(lead[0]):]
	return nil
}
