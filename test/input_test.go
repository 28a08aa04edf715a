package test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

func TestCommandsAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	for name, raw := range map[string]bool{"escaped by Slack": false, "as typed": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.slack.Edit(func(workspace *fakeslack.Workspace) { workspace.RawCommands = raw })
			w.deploy(sandbox.App{Name: "shop.example.com", Workload: "shop", Replicas: 3, Min: 1, Max: 9})
			w.start()

			const reason = "R&D’s fix for @lead: tell @here and <!channel>, see https://example.com/a?b=1&c=2 *now*"
			change := w.change("PAUSE\u00a0`Shop.example.com` —replicas 2 –for 1.5 Hours —reason “"+reason+"”", "holding at 2", "for 1h30m")
			assert.Equal(t, []string{oncall}, change.Notified)
			assert.Equal(t, []string{oncall}, change.Mentions())
			if !raw {
				assert.Contains(t, change.Shown(), "Reason: "+reason)
				assert.Equal(t, reason, w.scaler(keda.ScaledObject, "shop.example.com").Annotations["kedabot.dev/reason"])
			}
			assert.Equal(t, []string{oncall}, w.ask("status *shop.example.com*", "Held at 2").Mentions())
		})
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	w := running(t)
	for text, says := range map[string]string{
		"puase":                                    "Did you mean `pause`?",
		"pause chekout at 0":                       "Did you mean `" + w.ns + "/checkout`?",
		"pause " + w.ns + "/cart at 0":             "I found no autoscaler for `cart` in `" + w.ns + "`",
		"pause checkout at -1":                     "`-1` is not a replica count",
		"pause checkout at 0 for 2 moons":          "`2 moons` is not a duration",
		"pause checkout at 0 --dry-rn":             "Did you mean `--dry-run`?",
		"freeze checkout at 0":                     "use `pause`",
		"pause checkout at 0 because x -- dry-run": "The reason ends in `dry-run`",
		"pause deploymnt/checkout at 0":            "Did you mean `" + w.ns + "/checkout`?",
		"pause checkout until 18:00 CET":           "your Slack time zone",
		"pause 2048 at 0":                          "write `namespace/2048`",
		"pause checkout --cluster prod":            "There is no cluster `prod`",
		"pause checkout at 0 @channel <b>!":        "`@channel` is not a name",
	} {
		assert.Empty(t, w.ask(text, says).Mentions(), text)
	}
	assert.Empty(t, w.holds("checkout"))
	assert.Empty(t, w.operations())
}

func TestAnOptionInsideTheReasonIsPointedOut(t *testing.T) {
	w := running(t)
	w.change("pause checkout because migration at 0", "holding at 7", "for 4h", "Reason: migration at 0")
	w.replied("I read `at 0` as part of the reason")
}

func TestListAndStatus(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout(), sandbox.App{Name: "api", Replicas: 2, Min: 1, Max: 4}, sandbox.App{Name: "zulu", Replicas: 2, Min: 1, Max: 4},
		sandbox.App{Name: "mailer", Replicas: 1, Min: 1, Max: 2, Load: sandbox.Broken})
	w.deployJob("reports")
	w.annotate("zulu", keda.PausedScaleIn, `"true"`)
	w.start()
	w.change("pause checkout at 3 for ever because load test", "holding at 3", "no end and no reminder")

	oneWay := "⏸️ `" + w.ns + "/zulu`  kept from scaling in outside kedabot by `kubectl-annotate`, since then · at 2\n"
	if !w.box.KEDAVersion.HoldsOneDirection() {
		oneWay = strings.NewReplacer("⏸️", "⚠️", "then", "then · pause not confirmed").Replace(oneWay)
	}
	assert.Equal(t, "5 autoscalers, 2 paused.\n"+
		"⏸️ `"+w.ns+"/checkout`  paused at 3 by <@U0ONCALL> with no end and no reminder\n"+
		oneWay+
		"⚠️ `"+w.ns+"/mailer`  not ready · at 1 · 1–2 replicas\n"+
		"❔ `"+w.ns+"/api`  no word from its HPA · at 2 · 1–4 replicas\n"+
		"▶️ ScaledJob `"+w.ns+"/reports`  idle · up to 5 Jobs",
		regexp.MustCompile(`<!date.*>`).ReplaceAllString(w.askAs(lead, w.viewers, "list").Shown(), "then"))
	w.askAs(lead, w.viewers, "list --paused -A", "2 autoscalers, 2 paused")
	w.askAs(lead, w.viewers, "status hpa/keda-hpa-api", "its HPA has not reported yet", "`Deployment/api` · 1–4 replicas · triggers: `cron`")
	w.askAs(lead, w.viewers, "status zulu", "It is kept from scaling in", "outside kedabot by `kubectl-annotate`")

	w.click(oncall, w.ask("status checkout", "Held at 3", "<@"+oncall+">", "Reason: load test"), "Resume")
	w.posted("is resumed")
}

func TestAlteredButtonsChangeNothing(t *testing.T) {
	w := running(t)
	w.deploy(sandbox.App{Name: "cart", Replicas: 2, Min: 1, Max: 4})
	change := w.change("freeze checkout", "holding at 7")
	w.ask("pause cart* at 0", "Please confirm")
	before := w.pauses()
	for _, op := range w.operations() {
		for _, verb := range []string{"resume", "resume.1", "undo", "peak", "scalein", "extend.999",
			"takeover", "hold", "adopt", "confirm", "choose.9", "page", "remove", "silence", "nonsense"} {
			click := w.press(lead, change, "Resume")
			click.Click.Channel.ID, click.Click.Container.Channel, click.Click.Actions[0].Value = w.nobody, w.nobody, "v1:"+verb+":"+op.Name
			w.deliver(click)
			assert.NotContains(t, w.replied().Shown(), "cart", verb)
		}
	}
	assert.Equal(t, before, w.pauses())
	assert.Equal(t, []string{"paused=true", ""}, []string{w.holds("checkout"), w.holds("cart")})
}
