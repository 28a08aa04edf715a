// Package terminal pauses, resumes and explains from a command line, under the caller's own credentials.
// It needs no running bot, and uses the bot's mechanics and verdicts.
package terminal

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// startWithin bounds all that comes before a change, and the change itself.
const startWithin = 30 * time.Second

// Subject is the objects that a command names, and how to reach them.
type Subject struct {
	Access *rest.Config
	// Namespace is that of a target which names none.
	Namespace string
	Query     lookup.Query
}

// Many reports whether it is about many objects, or may be.
func (s Subject) Many() bool { return s.Query.Many() || s.Query.Target.Name == "" }

func (s Subject) members() api.Members {
	members := api.Members{Selector: s.Query.Selector}
	for _, target := range s.Query.Targets() {
		pattern := s.Query.Pattern(target, s.Namespace)
		pattern.Cluster = api.LocalCluster
		members.Patterns = append(members.Patterns, pattern)
	}
	return members
}

// session is one command's view of its objects.
type session struct {
	cluster *fleet.Cluster
	direct  *hold.Direct
	// found has no duplicates. It may be empty, unless a name was given.
	found []api.ObjectRef
}

// open calls use while the caches of the namespaces run. Those hold what the caller may list, and add to what can be told.
func (s Subject) open(ctx context.Context, use func(context.Context, session) error) error {
	members := s.members()
	var namespaces []string
	for _, pattern := range members.Patterns {
		namespaces = append(namespaces, pattern.Namespace)
	}
	if namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces))); namespaces[0] == "" {
		namespaces = nil
	}
	connection, err := connect(s.Access, namespaces...)
	if err != nil {
		return err
	}
	cluster := connection.Cluster
	var running parallel.Group
	defer running.Wait()
	ctx, stop := context.WithCancel(klog.NewContext(ctx, logr.Discard()))
	defer stop()
	starting, cancel := context.WithTimeout(ctx, startWithin)
	defer cancel()

	// Asking live comes first, so that a cluster which cannot be used is reported at once.
	named := make([][]api.ObjectRef, len(members.Patterns))
	err = parallel.Each(len(named), func(i int) (err error) {
		named[i], err = findLive(starting, cluster, members.Patterns[i])
		return err
	})
	if err != nil {
		return err
	}
	running.Go(ctx, cluster.Run)
	if err := cluster.Inventory.AwaitSync(starting); err != nil {
		return err
	}
	found, err := findCached(cluster, members, named)
	if err != nil {
		return err
	}
	return use(ctx, session{cluster, hold.NewDirect(connection, cluster.Server.Identity(starting)), found})
}

func connect(access *rest.Config, namespaces ...string) (fleet.Connection, error) {
	return fleet.Connect(access, fleet.Options{ID: api.LocalCluster, Namespaces: namespaces}, slog.New(slog.DiscardHandler))
}
