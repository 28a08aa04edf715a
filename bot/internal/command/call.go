package command

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/hold"
)

// call is one request on its way.
type call struct {
	request.Origin
	delivery transport.Request
	reply    *send.Replier
	fleet    fleet.Fleet
	journal  *journal.Journal
	search   *lookup.Search
	ahead    *hold.Ahead

	// onlyReads is true for a request that could never change anything.
	onlyReads bool
	// confirms names the question that it agrees to, if any.
	confirms string
	// byHand is the kubectl command that would do the same, if there is one.
	byHand string
	// verb and outcome are for the metrics.
	verb, outcome string
}

func (c *call) actAs(caller *access.Caller) {
	c.Caller, c.search = caller, lookup.NewSearch(c.fleet, caller)
}

// one finds the object that a command names. An ambiguous name ends the request with the commands to choose from.
func (c *call) one(ctx context.Context, args grammar.Args, verb authz.Verb) (lookup.Entry, error) {
	found, err := c.search.One(ctx, args.Query(), lookup.Always(verb))
	if ambiguous, is := errors.AsType[*lookup.Ambiguous](err); is {
		question := whichTarget(args, ambiguous.Candidates, len(c.fleet) > 1)
		return found, refuseWith(err, view.Choices(question.text, &api.Operation{Spec: api.OperationSpec{Choices: question.choices}}))
	}
	return found, err
}

// many finds the objects that a command names, and with held only those that are paused or limited.
func (c *call) many(ctx context.Context, args grammar.Args, verbFor lookup.VerbFor, held bool) ([]lookup.Entry, error) {
	entries, err := c.search.Many(ctx, args.Query(), verbFor, held)
	if err != nil {
		return nil, err
	}
	if question, needed := whichCluster(args, entries); needed {
		return nil, c.ask(ctx, args, question)
	}
	if len(entries) > api.MaxTargets {
		return nil, refusal.New(fmt.Sprintf("That covers %d autoscalers, and one command can change %d. "+
			"Split it with `-n`, `-l` or a glob.", len(entries), api.MaxTargets))
	}
	return entries, nil
}

// named is one or many, as the command has it.
func (c *call) named(ctx context.Context, args grammar.Args, verb authz.Verb, held bool) ([]lookup.Entry, error) {
	if args.Bulk() {
		return c.many(ctx, args, lookup.Always(verb), held)
	}
	found, err := c.one(ctx, args, verb)
	return []lookup.Entry{found}, err
}

// oneToExplain is one, for a command that takes a plain HPA too.
func (c *call) oneToExplain(ctx context.Context, args grammar.Args) (lookup.Entry, error) {
	found, err := c.one(ctx, args, authz.Read)
	if plain, is := errors.AsType[*lookup.PlainHPA](err); is {
		return plain.Entry, nil
	}
	return found, err
}

type (
	// runner serves a command, and actionRunner a button or its form. Each returns what to show the caller, if anything.
	runner       func(context.Context, *call, grammar.Args) (view.Message, error)
	actionRunner func(context.Context, *call, view.Action) (view.Message, error)
)

// reading makes a command that only reads say so if its answer is stale.
func reading(run runner) runner {
	return func(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
		c.onlyReads = true
		message, err := run(ctx, c, args)
		if err != nil {
			return message, err
		}
		clusters, err := c.search.Clusters(args.Query())
		for _, id := range clusters {
			if since := c.fleet[id].StaleSince(); !since.IsZero() && !slices.Contains(c.search.Unreached(), id) {
				message = view.WithStaleNote(message, id, since)
			}
		}
		return message, err
	}
}

// needsUnit refuses a bare number where it can only be meant as a duration.
func needsUnit(args grammar.Args) error {
	if len(args.Readings) > 0 {
		return refusal.New("A duration needs a unit, like `" + args.Readings[0] + "`.")
	}
	return nil
}
