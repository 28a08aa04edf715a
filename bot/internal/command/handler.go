// Package command turns what people type and click into an intent or a query, and the outcome into a view.
// It holds one table of verbs and one of buttons, and decides nothing about rights.
package command

import (
	"context"
	"log/slog"
	"time"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/notify"
	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/bot/internal/transport"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/access"
	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/edit"
	"github.com/kedabot/kedabot/internal/fleet"
	"github.com/kedabot/kedabot/internal/journal"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/internal/lookup"
	"github.com/kedabot/kedabot/internal/pause"
	"github.com/kedabot/kedabot/internal/refusal"
	"github.com/kedabot/kedabot/internal/remedy"
	"github.com/kedabot/kedabot/internal/window"
)

// decideWithin bounds everything before a change starts, so that a dead API server gets a prompt answer.
const decideWithin = 15 * time.Second

// Needs is what the package is given.
type Needs struct {
	Gate     *access.Gate
	Fleet    fleet.Fleet
	Journal  *journal.Journal
	Editor   *edit.Editor
	Pauses   *pause.Service
	Alerts   *alert.Service
	Windows  *window.Service
	HPAs     *remedy.HPAs
	Slack    *send.Client
	Notifier notify.Notifier
	// FormKey signs what a form carries. Every replica must have the same.
	FormKey string
	// Served hears of each request: what it was, how it ended and how long that took.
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
}

// Handler implements transport.Handler.
type Handler struct {
	needs     Needs
	forms     forms
	pauseForm pauseForm
	failures  failures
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
	}
	changer := changer{requests: needs.Pauses.Requests}
	changes := pauses{changer: changer, fleet: needs.Fleet, reader: needs.Pauses.Reader, journal: needs.Journal}
	h.pauseForm = pauseForm{pauses: changes, forms: h.forms, reviews: kube.NewMemo[bool](lookup.SuggestFor)}
	p := parts{
		reads: reads{
			fleet: needs.Fleet, pauses: needs.Pauses.Reader, alerts: needs.Alerts, schedules: needs.Windows.Schedules, journal: needs.Journal,
		},
		checks:     checks{fleet: needs.Fleet, alerts: needs.Alerts},
		identities: identities{config: needs.Gate.Config},
		pauses:     changes,
		pauseForm:  h.pauseForm,
		clicks:     pauseClicks{changer: changer, buttons: needs.Pauses.Buttons, journal: needs.Journal},
		amendments: amendments{
			changer: changer, fleet: needs.Fleet, reader: needs.Pauses.Reader, amender: needs.Pauses.Amender,
			buttons: needs.Pauses.Buttons, forms: h.forms,
		},
		silences:   silences{alerts: needs.Alerts, forms: h.forms},
		windows:    windows{schedules: needs.Windows.Schedules, requests: needs.Windows.Requests},
		tolerances: tolerances{fleet: needs.Fleet, editor: needs.Editor},
		removals:   removals{journal: needs.Journal, alerts: needs.Alerts, hpas: needs.HPAs},
		questions:  questions{changer: changer, journal: needs.Journal, buttons: needs.Pauses.Buttons, editor: needs.Editor, run: h.run},
	}
	h.commands, h.overview, h.buttonFor = table(p), reading(p.reads.overview), p.buttonFor
	return h
}

// Handle answers one request.
func (h *Handler) Handle(ctx context.Context, delivery transport.Request) {
	began := time.Now()
	if delivery.Form != nil {
		var valid bool
		delivery.Channel, valid = h.forms.channel(ctx, delivery)
		if !valid {
			return
		}
	}
	reply := h.needs.Slack.Replier(delivery.ResponseURL, delivery.Channel, delivery.User, replaces(delivery.Click))
	c := &call{delivery: delivery, fleet: h.needs.Fleet, verb: "unknown", outcome: "ok"}
	c.Name, c.Reply = api.OperationName(delivery.ID), h.needs.Notifier.Answering(reply)
	defer func() { h.needs.Served(c.verb, c.outcome, time.Since(began)) }()

	message, err := h.serve(ctx, c)
	if err != nil {
		var answer bool
		message, answer = h.failures.explain(ctx, c, err)
		if !answer {
			return
		}
	}
	switch {
	case message.Empty():
		err = reply.Dismiss(ctx)
	case c.search == nil:
		err = reply.Privately(ctx, message)
	default:
		err = reply.Privately(ctx, message.Without(c.search.Unreached()))
	}
	if err != nil {
		h.needs.Log.ErrorContext(ctx, "could not reply", "error", err, "user", delivery.User, "channel", delivery.Channel)
	}
}

func (h *Handler) serve(ctx context.Context, c *call) (view.Message, error) {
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
	default:
		return h.run(ctx, c, c.delivery.Text)
	}
	if serve == nil {
		return view.Message{}, errUnknownButton
	}
	return serve(ctx, c, action)
}

func (h *Handler) run(ctx context.Context, c *call, text string) (view.Message, error) {
	args, err := grammar.Parse(text, syntaxes(), time.Now().In(c.Caller.Zone))
	if err != nil {
		return view.Message{}, refusal.New(err.Error())
	}
	run, verb := h.overview, "overview"
	for _, command := range h.commands {
		if command.Verb == args.Verb {
			run, verb = command.run, command.Verb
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

// CheckForm implements transport.Handler. It decides nothing: a submission is authorized like a command.
func (h *Handler) CheckForm(ctx context.Context, delivery transport.Request) map[string]string {
	channel, valid := h.forms.channel(ctx, delivery)
	switch {
	case !valid:
		return map[string]string{view.FieldLength: "This form has expired, so I changed nothing. Close it, and open it again."}
	case actionOf(delivery.Form).Verb != view.Pause:
		return checkLengthAndReason(delivery.Form.Values)
	}
	args, wrong := readPauseForm(delivery.Form.Values, h.needs.Gate.Config.Current().Channel(channel))
	if c, err := h.inForm(ctx, delivery, channel); err == nil {
		h.pauseForm.check(ctx, c, args, wrong)
	}
	return wrong
}

// Suggest implements transport.Handler.
func (h *Handler) Suggest(ctx context.Context, delivery transport.Request) []*slack.OptionBlockObject {
	channel, valid := h.forms.channel(ctx, delivery)
	if !valid {
		return nil
	}
	var options []*slack.OptionBlockObject
	c, err := h.inForm(ctx, delivery, channel)
	if err == nil {
		options, err = h.pauseForm.suggest(ctx, c)
	}
	if err != nil {
		h.needs.Log.WarnContext(ctx, "could not suggest", "error", err)
	}
	return options
}

// inForm is a call for what must be answered while a form is open.
func (h *Handler) inForm(ctx context.Context, delivery transport.Request, channel string) (*call, error) {
	caller, err := h.needs.Gate.Identify(ctx, delivery.User, channel)
	if err != nil {
		return nil, err
	}
	c := &call{delivery: delivery, fleet: h.needs.Fleet}
	c.actAs(caller)
	return c, nil
}
