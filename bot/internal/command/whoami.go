package command

import (
	"context"
	"slices"
	"sync"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/scheduler"
)

// identities serves whoami.
type identities struct{ config *config.Live }

func (i identities) whoami(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	clusters, err := c.search.Clusters(args.Query())
	if err != nil {
		return view.Message{}, err
	}
	var rights []view.Rights
	for _, args.Cluster = range clusters {
		there, err := rightsIn(ctx, c, args)
		if err != nil && len(clusters) == 1 {
			return view.Message{}, err
		} else if err != nil {
			c.search.LeaveOut(args.Cluster)
		}
		rights = append(rights, there...)
	}
	settings, remarks := c.Caller.Settings, slices.Clone(c.Caller.Remarks)
	if c.Caller.Config.AlertsOnly {
		remarks = append(remarks, "I am installed for alerts only, so nobody can pause or resume through me.")
	}
	if !c.Caller.Listed {
		remarks = append(remarks, access.NotListed)
	}
	if settings.Namespace != "" {
		remarks = append(remarks, "Bare names are looked up in `"+string(settings.Namespace)+"` first.")
	}
	if settings.Cluster != "" {
		remarks = append(remarks, "Without `--cluster`, commands mean `"+string(settings.Cluster)+"`.")
	}
	if settings.NeedsReason() {
		remarks = append(remarks, "Every pause and limit needs a reason.")
	}
	if most := settings.MaxDuration.Duration; most > 0 {
		remarks = append(remarks, "A pause or a limit can last at most `"+scheduler.FormatDuration(most)+"`.")
	}
	if i.config.Fault() != nil {
		remarks = append(remarks, "My config file has a bad edit, so this is by the last good one.")
	}
	return view.WhoAmI(view.Identity{User: c.Caller.Subject.User, Groups: c.Caller.Subject.Groups, Rights: rights, Remarks: remarks}), nil
}

// rightsIn lists what the caller may do everywhere, and then each namespace where they may do more.
// Kubernetes cannot list another subject's rights, so we ask about each namespace that has an autoscaler.
func rightsIn(ctx context.Context, c *call, args grammar.Args) ([]view.Rights, error) {
	entries, err := c.search.Unchecked(ctx, args.Query(), lookup.InNamespace(args.Namespace))
	if err != nil {
		return nil, err
	}
	typed := c.search.AsTyped(args.Query())
	everywhere := map[string][]string{}
	var rights []view.Rights
	for _, kind := range keda.Kinds() {
		if everywhere[kind], err = verbsOn(ctx, c.Caller, api.ObjectRef{Cluster: typed.Cluster, Kind: kind}); err != nil {
			return nil, err
		}
		if len(everywhere[kind]) > 0 {
			rights = append(rights, view.Rights{Cluster: typed.Cluster, Resource: keda.Resource(kind), Verbs: everywhere[kind]})
		}
	}
	if typed.Namespace != "" {
		entries = slices.Insert(entries, 0, lookup.Entry{ObjectRef: typed})
	}
	var mutex sync.Mutex
	granted := map[api.ObjectRef][]string{}
	scopes := c.search.WorthAsking(lookup.Scopes(entries))
	more, err := parallel.Filter(ctx, scopes, func(ctx context.Context, scope api.ObjectRef) (bool, error) {
		verbs, err := verbsOn(ctx, c.Caller, scope)
		mutex.Lock()
		defer mutex.Unlock()
		granted[scope] = verbs
		return len(verbs) > len(everywhere[scope.Kind]), err
	})
	for _, scope := range more {
		rights = append(rights, view.Rights{Cluster: scope.Cluster, Namespace: scope.Namespace,
			Resource: keda.Resource(scope.Kind), Verbs: granted[scope]})
	}
	return rights, err
}

func verbsOn(ctx context.Context, caller *access.Caller, scope api.ObjectRef) ([]string, error) {
	var verbs []string
	for _, verb := range []authz.Verb{authz.Read, authz.Freeze, authz.Pause, authz.Resume, authz.Limit, authz.Silence, authz.Schedule} {
		if verb == authz.Freeze && scope.Kind == keda.ScaledJob || verb == authz.Limit && !caller.Config.AllowLimits {
			continue
		}
		allowed, err := caller.May(ctx, verb, scope)
		if err != nil {
			return nil, err
		}
		if allowed {
			verbs = append(verbs, string(verb))
		}
	}
	return verbs, nil
}
