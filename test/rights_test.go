package test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

func TestARefusalGivesTheBindingThatGrantsIt(t *testing.T) {
	t.Parallel()
	for name, seesRoles := range map[string]bool{"with our ClusterRoles": true, "without them": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if !seesRoles {
				w.stripBot(func(rule *rbacv1.PolicyRule) {
					if rule.Resources[0] == "clusterroles" {
						rule.ResourceNames = []string{"none"}
					}
				})
			}
			w.deploy(checkout())
			w.start()

			refusal := w.askAs(oncall, w.viewers, "pause checkout at 3", "You need the verb `pause`", "kind: RoleBinding", groupOf(w.viewers))
			assert.Equal(t, seesRoles, strings.Contains(refusal.Shown(), "kind: ClusterRole"))
			assert.Empty(t, w.holds("checkout"))
			assert.Empty(t, w.operations())
			assert.Equal(t, []logLine{{
				Msg: "refused", User: oncall, Channel: w.viewers, Why: "RBAC does not grant pause on scaledobjects.keda.sh " + w.ns + "/checkout",
			}}, w.logged("refused"))

			w.applyClusterWide(codeBlock(refusal))
			w.awaitRight(groupOf(w.viewers), "pause", "", true)
			w.sendAs(oncall, w.viewers, "pause checkout at 3")
			w.posted("holding at 3")
		})
	}
}

func TestWhichVerbGrantsWhat(t *testing.T) {
	w := newWorld(t)
	w.deploy(checkout(), sandbox.App{Name: "held", Replicas: 2, Min: 1, Max: 5})
	w.deployJob("reports")
	w.start()
	w.change("freeze held", "holding at 2")

	commands := []struct{ text, needs string }{
		{"freeze checkout", "freeze"},
		{"pause checkout", "freeze"},
		{"freeze checkout --only scale-in", "freeze"},
		{"pause checkout at 0", "pause"},
		{"freeze sj/reports", "pause"},
		{"resume held", "resume"},
	}
	for verb, allows := range map[string]string{
		"list": "", "update": "", "freeze": "freeze", "pause": "freeze pause", "resume": "resume", "patch": "freeze pause resume",
	} {
		channel := w.ops + strings.ToUpper(verb)
		w.slack.Edit(func(workspace *fakeslack.Workspace) {
			workspace.Channels = append(workspace.Channels, fakeslack.Channel{ID: channel, HasBot: true})
		})
		w.grant(groupOf(channel), verb, "")
		for _, command := range commands {
			want := "You need the verb `" + command.needs + "`"
			if strings.Contains(allows, command.needs) {
				want = "would go through"
				if strings.Contains(command.text, "--only") && !w.box.KEDAVersion.HoldsOneDirection() {
					want = "needs KEDA 2.18"
				}
			}
			w.askAs(oncall, channel, command.text+" --dry-run -n "+w.ns, want)
		}
	}
	w.askAs(oncall, w.ops+"PAUSE", "pause held at 4", "You need the verb `resume`", "this would end that")
	w.askAs(oncall, w.ops+"PATCH", "status "+w.ns+"/held", "You need the verb `get`")
	w.askAs(oncall, w.ops+"LIST", "status held", "Held at 2")
}

func TestOnlyWhatMayBeReadIsRevealed(t *testing.T) {
	w := newWorld(t)
	hidden := w.neighbour()
	hidden.deploy(sandbox.App{Name: "secret-launch", Replicas: 1, Min: 1, Max: 2})
	w.deploy(checkout(), sandbox.App{Name: "cart", Replicas: 1, Min: 1, Max: 2})
	w.start()

	for _, text := range []string{"list", "whoami", "status secret-lunch", "freeze secret"} {
		shown := w.ask(text).Shown()
		assert.NotContains(t, shown, "secret-launch", text)
		assert.NotContains(t, shown, hidden.ns, text)
	}
	for _, form := range []string{"freeze NAME", "status " + hidden.ns + "/NAME", "pause " + hidden.ns + "/NAME at 0"} {
		exists := w.ask(strings.ReplaceAll(form, "NAME", "secret-launch")).Shown()
		absent := w.ask(strings.ReplaceAll(form, "NAME", "secret-absent")).Shown()
		assert.Equal(t, absent, strings.ReplaceAll(exists, "secret-launch", "secret-absent"), form)
	}
	w.askAs(oncall, w.nobody, "freeze checkout", "You need the verb `freeze`", "namespace: YOUR-NAMESPACE")
	w.askAs(oncall, w.nobody, "list -n "+w.ns, "You need the verb `get`")

	w.grant(groupOf(w.nobody), "get, freeze", "cart")
	w.askAs(oncall, w.nobody, "freeze cart --dry-run", "would go through")
	w.askAs(oncall, w.nobody, "freeze "+w.ns+"/checkout", "You need the verb `freeze`")
}

