package send

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/change/access"
)

// directoryMaxAge is how long a deactivation can go unnoticed.
const directoryMaxAge = time.Minute

func (c *Client) workspace(ctx context.Context) (*slack.AuthTestResponse, error) {
	return c.self.Get(ctx, "", func(ctx context.Context) (self *slack.AuthTestResponse, err error) {
		err = c.call(ctx, "auth.test", "", func() (err error) {
			self, err = c.api.AuthTestContext(ctx)
			return err
		})
		return self, err
	})
}

// Self returns the ID and the name of the bot's own user.
func (c *Client) Self(ctx context.Context) (id, name string, _ error) {
	self, err := c.workspace(ctx)
	if err != nil {
		return "", "", err
	}
	return self.UserID, self.User, nil
}

func (c *Client) user(ctx context.Context, id string) (*slack.User, error) {
	return c.users.Get(ctx, id, func(ctx context.Context) (user *slack.User, err error) {
		err = c.call(ctx, "users.info", "", func() (err error) {
			user, err = c.api.GetUserInfoContext(ctx, id)
			return err
		})
		return user, err
	})
}

// Member looks a user up.
func (c *Client) Member(ctx context.Context, id string) (access.Member, error) {
	home, err := c.workspace(ctx)
	if err != nil {
		return access.Member{}, err
	}
	user, err := c.user(ctx, id)
	if rejectedWith(err, "user_not_found", "user_not_visible") {
		return access.Member{Barred: "you are not a member of this workspace"}, nil
	}
	if err != nil {
		return access.Member{}, err
	}
	zone, err := time.LoadLocation(user.TZ)
	if err != nil || user.TZ == "" {
		zone = time.FixedZone("", user.TZOffset)
	}
	return access.Member{Name: user.Name, Zone: zone, Barred: barred(user, home)}, nil
}

func barred(user *slack.User, home *slack.AuthTestResponse) string {
	sameOrganisation := user.TeamID != "" && user.TeamID == home.TeamID ||
		home.EnterpriseID != "" && (user.TeamID == home.EnterpriseID || user.Enterprise.EnterpriseID == home.EnterpriseID)
	switch {
	case user.Deleted:
		return "your account is deactivated"
	case user.IsStranger || !sameOrganisation:
		return "you belong to another organisation"
	case user.IsRestricted || user.IsUltraRestricted:
		return "you are a guest in this workspace"
	case user.IsBot:
		return "you are a bot"
	}
	return ""
}

// InChannel reports whether the user belongs to the channel now.
func (c *Client) InChannel(ctx context.Context, channel, user string) (bool, error) {
	page := &slack.GetUsersInConversationParameters{ChannelID: channel, Limit: 1000}
	for {
		var members []string
		var next string
		err := c.call(ctx, "conversations.members", "", func() (err error) {
			members, next, err = c.api.GetUsersInConversationContext(ctx, page)
			return err
		})
		if CannotPostThere(err) {
			return false, fmt.Errorf("%w: %w", access.ErrHiddenChannel, err)
		}
		if found := slices.Contains(members, user); found || err != nil || next == "" {
			return found, err
		}
		page.Cursor = next
	}
}
