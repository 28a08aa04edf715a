package send

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/kube"
)

// Slack allows 20 listings of the user groups a minute across all instances, so requests read a cached copy.
const (
	loadGroupsEvery  = 30 * time.Second
	retryGroupsAfter = 10 * time.Second
	// groupsMaxAge is long enough to ride out a rate limit. An older copy grants nothing.
	groupsMaxAge = 2 * time.Minute
	// firstGroupsWithin leaves a form time to open.
	firstGroupsWithin = 1500 * time.Millisecond
)

// userGroups holds the cached groups, and the error of the latest attempt to load them.
type userGroups struct {
	mutex   sync.Mutex
	members map[string][]string
	askedAt time.Time
	err     error
}

// FollowUserGroups keeps the user groups loaded whenever they are wanted, until ctx ends.
func (c *Client) FollowUserGroups(ctx context.Context, wanted func() bool) {
	for pause := time.Duration(0); kube.Sleep(ctx, pause); {
		switch {
		case !wanted():
			pause = time.Second
		case c.LoadUserGroups(ctx) != nil:
			pause = retryGroupsAfter
		default:
			pause = loadGroupsEvery
		}
	}
}

// LoadUserGroups asks Slack for every user group and its members, in one call.
func (c *Client) LoadUserGroups(ctx context.Context) error {
	var listed []slack.UserGroup
	var askedAt time.Time
	err := c.call(ctx, "usergroups.list", "", func() (err error) {
		askedAt = time.Now()
		listed, err = c.api.GetUserGroupsContext(ctx, slack.GetUserGroupsOptionIncludeUsers(true))
		return err
	})
	c.groups.mutex.Lock()
	defer c.groups.mutex.Unlock()
	c.groups.err = err
	if err != nil {
		return err
	}
	c.groups.members, c.groups.askedAt = map[string][]string{}, askedAt
	for _, group := range listed {
		c.groups.members[group.ID] = group.Users
	}
	return nil
}

// UserGroups returns the members of each user group, as last loaded. The map is shared: do not change it.
func (c *Client) UserGroups(ctx context.Context) (members map[string][]string, err error) {
	ctx, cancel := context.WithTimeout(ctx, firstGroupsWithin)
	defer cancel()
	kube.Await(ctx, func() bool {
		c.groups.mutex.Lock()
		defer c.groups.mutex.Unlock()
		if time.Since(c.groups.askedAt) < groupsMaxAge {
			members = c.groups.members
		}
		err = c.groups.err
		return members != nil || err != nil
	})
	if members == nil {
		return nil, cmp.Or(err, errors.New("no recent list of user groups has come from Slack"))
	}
	return members, nil
}
