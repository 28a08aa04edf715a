package test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

func TestAsksBeforeACountAboveTheMaximum(t *testing.T) {
	w := running(t)
	question := w.ask("pause checkout at 30", "30 is above its maxReplicaCount of 20")
	w.click(oncall, question, "Cancel")
	w.replied("Cancelled")
	w.click(oncall, question, "Pause anyway")
	w.replied("That question was answered")
	assert.Empty(t, w.holds("checkout"))

	question = w.ask("pause checkout at 30", "Please confirm")
	stolen := w.press(oncall, question, "Pause anyway")
	stolen.Click.User.ID, stolen.Click.Container.Ephemeral = lead, false
	w.deliver(stolen)
	w.replied("Only whoever made a request can answer")
	assert.Empty(t, w.holds("checkout"))

	w.click(oncall, question, "Pause anyway")
	w.posted("holding at 30")
	assert.Equal(t, 30, w.replicas(checkout()))
	w.change("pause checkout at 20", "holding at 20")
}

func TestAsksBeforeOverridingOrEndingSomebodyElsesPause(t *testing.T) {
	w := running(t)
	w.grant(groupOf(w.nobody), "get, freeze, resume", "")
	first := w.change("pause checkout at 3 because load test", "holding at 3")

	question := w.askAs(lead, w.ops, "freeze checkout because incident", "somebody else's pause", "<@"+oncall+">", "Reason: load test")
	assert.Equal(t, "paused-replicas=3", w.holds("checkout"))
	w.click(lead, question, "Pause anyway")
	second := w.posted("holding at 3", "overrides the pause at 3 by <@"+oncall+">", "load test")
	assert.Contains(t, second.Notified, oncall)
	w.becomes(first, "is overridden")

	// The first message's button belongs to the first pause.
	w.click(oncall, first, "Resume")
	w.posted("the pause at 3 is over", "decides")
	w.click(oncall, first, "Resume")
	w.replied("already over")
	holds, noun := "paused=true", "freeze"
	if w.olderKEDA() {
		holds, noun = "paused-replicas=3", "pause at 3"
	}
	assert.Equal(t, holds, w.holds("checkout"))

	// From another channel, the owner hears of it directly.
	w.click(oncall, w.askAs(oncall, w.nobody, "resume checkout because all clear", "somebody else's pause", "Reason: incident"),
		"Resume anyway")
	assert.Equal(t, w.nobody, w.posted("is resumed").Channel)
	assert.Equal(t, fakeslack.DirectChannel(lead), w.posted("your "+noun+" of", "<@"+oncall+"> ended it", "all clear").Channel)
}

func TestAsksBeforeEndingAPauseMadeWithKubectl(t *testing.T) {
	w := running(t)
	w.annotate("checkout", keda.PausedReplicas, `"4"`)
	// Our annotations grant nothing: they do not make the pause anyone's own.
	w.annotate("checkout", "kedabot.dev/paused-by", `"oncall (slack:user:U0ONCALL)"`)

	question := w.ask("resume checkout", "made outside kedabot", "paused at 4", "`kubectl-annotate`")
	w.annotate("checkout", keda.PausedReplicas, `"5"`)
	w.click(oncall, question, "Resume anyway")
	question = w.replied("paused at 5", "changed since I asked")
	assert.Equal(t, "paused-replicas=5", w.holds("checkout"))

	w.click(oncall, question, "Resume anyway")
	w.posted("is resumed")
	assert.Empty(t, w.scaler(keda.ScaledObject, "checkout").Annotations)
	w.ask("resume checkout", "is not paused")
}

func TestAsksBeforePausingWhatWouldNotComeBack(t *testing.T) {
	w := newWorld(t)
	w.options.Config = "confirmTimeout: 8s"
	broken := sandbox.App{Name: "mailer", Replicas: 3, Min: 1, Max: 5, Load: sandbox.Broken}
	w.deploy(broken)
	w.start()

	complaint := w.complaint("mailer")
	require.NotEmpty(t, complaint)
	w.ask("status mailer", "KEDA cannot run it", complaint)
	w.click(oncall, w.ask("freeze mailer", "will stay where you hold it", complaint), "Pause anyway")
	w.posted("holding at 3")
	if w.olderKEDA() {
		w.ask("pause mailer at 0", "cannot reach a count", "scale deployment/mailer --replicas=0")
		return
	}
	// KEDA now calls it ready, only because it is paused.
	w.click(oncall, w.ask("pause mailer at 0", "will stay where you hold it"), "Pause anyway")
	w.posted("holding at 0", "No Pods left")

	w.change("resume mailer", "not confirmed", "KEDA has not created its HPA", "below its minimum of 1", "start schedule")
	w.posted("your resume of", "has not taken effect")
}

