// Package command turns what people type and click into an intent or a query, and the outcome into a view.
// It holds one table of verbs and one of buttons, and decides nothing about rights.
package command

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/notify"
	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/alert/remedy"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/hold/window"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// decideWithin bounds everything before a change starts, so that a dead API server gets a prompt answer.
const decideWithin = 15 * time.Second

// Needs is what the package is given.
type Needs struct {
	Gate     *access.Gate
	Fleet    fleet.Fleet
	Journal  *journal.Journal
	Editor   *request.Editor
	Pauses   *hold.Service
	Alerts   *alert.Service
	Windows  *window.Service
	HPAs     *remedy.HPAs
	Slack    *send.Client
	Notifier notify.Notifier
	// FormKey signs what a form carries. Every instance must have the same.
	FormKey string
	// Served is notified of each request: what it was, how it ended and how long that took.
	Served func(command, outcome string, took time.Duration)
	Log    *slog.Logger
}

// parts are the small handlers that the tables name. Each holds only what it uses.
type parts struct {
	reads      reads
	checks     checks
	identities identities
	pauses     pauses
	pauseForm  pauseForm
	clicks     pauseClicks
	amendments amendments
	silences   silences
	windows    windows
	tolerances tolerances
	removals   removals
	questions  questions
	handOvers  handOvers
}

// Handler implements transport.Handler.
type Handler struct {
	needs     Needs
	forms     forms
	pauseForm pauseForm
	failures  failures
	home      home
	guesses   guesses
	commands  []command
	overview  runner
	buttonFor func(view.Verb) button
}

// NewHandler makes no request.
func NewHandler(needs Needs) *Handler {
	h := &Handler{
		needs:    needs,
		forms:    forms{key: needs.FormKey, slack: needs.Slack, log: needs.Log},
		failures: failures{fleet: needs.Fleet, journal: needs.Journal, log: needs.Log},
		home:     home{slack: needs.Slack, pauses: needs.Pauses.Reader, schedules: needs.Windows.Schedules, local: needs.Fleet[api.LocalCluster]},
	}
	changer := changer{requests: needs.Pauses.Requests}
	changes := pauses{changer: changer, fleet: needs.Fleet, reader: needs.Pauses.Reader}
	h.pauseForm = pauseForm{pauses: changes, forms: h.forms, reviews: kube.NewMemo[bool](lookup.SuggestFor)}
	p := parts{
		reads: reads{
			fleet: needs.Fleet, pauses: needs.Pauses.Reader, alerts: needs.Alerts, schedules: needs.Windows.Schedules, journal: needs.Journal,
		},
		checks:     checks{fleet: needs.Fleet, alerts: needs.Alerts},
		identities: identities{config: needs.Gate.Config},
		pauses:     changes,
		pauseForm:  h.pauseForm,
		clicks:     pauseClicks{changer: changer, buttons: needs.Pauses.Buttons, journal: needs.Journal, turns: &parallel.Locks{}},
		amendments: amendments{
			changer: changer, fleet: needs.Fleet, reader: needs.Pauses.Reader, amender: needs.Pauses.Amender,
			buttons: needs.Pauses.Buttons, forms: h.forms,
		},
		silences:   silences{alerts: needs.Alerts, forms: h.forms},
		windows:    windows{schedules: needs.Windows.Schedules, requests: needs.Windows.Requests, journal: needs.Journal},
		tolerances: tolerances{fleet: needs.Fleet, editor: needs.Editor},
		removals:   removals{journal: needs.Journal, alerts: needs.Alerts, editor: needs.Editor, hpas: needs.HPAs},
		questions:  questions{changer: changer, journal: needs.Journal, editor: needs.Editor, run: h.run},
	}
	p.handOvers = handOvers{amendments: p.amendments, slack: needs.Slack, windows: p.windows, failures: h.failures}
	h.guesses = guesses{holds: needs.Pauses.Reader, run: h.runParsed}
	h.commands, h.overview, h.buttonFor = table(p), reading(p.reads.overview), p.buttonFor
	return h
}

