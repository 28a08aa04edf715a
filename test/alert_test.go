package test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

func TestAConflictIsOneMessageForItsWholeLife(t *testing.T) {
	w := newWorld(t)
	w.alerting("")
	w.deploy(checkout(), sandbox.App{Name: "valid", Replicas: 2, Min: 1, Max: 4, CPU: 70})
	w.start()

	w.fight("checkout")
	alert := w.posted("Two autoscalers, so neither scales", "HPA checkout-cpu (2–8 replicas)", "ScaledObject checkout (2–20)",
		"The newcomer is the HPA checkout-cpu, created by sandbox", "also blocks pausing", "Fix: ", "hpa-conflict")
	assert.Empty(t, alert.Notified)
	assert.Equal(t, []string{"Silence", "Re-check", "Why?"}, labelsOf(alert), "the bot may not delete HPAs")
	w.awaitNoted(1)
	require.Len(t, w.events("HpaConflict"), 1)
	assert.Equal(t, corev1.EventTypeWarning, w.events("HpaConflict")[0].Type)

	w.bot.Kill()
	w.start()
	w.click(oncall, alert, "Re-check")
	w.replied("still there")
	w.ask("alerts", "1 alert open", "checkout` and `checkout-cpu`")
	w.ask("check", "1 finding in the 2 autoscalers", "checkout-cpu")
	w.ask("check valid", "No findings")
	w.askAs(oncall, w.nobody, "alerts", "No alerts are open")

	w.deleteHPA("checkout-cpu")
	assert.Empty(t, w.becomes(alert, "Resolved").Buttons())
	w.fight("checkout")
	w.becomes(alert, "Two autoscalers, so neither scales", "reopened")
	assert.Len(t, w.alerts(), 1)

	// What is fixed while the bot is down is resolved when it is back.
	w.bot.Stop()
	w.deleteHPA("checkout-cpu")
	w.start()
	w.becomes(alert, "Resolved")
}

func labelsOf(m message) []string {
	var labels []string
	for _, button := range m.Buttons() {
		labels = append(labels, button.Text.Text)
	}
	return labels
}

func TestWhatDoesNotSettleOrIsMutedIsNotPosted(t *testing.T) {
	w := newWorld(t)
	w.alerting("  rules: {hpa-conflict: {settle: 1h}, not-ready: {enabled: false, settle: 0s}, tolerance-unreachable: {severity: critical}}")
	w.deploy(checkout(), capped("ignored"), sandbox.App{Name: "mailer", Replicas: 1, Min: 1, Max: 2, Load: sandbox.Broken})
	w.annotate("ignored", api.AnnotationIgnore, `"at-max, tolerance-unreachable"`)
	w.annotate("mailer", api.AnnotationIgnore, `"trigger-invalid"`)
	w.fight("checkout")
	w.start()

	w.deploy(capped("witness"))
	alert := w.posted("Will never scale out", "witness", "only above 104.5%", "critical")
	w.annotate("witness", api.AnnotationIgnore, `"tolerance-unreachable"`)
	w.becomes(alert, "Ignored")
	assert.Len(t, w.alerts(), 1)
}