func TestGuestsAndOutsidersAreRefused(t *testing.T) {
	w := running(t)
	change := w.change("freeze checkout", "holding at 7")
	w.askAs(guest, w.ops, "status checkout", "you are a guest")
	w.askAs(departed, w.ops, "resume checkout", "deactivated")
	w.click(outsider, change, "Resume")
	assert.Equal(t, outsider, w.replied("another organisation").OnlyFor)

	w.slack.Inject("users.info", 1, fakeslack.Fault{Status: 500})
	w.askAs(lead, w.ops, "resume checkout", "could not look you up")
	assert.Equal(t, "paused=true", w.holds("checkout"))
	assert.Len(t, w.becomes(change, "holding at 7").Buttons(), 2, "a refusal does not overwrite the message that was clicked")
}

func TestEveryClickIsAuthorizedAfresh(t *testing.T) {
	w := running(t)
	change := w.change("freeze checkout", "holding at 7")
	question := w.ask("pause checkout at 30", "Please confirm")

	for _, value := range []string{"", "v2:resume:x", "v1:delete:op-1", "v1:resume:../pauses",
		"v1:resume:op-unknown", "v1:confirm:op-unknown", "v1:choose.7:" + w.pauses()[0].Spec.Operation} {
		altered := w.press(lead, change, "Resume")
		altered.Click.Actions[0].Value = value
		w.deliver(altered)
		w.replied("changed nothing")
	}
	moved := w.press(oncall, change, "Resume")
	moved.Click.Channel.ID = w.viewers
	w.deliver(moved)
	w.replied("You need the verb `resume`")

	require.NoError(t, w.box.Client.RbacV1().RoleBindings(w.ns).Delete(t.Context(),
		"kedabot-operator-"+strings.ToLower(w.ops), metav1.DeleteOptions{}))
	w.awaitRight(groupOf(w.ops), "resume", "", false)
	w.click(oncall, change, "Resume")
	w.replied("You need the verb `resume`")
	w.click(oncall, question, "Pause anyway")
	w.replied("You need the verb `pause`")
	assert.Equal(t, "paused=true", w.holds("checkout"))
}

func TestGroupsFromTheConfig(t *testing.T) {
	w := newWorld(t)
	w.options.Config = `
channels:
  ` + w.viewers + `: {groups: [` + w.ns + `-freezers]}
userGroups:
  ` + sre + `: [` + w.ns + `-sre]
  S0GONE: [cluster-admins]`
	w.deploy(checkout())
	w.grant(w.ns+"-freezers", "freeze", "")
	w.grant(w.ns+"-sre", "get, pause, resume", "")
	w.start()

	w.askAs(oncall, w.viewers, "whoami", "`slack:user:"+oncall+"`", groupOf(w.viewers), w.ns+"-freezers", "scaledobjects: get, freeze\n")
	whoami := w.askAs(lead, w.nobody, "whoami", w.ns+"-sre", "get, freeze, pause, resume", "could not read the user group `S0GONE`")
	assert.NotContains(t, whoami.Shown(), "cluster-admins")
	w.askAs(oncall, w.nobody, "pause "+w.ns+"/checkout at 3", "You need the verb `pause`")
	w.sendAs(lead, w.nobody, "pause checkout at 3")
	w.posted("holding at 3")
}

func TestChannelRules(t *testing.T) {
	w := newWorld(t)
	w.options.Config = "channels: {" + w.ops + ": {allow: [" + sre + "], requireReason: true, maxDuration: 1h}}"
	w.deploy(checkout())
	w.start()

	w.ask("freeze checkout because x", "not on this channel's `allow` list")
	w.ask("status checkout", "whether it scales")
	w.askAs(lead, w.ops, "freeze checkout", "needs a reason")
	for _, length := range []string{"for 61m", "for ever", "until " + time.Now().UTC().Add(3*time.Hour).Format("15:04")} {
		w.askAs(lead, w.ops, "freeze checkout "+length+" because x", "at most `1h`")
	}
	assert.Empty(t, w.holds("checkout"))

	w.sendAs(lead, w.ops, "freeze checkout because x")
	change := w.posted("holding at 7", "for 1h")
	w.click(oncall, change, "Resume")
	w.replied("`allow` list")
}
