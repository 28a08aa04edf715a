package send

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/access"
)

// directoryMaxAge is how long a deactivation can go unnoticed.
const directoryMaxAge = time.Minute

// App is whose the bot token is, and what it may do.
type App struct {
	Name, Workspace string
	Scopes          []string
}

// Scopes maps each scope that the bot needs to what it is for.
func Scopes() map[string]string {
	return map[string]string{
		"commands": "receive /keda", "chat:write": "post", "users:read": "refuse guests and read a time zone",
		"usergroups:read": "read user groups",
		"channels:read":   "see who is in a public channel", "groups:read": "see who is in a private channel",
	}
}

// CheckToken asks Slack, afresh, whose token this is.
func (c *Client) CheckToken(ctx context.Context) (App, error) {
	self, err := c.authTest(ctx)
	if err != nil {
		return App{}, err
	}
	return App{Name: self.User, Workspace: self.Team,
		Scopes: strings.Fields(strings.ReplaceAll(self.Header.Get("X-OAuth-Scopes"), ",", " "))}, nil
}

func (c *Client) authTest(ctx context.Context) (self *slack.AuthTestResponse, err error) {
	err = c.call(ctx, "auth.test", "", func() (err error) {
		self, err = c.api.AuthTestContext(ctx)
		return err
	})
	return self, err
}

// Channel is what Slack's directory says about a channel.
type Channel struct {
	Name                      string
	Private, Archived, HasBot bool
}

// Channel looks a channel up. A private one can be seen only from inside.
func (c *Client) Channel(ctx context.Context, id string) (channel Channel, err error) {
	err = c.call(ctx, "conversations.info", "", func() error {
		info, err := c.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: id})
		if err == nil {
			channel = Channel{Name: info.Name, Private: info.IsPrivate, Archived: info.IsArchived, HasBot: info.IsMember}
		}
		return err
	})
	return channel, err
}

func (c *Client) workspace(ctx context.Context) (*slack.AuthTestResponse, error) {
	return c.self.Get(ctx, "", c.authTest)
}

// Member looks a user up.
func (c *Client) Member(ctx context.Context, id string) (access.Member, error) {
	home, err := c.workspace(ctx)
	if err != nil {
		return access.Member{}, err
	}
	user, err := c.users.Get(ctx, id, func(ctx context.Context) (user *slack.User, err error) {
		err = c.call(ctx, "users.info", "", func() (err error) {
			user, err = c.api.GetUserInfoContext(ctx, id)
			return err
		})
		return user, err
	})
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
