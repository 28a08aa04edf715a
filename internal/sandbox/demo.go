package sandbox

import (
	"context"
	"errors"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

const demoConfig = `
channels:
  C0PAYMENTS:
    namespace: payments
alerts:
  settle: 3s
  routes:
    - channel: C0ALERTS
allowSpecChanges: true
allowLimits: true
`

func demoWorkspace(scopes []string) fakeslack.Workspace {
	everyone := []string{"U0ONCALL", "U0LEAD", "U0GUEST"}
	return fakeslack.Workspace{
		Scopes: scopes,
		Users: []fakeslack.User{
			{ID: "U0ONCALL", Name: "oncall", Zone: "Europe/Berlin"},
			{ID: "U0LEAD", Name: "lead", Zone: "America/New_York"},
			{ID: "U0GUEST", Name: "guest", Zone: "UTC", Guest: true},
		},
		Channels: []fakeslack.Channel{
			{
				ID: "C0PAYMENTS", Name: "payments", Members: everyone, HasBot: true,
				Topic: "May pause, freeze, limit and resume in the namespace payments.",
				Examples: []string{
					"/keda why checkout", "/keda why storefront", "/keda freeze checkout", "/keda pause checkout at 0 for 1m because migration",
					"/keda", "@keda status checkout",
					"/keda resume checkout at previous", "/keda limit checkout min 12 for 2m because sale", "/keda pause", "/keda freeze --all",
					`/keda schedule add ledger at 0 --cron "*/2 * * * *" --for 1m`,
					"/keda freeze worker for 20s --auto-resume", "/keda history", "/keda pause checkout at 30", "/keda freeze invoices",
				},
			},
			{
				ID: "C0ALERTS", Name: "alerts", Members: everyone, HasBot: true,
				Topic:    "Gets every alert. May do everything in payments and search, and remove an HPA or set a tolerance.",
				Examples: []string{"/keda alerts", "/keda check", "/keda status ranker", "/keda tolerance ranker 2%", "/keda silence -n search for 1m"},
			},
			{
				ID: "C0SUPPORT", Name: "support", Members: everyone, HasBot: true,
				Topic:    "Read-only in payments and search.",
				Examples: []string{"/keda list", "/keda status checkout", "/keda freeze checkout", "/keda whoami"},
			},
			{
				ID: "C0RANDOM", Name: "random", Members: everyone, HasBot: true,
				Topic:    "No rights at all.",
				Examples: []string{"/keda pause payments/checkout at 0", "/keda whoami"},
			},
			{
				ID: "C0INCIDENT", Name: "incident", Members: everyone,
				Topic:    "May freeze and resume in payments and search. The bot has not been invited here.",
				Examples: []string{"/keda freeze indexer for 1m", "/keda freeze worker", "/keda pause indexer at 0"},
			},
		},
	}
}

func demoApps() map[string][]App {
	return map[string][]App{
		"payments": {
			{Name: "checkout", Replicas: 7, Min: 2, Max: 20},
			{Name: "ledger", Kind: "Rollout", Replicas: 4, Min: 2, Max: 10},
			{Name: "invoices", Replicas: 3, Min: 1, Max: 8},
			{Name: "worker", Replicas: 2, Min: 1, Max: 10},
			{Name: "storefront", Replicas: 4, Min: 2, Max: 12},
		},
		"search": {
			{Name: "indexer", Kind: "StatefulSet", Replicas: 5, Min: 1, Max: 12},
			{Name: "worker", Replicas: 1, Min: 1, Max: 4},
			{Name: "ranker", Replicas: 2, Min: 2, Max: 12, CPU: 95},
		},
	}
}

func (s *Sandbox) seed(ctx context.Context) error {
	for namespace, apps := range demoApps() {
		var manifests strings.Builder
		manifests.WriteString(Binding("C0SUPPORT", "kedabot-viewer") + Binding("C0INCIDENT", "kedabot-responder"))
		const alerts, bot = `{kind: Group, name: "slack:channel:C0ALERTS"}`, "{kind: ServiceAccount, name: kedabot, namespace: kedabot}"
		manifests.WriteString(Binding("C0ALERTS", "kedabot-operator") + Grant("tolerance", alerts, "patch", keda.Group, "scaledobjects") +
			Grant("remove-hpas", alerts+", "+bot, "delete", "autoscaling", "horizontalpodautoscalers"))
		for _, app := range apps {
			if source := namespace + "/" + app.Name; app.CPU == 0 {
				s.Loads.Set(source, float64(app.Replicas*PerPod))
				app.Triggers = []string{s.Loads.Trigger("queue", source)}
			}
			if app.Name == "storefront" {
				s.Loads.Set(CPU(namespace, app.Name), 3*PerPod)
				app.Triggers = []string{CPUTrigger, s.Loads.Query("requests", namespace+"/"+app.Name)}
			}
			manifests.WriteString(app.Manifests())
		}
		if err := errors.Join(s.Apply(ctx, "", Namespace(namespace)), s.Apply(ctx, namespace, manifests.String())); err != nil {
			return err
		}
	}
	// A second HPA can only come after KEDA's own: from then on, admission refuses KEDA's writes too.
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, err := s.Client.AutoscalingV2().HorizontalPodAutoscalers("payments").Get(ctx, "keda-hpa-invoices", metav1.GetOptions{})
		return err == nil, nil
	})
	return errors.Join(err, s.Apply(ctx, "payments",
		Binding("C0PAYMENTS", "kedabot-operator")+ScaledJob("reports", 5)+HPA("invoices-cpu", "invoices", "")))
}

// Demo is the seeded sandbox with the bot and the chat page running.
type Demo struct {
	Slack *fakeslack.Server
	Bot   *Bot
}

// StartDemo needs Options.Autoscaling. It seeds the sandbox,
// serves the chat page on a loopback address, and runs the binary as the shipped ServiceAccount.
func (s *Sandbox) StartDemo(ctx context.Context, address, binary string, overHTTP bool) (*Demo, error) {
	scopes, err := s.Scopes(overHTTP)
	if err != nil {
		return nil, err
	}
	if err := s.seed(ctx); err != nil {
		return nil, err
	}
	checkout := &wave{loads: s.Loads, source: "payments/checkout"}
	s.inBackground(checkout.run)
	demo := &Demo{}
	if demo.Slack, err = fakeslack.Start(ctx, address, demoWorkspace(scopes)); err != nil {
		return nil, err
	}
	demo.Slack.ServePage(s.panel, checkout.control)
	demo.Bot, err = s.StartBot(ctx, BotOptions{Binary: binary, Slack: demo.Slack, Namespace: "kedabot", Config: demoConfig, HTTP: overHTTP})
	if err != nil {
		demo.Slack.Stop()
		return nil, err
	}
	if err := demo.Bot.Await(ctx, demo.Bot.Ready); err != nil {
		demo.Stop()
		return nil, err
	}
	return demo, nil
}

// Stop ends the bot and the stand-in.
func (d *Demo) Stop() {
	d.Bot.Stop()
	d.Slack.Stop()
}
