// Package access is the one gate: who is asking, and whether RBAC and the config allow what they ask.
// A failed lookup grants nothing.
package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/kube"
)

// directoryWithin allows for a short wait for the directory's rate limit.
const directoryWithin = 20 * time.Second

var (
	// ErrDirectory marks a failure to look someone up.
	ErrDirectory = errors.New("look up the caller")
	// ErrHiddenChannel is what a Directory returns for a channel whose members the bot may not see.
	ErrHiddenChannel = errors.New("the channel is closed to the bot")
)

// Member is what the directory says about a user.
type Member struct {
	Name string
	Zone *time.Location
	// Barred says why they may not use the bot at all. It is empty for a full member.
	Barred string
}

// Directory knows the people of the workspace.
type Directory interface {
	Member(ctx context.Context, user string) (Member, error)
	// UserGroups returns the members of each, by its ID.
	UserGroups(ctx context.Context) (map[string][]string, error)
	InChannel(ctx context.Context, channel, user string) (bool, error)
}

// Clusters answers for each cluster, by its ID.
type Clusters interface {
	Allowed(ctx context.Context, cluster string, subject authz.Subject, verb authz.Verb, resource authz.Resource) (bool, error)
	// LacksScaledJobs is true only if a scope is known to hold none.
	LacksScaledJobs(scope api.Scope) bool
}

// Gate identifies callers.
type Gate struct {
	Directory Directory
	Clusters  Clusters
	Config    *config.Live
	Log       *slog.Logger
}

// Caller is a person acting with one channel's rights, for the length of one request.
type Caller struct {
	api.Person
	Subject authz.Subject
	Zone    *time.Location
	// Config stays the same for the whole request. Settings are the channel's part of it.
	Config   *config.File
	Settings config.Channel
	// Listed is false if the channel has an allow list that they are not on.
	Listed bool
	// Remarks explain why they may have fewer rights than they expect.
	Remarks []string

	gate *Gate
	// granted holds the reviews that they have passed: finding an object and changing it ask the same, a moment apart.
	granted sync.Map
	// inChannel is true once they have been found in their channel.
	inChannel atomic.Bool
}

// Identify looks a user up, and refuses anyone who is not a full member of the workspace.
func (g *Gate) Identify(ctx context.Context, user, channel string) (*Caller, error) {
	ctx, cancel := context.WithTimeout(ctx, directoryWithin)
	defer cancel()
	member, err := g.Directory.Member(ctx, user)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDirectory, err)
	}
	if member.Barred != "" {
		return nil, refusal.New("I cannot act for you, because " + member.Barred + ". Ask a full member of this workspace.")
	}
	settings := g.Config.Current()
	caller := &Caller{
		Person: api.Person{User: user, Name: member.Name, Channel: channel}, Zone: member.Zone,
		Config: settings, Settings: settings.Channel(channel), gate: g,
	}
	userGroups := caller.userGroups(ctx)
	caller.Listed = caller.Settings.Allow == nil || slices.ContainsFunc(caller.Settings.Allow, func(id config.MemberID) bool {
		return string(id) == user || slices.Contains(userGroups, config.UserGroupID(id))
	})
	var groups []string
	for _, group := range caller.Settings.Groups {
		groups = append(groups, string(group))
	}
	for _, userGroup := range userGroups {
		for _, group := range settings.UserGroups[userGroup] {
			groups = append(groups, string(group))
		}
	}
	caller.Subject = authz.NewSubject(user, channel, groups...)
	return caller, nil
}

// userGroups returns the caller's user groups, of those that the config mentions. One that cannot be looked up
// grants nothing, but does not cost the caller their other rights.
func (c *Caller) userGroups(ctx context.Context) []config.UserGroupID {
	mentioned := slices.Collect(maps.Keys(c.Config.UserGroups))
	for _, id := range c.Settings.Allow {
		if id.IsUserGroup() {
			mentioned = append(mentioned, config.UserGroupID(id))
		}
	}
	if len(mentioned) == 0 {
		return nil
	}
	all, err := c.gate.Directory.UserGroups(ctx)
	slices.Sort(mentioned)
	var memberOf []config.UserGroupID
	var unread []string
	for _, group := range slices.Compact(mentioned) {
		if members, known := all[string(group)]; !known {
			unread = append(unread, string(group))
		} else if slices.Contains(members, c.User) {
			memberOf = append(memberOf, group)
		}
	}
	if len(unread) > 0 {
		c.gate.Log.WarnContext(ctx, "cannot read a user group", "groups", unread, "error", cmp.Or(err, errors.New("not in the directory")))
		c.Remarks = append(c.Remarks, "I could not read the user group `"+strings.Join(unread,
			"` or `")+"`, so it grants nothing just now.")
	}
	return memberOf
}

// Direct reports whether a channel is someone's direct messages. A user's ID stands for theirs with the bot.
func Direct(channel string) bool { return strings.IndexAny(channel, "DUW") == 0 }

// In returns the caller with another channel's rights, if they are in that channel. If not, they keep their own, with a remark.
func (c *Caller) In(ctx context.Context, channel string) (*Caller, error) {
	if channel == c.Channel {
		return c, nil
	}
	member, err := c.gate.Directory.InChannel(ctx, channel, c.User)
	switch {
	case err != nil:
		c.gate.Log.WarnContext(ctx, "cannot read a channel's members", "channel", channel, "error", err)
		c.Remarks = append(c.Remarks,
			"I cannot see who is in the channel where this began, so its rights do not count here. Type the command there instead.")
	case !member:
		c.Remarks = append(c.Remarks, "You are no longer in the channel where this began, so its rights do not count here.")
	default:
		return c.gate.Identify(ctx, c.User, channel)
	}
	return c, nil
}

// DefaultLength is that of a pause which was given none.
func (c *Caller) DefaultLength() time.Duration {
	return kube.Soonest(c.Config.Reminders.Default.Duration, c.Settings.MaxDuration.Duration)
}