// Handle answers one request.
func (h *Handler) Handle(ctx context.Context, delivery transport.Request) {
	began := time.Now()
	if delivery.Form != nil {
		var valid bool
		delivery, valid = h.forms.placed(ctx, delivery)
		if !valid {
			return
		}
	}
	if delivery.Command != "" {
		h.needs.Slack.UseCommand(delivery.Command)
		delivery.Text = strings.TrimPrefix(delivery.Text, delivery.Command+" ") // pasted with its name
	}
	c := &call{delivery: delivery, fleet: h.needs.Fleet, journal: h.needs.Journal, verb: "unknown", outcome: "ok"}
	c.reply = h.needs.Slack.Replier(send.Caller{
		User: delivery.User, Channel: delivery.Channel, Thread: delivery.Thread, ResponseURL: delivery.ResponseURL,
		Prompt: replaces(delivery.Click),
	})
	c.Name, c.Thread, c.Reply = api.OperationName(delivery.ID), delivery.Thread, h.needs.Notifier.Answering(c.reply)
	if delivery.InHome() {
		c.Reply = h.needs.Notifier
	}
	defer func() { h.needs.Served(c.verb, c.outcome, time.Since(began)) }()

	var message view.Message
	var err error
	if panicked := parallel.Guard(func() { message, err = h.serve(ctx, c) }); panicked != nil {
		err = panicked // whoever has asked still needs an answer
	}
	if question, is := errors.AsType[*asked](err); is {
		message = question.message
	} else if err != nil {
		var answer bool
		message, answer = h.failures.explain(ctx, c, err)
		if !answer {
			return
		}
	}
	if c.search != nil && !message.Empty() {
		message = view.WithUnreached(message, c.search.Unreached())
	}
	switch {
	case delivery.InHome():
		err = h.home.publish(ctx, c, message)
	case message.Empty():
		err = c.reply.Dismiss(ctx)
	default:
		err = c.reply.Privately(ctx, message)
	}
	if err != nil {
		h.needs.Log.ErrorContext(ctx, "could not reply", "error", err, "user", delivery.User, "channel", delivery.Channel)
	}
}

func (h *Handler) serve(ctx context.Context, c *call) (view.Message, error) {
	if c.delivery.Mention {
		if err := readMention(ctx, c, h.needs.Slack); err != nil {
			return view.Message{}, err
		}
	}
	if c.delivery.Late {
		return view.Message{}, refusal.New("That took a minute or more to reach me, so I changed nothing. Try again if you still want it. " +
			"If this keeps happening, tell whoever runs me to check my clock.")
	}
	// Help tells nothing of the cluster, so a guest may read it, and it needs no lookup.
	if args, err := grammar.Parse(c.delivery.Text, syntaxes(), time.Now()); err == nil && args.Verb == "help" {
		c.verb = args.Verb
		return help(ctx, c, args)
	}
	// Slack may make the directory wait, and that is not the cluster's time to lose.
	caller, err := h.needs.Gate.Identify(ctx, c.delivery.User, c.delivery.Channel)
	if err != nil {
		return view.Message{}, err
	}
	c.actAs(caller)
	ctx, cancel := context.WithTimeout(ctx, decideWithin)
	defer cancel()

	var action view.Action
	var serve actionRunner
	switch {
	case c.delivery.Click != nil:
		action, _ = view.ParseAction(c.delivery.Click.Value) // the zero Action has no row
		c.verb, serve = "button", h.buttonFor(action.Verb).click
	case c.delivery.Form != nil:
		action = actionOf(c.delivery.Form)
		c.verb, serve = "form", h.buttonFor(action.Verb).submit
	case c.delivery.InHome():
		c.verb = "home"
		return view.Message{}, nil
	default:
		return h.run(ctx, c, c.delivery.Text)
	}
	if serve == nil {
		return view.Message{}, errUnknownButton
	}
	return serve(ctx, c, action)
}

// run serves a command, or else what its words are likely to mean.
func (h *Handler) run(ctx context.Context, c *call, text string) (view.Message, error) {
	args, err := grammar.Parse(text, syntaxes(), time.Now().In(c.Caller.Zone))
	if mistake, is := errors.AsType[*grammar.Error](err); is && mistake.Loose {
		return h.guesses.fromWords(ctx, c, text, refusal.New(err.Error()))
	} else if err != nil {
		return view.Message{}, refusal.New(err.Error())
	}
	message, err := h.runParsed(ctx, c, args)
	if misnamed, is := errors.AsType[*lookup.Misnamed](err); is && len(args.More) == 0 {
		return h.guesses.fromName(ctx, c, args, misnamed)
	}
	return message, err
}

func (h *Handler) runParsed(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	run, verb := h.overview, "overview"
	for _, command := range h.commands {
		if command.Verb != args.Verb {
			continue
		}
		if run, verb = command.run, command.Verb; command.Reads {
			run = reading(run)
		}
	}
	if args.Blank {
		run = h.pauseForm.open
	}
	if c.delivery.Click == nil {
		c.verb = verb
	}
	return run(ctx, c, args)
}
