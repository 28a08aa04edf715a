package command

import (
	"context"
	"slices"
	"sync"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/duration"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/parallel"
)

func (c *call) whoami(ctx context.Context, args grammar.Args) (view.Message, error) {
	clusters, err := c.clusters(args)
	if err != nil {
		return view.Message{}, err
	}
	var rights []view.Rights
	for _, args.Cluster = range clusters {
		there, err := c.rights(ctx, args)
		if err != nil && len(clusters) == 1 {
			return view.Message{}, err
		} else if err != nil {
			c.reach.miss(args.Cluster)
		}
		rights = append(rights, there...)
	}
	settings, remarks := c.caller.settings, slices.Clone(c.caller.remarks)
	if c.config.AlertsOnly {
		remarks = append(remarks, "I am installed for alerts only, so nobody can pause or resume through me.")
	}
	if !c.caller.listed {
		remarks = append(remarks, notListed)
	}
	if settings.Namespace != "" {
		remarks = append(remarks, "Bare names are looked up in `"+string(settings.Namespace)+"` first.")
	}
	if settings.Cluster != "" {
		remarks = append(remarks, "Without `--cluster`, commands mean `"+string(settings.Cluster)+"`.")
	}
	if settings.RequireReason {
		remarks = append(remarks, "Every pause needs a reason.")
	}
	if most := settings.MaxDuration.Duration; most > 0 {
		remarks = append(remarks, "A pause can last at most `"+duration.Format(most)+"`.")
	}
	if c.Config.Fault() != nil {
		remarks = append(remarks, "My config file has a bad edit, so this is by the last good one.")
	}
	return view.WhoAmI(view.Identity{User: c.caller.subject.User, Groups: c.caller.subject.Groups, Rights: rights, Remarks: remarks}), nil
}

// rights lists what the caller may do everywhere, and then each namespace where they may do more.
// Kubernetes cannot list another subject's rights, so we ask about each namespace that has an autoscaler.
func (c *call) rights(ctx context.Context, args grammar.Args) ([]view.Rights, error) {
	entries, err := c.cached(ctx, args, inNamespace(args.Namespace))
	if err != nil {
		return nil, err
	}
	typed := c.asTyped(args)
	everywhere := map[string][]string{}
	var rights []view.Rights
	for _, kind := range keda.Kinds() {
		if everywhere[kind], err = c.verbs(ctx, api.ObjectRef{Cluster: typed.Cluster, Kind: kind}); err != nil {
			return nil, err
		}
		if len(everywhere[kind]) > 0 {
			rights = append(rights, view.Rights{Cluster: typed.Cluster, Resource: keda.Resource(kind), Verbs: everywhere[kind]})
		}
	}
	if typed.Namespace != "" {
		entries = slices.Insert(entries, 0, entry{ObjectRef: typed})
	}
	var mutex sync.Mutex
	granted := map[api.ObjectRef][]string{}
	more, err := parallel.Filter(ctx, scopes(entries), func(ctx context.Context, scope api.ObjectRef) (bool, error) {
		verbs, err := c.verbs(ctx, scope)
		mutex.Lock()
		defer mutex.Unlock()
		granted[scope] = verbs
		return len(verbs) > len(everywhere[scope.Kind]), err
	})
	for _, scope := range more {
		rights = append(rights, view.Rights{Cluster: scope.Cluster, Namespace: scope.Namespace, Resource: keda.Resource(scope.Kind), Verbs: granted[scope]})
	}
	return rights, err
}

func (c *call) verbs(ctx context.Context, scope api.ObjectRef) ([]string, error) {
	var verbs []string
	for _, verb := range []authz.Verb{authz.Read, authz.Freeze, authz.Pause, authz.Resume, verbSilence, verbSchedule} {
		if verb == authz.Freeze && scope.Kind == keda.ScaledJob {
			continue
		}
		allowed, err := c.may(ctx, verb, scope)
		if err != nil {
			return nil, err
		}
		if allowed {
			verbs = append(verbs, string(verb))
		}
	}
	return verbs, nil
}
