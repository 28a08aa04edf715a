package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"
)

// File holds the settings of the optional config file.
type File struct {
	// Clusters are those beside the bot's own. They are read at start-up only.
	Clusters map[ClusterID]Cluster `yaml:"clusters"`
	Channels map[ChannelID]Channel `yaml:"channels"`
	// ChannelDefaults hold for every channel that does not set them, direct messages included.
	ChannelDefaults Guardrails `yaml:"channelDefaults"`
	// UserGroups gives the members of a Slack user group further Kubernetes groups, in any channel.
	UserGroups map[UserGroupID][]Group `yaml:"userGroups"`
	Alerts     Alerts                  `yaml:"alerts"`
	Reminders  Reminders               `yaml:"reminders"`
	Admission  Admission               `yaml:"admission"`
	History    History                 `yaml:"history"`
	// SlashCommand is the name shown in hints until the first command arrives. It is read at start-up only.
	SlashCommand SlashCommand `yaml:"slashCommand"`
	// ConfirmTimeout is how long a change may go unconfirmed before the bot says what is wrong.
	ConfirmTimeout Duration `yaml:"confirmTimeout"`
	// DefaultTolerance is the HPA controller's, which the API does not reveal.
	DefaultTolerance Fraction `yaml:"defaultTolerance"`
	// KEDAVersion is that of the bot's own cluster, where its labels do not tell.
	KEDAVersion KEDAVersion `yaml:"kedaVersion"`
	// ArgoCDNamespace is where Argo CD keeps its settings, in each cluster that it runs in.
	ArgoCDNamespace Namespace `yaml:"argoCDNamespace"`
	// ReadLoad lets the bot ask KEDA for an object's metrics, which makes KEDA read their source.
	ReadLoad bool `yaml:"readLoad"`
	// AllowSpecChanges lets the bot set a tolerance. Without it and AllowLimits, the bot writes only annotations.
	AllowSpecChanges bool `yaml:"allowSpecChanges"`
	// AllowLimits lets the bot change minReplicaCount and maxReplicaCount for a while.
	AllowLimits bool `yaml:"allowLimits"`
	// MaxLimitFactor is how many times an object's own maximum a limit may allow. Zero is no bound.
	MaxLimitFactor Count `yaml:"maxLimitFactor"`
	// AlertsOnly keeps the bot from writing to autoscalers, even in a dry run.
	AlertsOnly bool `yaml:"alertsOnly"`
}

// Channel holds the settings of one Slack channel. The zero value suits a channel that has none.
type Channel struct {
	// Cluster is the one that is meant where none is named.
	Cluster ClusterRef `yaml:"cluster"`
	// Namespace is where bare names are looked up first.
	Namespace Namespace `yaml:"namespace"`
	// Groups are further Kubernetes groups that the channel acts as.
	Groups     []Group `yaml:"groups"`
	Guardrails `yaml:",inline"`
}

// Guardrails restrict what RBAC grants a channel.
type Guardrails struct {
	// Allow lists who may change things. Nil means every full member, and an empty list nobody.
	Allow []MemberID `yaml:"allow"`
	// RequireReason is nil if it is not set, so that a channel can turn the default off.
	RequireReason *bool    `yaml:"requireReason"`
	MaxDuration   Duration `yaml:"maxDuration"`
}

// NeedsReason reports whether every pause and limit must have one.
func (g Guardrails) NeedsReason() bool { return g.RequireReason != nil && *g.RequireReason }

// Reminders says when the owner of a pause is reminded.
type Reminders struct {
	// Default is the length of a pause that was given none.
	Default Duration `yaml:"default"`
	// Repeat is the gap between the first reminder and the second. Later gaps grow.
	Repeat Duration `yaml:"repeat"`
	// EscalateAfter is how many reminders may go unanswered before the object's alert routes are told.
	EscalateAfter Count `yaml:"escalateAfter"`
	// WarnBefore is how long before an automatic resume its owner is warned, but at most half of the pause.
	WarnBefore Duration `yaml:"warnBefore"`
}

// History says how many of the requests that have ended are kept, and for how long.
type History struct {
	MaxAge     Duration `yaml:"maxAge"`
	MaxRecords Count    `yaml:"maxRecords"`
}

// Defaults returns the settings that apply without a file.
func Defaults() *File {
	return &File{
		Alerts:           Alerts{Settle: Delay{30 * time.Second}, Sweep: Duration{time.Hour}},
		DefaultTolerance: 0.1,
		ArgoCDNamespace:  "argocd",
		ReadLoad:         true,
		Reminders: Reminders{
			Default: Duration{4 * time.Hour}, Repeat: Duration{time.Hour}, EscalateAfter: 2, WarnBefore: Duration{5 * time.Minute},
		},
		History:        History{MaxAge: Duration{30 * 24 * time.Hour}, MaxRecords: 1000},
		ConfirmTimeout: Duration{45 * time.Second}, // KEDA before 2.20 acts at its next poll, 30 s by default
	}
}

// maxFileSize is the most that a ConfigMap can hold.
const maxFileSize = 1 << 20

// Load reads the file at path. An empty path gives the defaults. rules are the names that it may refer to.
func Load(path string, rules []string) (*File, error) {
	if path == "" {
		return Defaults(), nil
	}
	data, err := readAtMost(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, rules)
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		err = fmt.Errorf("%s is larger than %d bytes", path, limit)
	}
	return data, errors.Join(err, file.Close())
}

// Probing reports whether admission is asked, in dry runs, if it would allow a pause.
func (f *File) Probing() bool { return !f.AlertsOnly && !f.Alerts.Rules["pause-blocked"].Off() }

// Channel returns a channel's settings, with the defaults filled in.
func (f *File) Channel(id string) Channel {
	channel, defaults := f.Channels[ChannelID(id)], f.ChannelDefaults
	if channel.Allow == nil {
		channel.Allow = defaults.Allow
	}
	channel.RequireReason = cmp.Or(channel.RequireReason, defaults.RequireReason)
	channel.MaxDuration = cmp.Or(channel.MaxDuration, defaults.MaxDuration)
	return channel
}

// GrantingUserGroups lists, in order, the user groups whose membership grants anything.
func (f *File) GrantingUserGroups() []UserGroupID {
	groups, allowed := slices.Collect(maps.Keys(f.UserGroups)), slices.Clone(f.ChannelDefaults.Allow)
	for _, channel := range f.Channels {
		allowed = append(allowed, channel.Allow...)
	}
	for _, id := range allowed {
		if id.IsUserGroup() {
			groups = append(groups, UserGroupID(id))
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}