func TestAChangeToWhatTheRulesReadIsNoticed(t *testing.T) {
	w := newWorld(t)
	w.alerting("")
	rollout := sandbox.App{Name: "ledger", Kind: "Rollout", Replicas: 2, Min: 1, Max: 9, CPU: 95}
	w.deploy(checkout(), capped("api"), rollout)
	w.start()
	w.posted("Will never scale out", "ledger")

	unreachable := w.posted("Will never scale out", "api")
	setResources := func(resources string) {
		_, err := w.box.Client.AppsV1().Deployments(w.ns).Patch(t.Context(), "api", types.JSONPatchType,
			[]byte(`[{"op":"replace","path":"/spec/template/spec/containers/0/resources","value":`+resources+`}]`), metav1.PatchOptions{})
		require.NoError(t, err)
	}
	setResources("{}")
	w.becomes(unreachable, "Resolved")
	missing := w.posted("no cpu request is set for the container app", "also blocks pausing")
	w.apply("{apiVersion: v1, kind: LimitRange, metadata: {name: defaults}, spec: {limits: [{type: Container, defaultRequest: {cpu: 100m}}]}}")
	w.becomes(missing, "Resolved")

	triggers, err := json.Marshal(w.scaler(keda.ScaledObject, "checkout").Spec.Triggers)
	require.NoError(t, err)
	w.patch("checkout", `{"spec":{"triggers":`+strings.Replace(string(triggers), "{", `{"authenticationRef":{"name":"token"},`, 1)+`}}`)
	auth := w.posted("needs the TriggerAuthentication token")
	w.apply("{apiVersion: keda.sh/v1alpha1, kind: TriggerAuthentication, metadata: {name: token}, spec: {}}")
	w.becomes(auth, "Resolved")

	require.NoError(t, w.box.Client.AppsV1().Deployments(w.ns).Delete(t.Context(), "checkout", metav1.DeleteOptions{}))
	gone := w.posted("There is no Deployment checkout")
	require.NoError(t, w.keda().Scalers(keda.ScaledObject, w.ns).Delete(t.Context(), "checkout", metav1.DeleteOptions{}))
	w.becomes(gone, "Resolved", "deleted")

	if w.box.KEDAVersion.SparesNamespace() {
		return // such an HPA no longer blocks anything
	}
	w.apply(strings.Replace(sandbox.HPA("relic", "relic", ""), "apps/v1, kind: Deployment", "apps.openshift.io/v1, kind: DeploymentConfig", 1))
	relic := w.posted("HPA blocks its namespace", "DeploymentConfig")
	w.deleteHPA("relic")
	w.becomes(relic, "Resolved")
}

func TestIdenticalRefusalsAreOneAlert(t *testing.T) {
	w := newWorld(t)
	w.alerting("")
	w.deploy(checkout(), sandbox.App{Name: "cart", Replicas: 2, Min: 1, Max: 4})
	w.start()

	// The policy comes after the bot has asked, and forbids only the pause.
	lift := w.forbidWhere("keda.sh", "scaledobjects", "no pauses <!channel>",
		"has(object.metadata.annotations) && 'autoscaling.keda.sh/paused-replicas' in object.metadata.annotations",
		func() error {
			return w.tryPatch(keda.ScaledObject, "cart", `{"metadata":{"annotations":{"`+keda.PausedReplicas+`":"1"}}}`, metav1.DryRunAll)
		})
	alert := w.posted("Admission blocks pausing", "and 1 more", "policy-"+w.ns, "no pauses <!channel>", "/cart", "/checkout")
	assert.Empty(t, alert.Mentions())
	w.deploy(sandbox.App{Name: "late", Replicas: 2, Min: 1, Max: 4})
	w.becomes(alert, "and 2 more", "/late")
	assert.Empty(t, w.scaler(keda.ScaledObject, "cart").Annotations)
	w.ask("check cart", "A pause would fail")

	lift()
	w.becomes(alert, "Resolved")
}

func TestRoutes(t *testing.T) {
	w := newWorld(t)
	other := w.neighbour()
	w.options.Config = fmt.Sprintf(`
alerts:
  settle: 1s
  annotationChannels: [%[3]s]
  routes:
    - {channel: %[1]s, namespaces: ["*-b"]}
    - {channel: %[2]s, labels: {tier: gold}, rules: [tolerance-unreachable]}
    - {channel: %[2]s, minSeverity: critical}
    - {channel: %[2]s, clusters: [prod]}`, w.ops, w.viewers, w.nobody)
	w.deploy(capped("gold"), capped("annotated"), capped("not-allowed"))
	w.patch("gold", `{"metadata":{"labels":{"tier":"gold"}}}`)
	w.annotate("annotated", api.AnnotationAlertChannel, strconv.Quote(w.nobody))
	w.annotate("not-allowed", api.AnnotationAlertChannel, strconv.Quote(w.ops))
	other.deploy(capped("next-door"))
	w.start()

	assert.Equal(t, w.viewers, w.posted("/gold").Channel)
	assert.Equal(t, w.nobody, w.posted("/annotated").Channel)
	assert.Equal(t, w.ops, w.posted("/next-door").Channel)
	w.applyClusterWide(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, annotations: {%s: %s}}}",
		other.ns, api.AnnotationAlertChannel, w.nobody))
	assert.Equal(t, w.nobody, w.posted("/next-door").Channel)
	w.eventually("the annotation that does not count to be logged",
		func() bool { return strings.Contains(w.bot.Log(), "not in the config's alerts.annotationChannels") })
}

