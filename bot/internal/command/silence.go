package command

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/spelling"
)

// silences serves silence and unsilence, typed or clicked.
type silences struct {
	alerts *alert.Service
	forms  forms
}

// silenceNamed works out which scope and rule a command means.
func silenceNamed(ctx context.Context, c *call, args grammar.Args) (api.SilenceSpec, error) {
	if target := args.Target; args.Rule == "" && target.Kind == "" && target.Qualifier == "" && slices.Contains(rules.Names(), target.Name) {
		args.Rule, args.Target = target.Name, grammar.Target{}
	}
	silence := api.SilenceSpec{Rule: args.Rule, Reason: args.Reason}
	if args.Rule != "" && !slices.Contains(rules.Names(), args.Rule) && !config.RuleName(args.Rule).Outside() {
		hint := "I know `" + strings.Join(rules.Names(), "`, `") + "`."
		if near := spelling.Near(args.Rule, rules.Names()); len(near) > 0 {
			hint = "Did you mean `" + near[0] + "`?"
		}
		return silence, refusal.New("There is no such rule. " + hint)
	}
	if args.Target.Name != "" {
		found, err := c.one(ctx, args, authz.Silence)
		silence.Scope = found.Scope()
		return silence, err
	}

	clusters, err := c.search.Clusters(args.Query())
	switch typed := c.search.AsTyped(args.Query()); {
	case err != nil:
		return silence, err
	case len(clusters) > 1:
		return silence, refusal.New("Name one cluster with `--cluster`: `" + strings.Join(clusters, "`, `") + "`.")
	case args.Rule == "" && args.Namespace == "":
		return silence, refusal.New("Say what to " + args.Verb + ": a target, a rule like `--rule at-max`, or a namespace like `-n payments`.")
	case args.Everywhere:
		silence.Scope = api.Scope{Cluster: typed.Cluster}
	default:
		silence.Scope = api.Scope{Cluster: typed.Cluster, Namespace: typed.Namespace}
	}
	return silence, nil
}

// askIfWaiting shows the question of a request that the Silencer has stored to wait for an answer.
func askIfWaiting(asked *api.Operation, err error) (view.Message, error) {
	if asked == nil || err != nil {
		return view.Message{}, err
	}
	return view.ConfirmSilence(asked), nil
}

func (s silences) silence(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	if args.Forever {
		return view.Message{}, refusal.New("A silence needs an end, like `for 1w`. " +
			"To mute a rule for good, annotate the object with `" + api.AnnotationIgnore + "` in Git.")
	}
	if err := needsUnit(args); err != nil {
		return view.Message{}, err
	}
	silence, err := silenceNamed(ctx, c, args)
	if err != nil {
		return view.Message{}, err
	}
	silence.Until = metav1.NewTime(cmp.Or(args.Until, time.Now().Add(cmp.Or(args.For, c.Caller.Config.Reminders.Default.Duration))))
	return askIfWaiting(s.alerts.Silencer.Silence(ctx, c.Origin, []api.SilenceSpec{silence}, false))
}

func (s silences) silenceClicked(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	alerts, err := clickedAlerts(ctx, c, s.alerts, action, authz.Silence)
	if err := cmp.Or(err, c.Caller.MayStart(intent.Silence)); err != nil {
		return view.Message{}, err
	}
	spec := alerts[0].Spec
	instead := "silence " + spec.Object.Path() + " --rule " + spec.Rule + " for 1d because …"
	return s.forms.open(ctx, c, view.SilenceForm(alerts, s.forms.metadata(c, action)), instead)
}

func (s silences) silenceSubmitted(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	values := c.delivery.Form.Values
	length, err := parseLength(values[view.FieldLength])
	if err != nil {
		return view.Message{}, err
	}
	alerts, err := clickedAlerts(ctx, c, s.alerts, action, authz.Silence)
	if err != nil {
		return view.Message{}, err
	}
	var wanted []api.SilenceSpec
	until := metav1.NewTime(time.Now().Add(length))
	for _, open := range alerts {
		silence := api.SilenceSpec{Scope: open.Spec.Object.Scope(), Rule: open.Spec.Rule, Reason: reasonIn(values), Until: until}
		if !slices.Contains(wanted, silence) { // an object may have one alert for each of its rivals
			wanted = append(wanted, silence)
		}
	}
	return askIfWaiting(s.alerts.Silencer.Silence(ctx, c.Origin, wanted, true))
}

func (s silences) unsilence(ctx context.Context, c *call, args grammar.Args) (view.Message, error) {
	named, err := silenceNamed(ctx, c, args)
	if err != nil {
		return view.Message{}, err
	}
	return view.Message{}, s.alerts.Silencer.Unsilence(ctx, c.Origin, named)
}

func (s silences) unsilenceClicked(ctx context.Context, c *call, action view.Action) (view.Message, error) {
	alerts, err := clickedAlerts(ctx, c, s.alerts, action, authz.Silence)
	if err != nil {
		return view.Message{}, err
	}
	return askIfWaiting(s.alerts.Silencer.UnsilenceAlerts(ctx, c.Origin, alerts))
}