func TestAsksBeforeAResumeThatDropsToZero(t *testing.T) {
	w := newWorld(t)
	idle := sandbox.App{Name: "idle", Min: 0, Max: 9, Load: sandbox.Idle}
	w.deploy(idle, sandbox.App{Name: "busy", Replicas: 2, Min: 0, Max: 9})
	w.start()

	w.change("pause idle at 7", "holding at 7")
	if !w.refusesOneDirection("idle") {
		w.ask("freeze idle --only scale-out", "from 7 straight to zero")
	}
	w.ask("resume idle at 4", "Please confirm", "Once warmed up, it would drop from 4 straight to zero")
	question := w.ask("resume idle", "from 7 straight to zero")
	assert.Equal(t, 7, w.replicas(idle))
	w.click(oncall, question, "Resume anyway")
	w.posted("is resumed")
	w.eventually("the drop that was foretold", func() bool { return w.replicas(idle) == 0 })

	// Its cooldown has not run out.
	w.change("freeze busy", "holding at 2")
	w.change("resume busy", "is resumed")
}

func TestAsksBeforeAResumeThatDeletesJobs(t *testing.T) {
	w := newWorld(t)
	w.deployJob("reports")
	w.apply(sandbox.Job("reports", w.scaler(keda.ScaledJob, "reports").Generation, "reports-1"))
	w.start()
	w.change("pause reports", "starts no new Jobs")
	w.ask("resume reports --dry-run", "would go through")

	require.NoError(t, w.tryPatch(keda.ScaledJob, "reports", `{"spec":{"maxReplicaCount":6}}`))
	w.click(oncall, w.ask("resume reports", "delete 1 of its running Jobs", "reports-1"), "Resume anyway")
	w.posted("is resumed")
	w.eventually("the deletion that was foretold", func() bool {
		jobs, err := w.box.Client.BatchV1().Jobs(w.ns).List(t.Context(), metav1.ListOptions{})
		return err == nil && len(jobs.Items) == 0
	})
}

func TestAWindowsEndDeletesNoJob(t *testing.T) {
	w := newWorld(t)
	w.deployJob("reports")
	w.apply(sandbox.Job("reports", w.scaler(keda.ScaledJob, "reports").Generation, "reports-1"))
	w.start()
	w.change("schedule add reports from now for 1h", "scheduled")
	w.posted("starts no new Jobs")

	require.NoError(t, w.tryPatch(keda.ScaledJob, "reports", `{"spec":{"maxReplicaCount":6}}`))
	w.dueAt(time.Now())
	w.posted("time is up", "did not resume", "delete 1 of its running Jobs", "reports-1")
	assert.True(t, w.scaler(keda.ScaledJob, "reports").Paused())
}

func TestWhatIsAmbiguousIsAsked(t *testing.T) {
	w := newWorld(t)
	other := w.neighbour()
	other.apply(sandbox.Binding(w.ops, "kedabot-operator"))
	w.options.Config = "channels: {" + w.viewers + ": {namespace: " + other.ns + "}}"
	other.apply(sandbox.Binding(w.viewers, "kedabot-viewer"))
	w.deploy(checkout())
	other.deploy(checkout())
	w.start()

	w.ask("status checkout", "/keda status "+w.ns+"/scaledobject/checkout", "/keda status "+other.ns+"/scaledobject/checkout")
	w.askAs(oncall, w.viewers, "status checkout", other.ns+"/checkout`: I cannot tell whether it scales")

	w.click(oncall, w.ask("pause checkout 5 because a <b> & c", "Which do you mean?"), other.ns+"/checkout")
	question := w.replied("What is the `5`")
	assert.Empty(t, other.holds("checkout"))
	w.click(oncall, question, "For 5 minutes")
	w.posted(other.ns+"/checkout` is holding at 7", "for 5m", "Reason: a <b> & c")
	assert.Equal(t, "paused=true", other.holds("checkout"))
	assert.Empty(t, w.holds("checkout"))
}

func TestAsksBeforePausingAWorkloadThatIsGone(t *testing.T) {
	w := running(t)
	require.NoError(t, w.box.Client.AppsV1().Deployments(w.ns).Delete(t.Context(), "checkout", metav1.DeleteOptions{}))
	w.ask("pause checkout at 0", "Please confirm", "Deployment checkout does not exist")
}