func TestSilence(t *testing.T) {
	w := newWorld(t)
	w.alerting("")
	w.deploy(capped("api"))
	w.start()
	alert := w.posted("Will never scale out")

	moved := w.press(oncall, alert, "Silence")
	moved.Click.Channel.ID = w.viewers
	w.deliver(moved)
	w.replied("You need the verb `silence`", "kedabot-operator")

	w.click(oncall, alert, "Silence")
	assert.Equal(t, []string{"for", "reason"}, slices.Sorted(maps.Keys(w.submit(oncall, map[string]string{"for": "soon"}))))
	stolen := w.form(oncall)
	stolen.User = lead
	w.deliver(fakeslack.NewSubmission(stolen, map[string]string{"reason": "not mine"}))
	assert.Empty(t, w.submit(oncall, map[string]string{"for": "2h", "reason": "limits rise <!here>"}))
	silenced := w.becomes(alert, "Silenced by <@"+oncall+">", "Reason: limits rise <!here>")
	w.ask("alerts", "🔕 silenced", "`tolerance-unreachable` on `"+w.ns+"/api`")
	w.click(oncall, silenced, "Unsilence")
	w.posted("ended the silence")
	w.eventually("the silence to go", func() bool { return slices.Contains(labelsOf(w.becomes(alert)), "Silence") })

	w.ask("silence api for ever", "needs an end")
	w.ask("silence --rule at-mux", "Did you mean `at-max`?")
	w.ask("silence at-max", "You need the verb `silence`", "kind: ClusterRoleBinding")
	w.ask("silence", "Say what to silence")
	w.change("silence api for 1h", "silenced all alerts on")
	w.change("unsilence api", "ended the silence")

	// What comes up under a silence is posted when that ends.
	w.change("silence -n "+w.ns+" for 6s because rollout", "silenced all alerts in the namespace", "Reason: rollout")
	ends := time.Now().Add(4 * time.Second)
	w.deploy(capped("late"))
	w.posted("/late")
	assert.True(t, time.Now().After(ends))
}

func TestRemovingTheOtherHPA(t *testing.T) {
	w := newWorld(t)
	w.alerting("")
	w.apply(sandbox.Grant("bot", "{kind: ServiceAccount, name: kedabot, namespace: "+w.botNS+"}",
		"delete", "autoscaling", "horizontalpodautoscalers"))
	w.deploy(checkout())
	w.fight("checkout")
	w.start()
	alert := w.posted("Two autoscalers, so neither scales")

	w.click(oncall, alert, "Remove this HPA")
	w.applyClusterWide(codeBlock(w.replied("You need the verb `delete` on `horizontalpodautoscalers.autoscaling`")))
	w.grant(groupOf(w.ops), "watch", "") // RBAC sees changes in order, so this waits for the one before

	// The HPA that was confirmed is not the one that is there now.
	w.click(oncall, alert, "Remove this HPA")
	question := w.replied("Please confirm removing the HPA")
	w.deleteHPA("checkout-cpu")
	w.fight("checkout")
	w.click(oncall, question, "Remove it")
	w.replied("removed nothing")

	// Nothing is removed that has not been saved.
	failure := w.ask("freeze checkout", "checkout-cpu also scales")
	w.click(oncall, failure, "Remove this HPA")
	question = w.replied("Please confirm")
	assert.NotEqual(t, failure.TS, question.TS, "the advice stays")
	w.slack.Inject("chat.postMessage", 1, fakeslack.Fault{Code: "not_in_channel"})
	w.click(oncall, question, "Remove it")
	w.replied("could not save its manifest")
	require.Error(t, w.writable("checkout")())

	w.click(oncall, alert, "Remove this HPA")
	w.click(oncall, w.replied("Please confirm"), "Remove it")
	saved := w.posted("kubectl apply", "name: checkout-cpu", "maxReplicas: 8")
	assert.Equal(t, alert.TS, saved.Thread)
	assert.Equal(t, alert.TS, w.posted("<@"+oncall+"> removed the HPA").Thread)
	w.replied("The HPA is removed")
	w.becomes(alert, "Resolved")

	w.applyClusterWide(codeBlock(saved))
	w.becomes(alert, "reopened")
}
