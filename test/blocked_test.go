package test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	rbacv1 "k8s.io/api/rbac/v1"
)

func TestASecondHPABlocksThePause(t *testing.T) {
	w := running(t)
	w.fight("checkout")

	w.ask("pause checkout at 3", "failed, and nothing was changed", "KEDA's webhook refused",
		"the HPA checkout-cpu also scales Deployment checkout",
		"kubectl -n "+w.ns+" delete hpa checkout-cpu")
	assert.Empty(t, w.pauses())
	assert.Empty(t, w.events("PausedFromSlack"))
	assert.Len(t, w.logged("refused"), 1)

	w.deleteHPA("checkout-cpu")
	w.eventually("admission to notice", func() bool { return w.writable("checkout")() == nil })
	w.change("pause checkout at 3", "holding at 3")
}

func TestAPolicyBlocksTheResumeButNotTheReminder(t *testing.T) {
	w := running(t)
	w.change("freeze checkout for 6s", "holding at 7")
	lift := w.forbid("keda.sh", "scaledobjects", "ask <!channel> or @here first", w.writable("checkout"))

	reminder := w.posted("time is up")
	w.click(oncall, reminder, "Resume")
	refusal := w.replied("The admission policy policy-"+w.ns+" refused", "ask <!channel> or @here first",
		"validatingadmissionpolicybinding binding-"+w.ns)
	assert.Empty(t, refusal.Mentions())
	assert.Len(t, w.pauses(), 1, "it is still paused, so it is still remembered")

	lift()
	w.click(oncall, reminder, "Resume")
	w.posted("is resumed")
}

func TestABotThatCannotActGivesTheKubectlCommand(t *testing.T) {
	w := newWorld(t)
	w.stripBot(func(rule *rbacv1.PolicyRule) {
		rule.Verbs = slices.DeleteFunc(rule.Verbs, func(verb string) bool { return verb == "patch" })
	})
	w.deploy(checkout())
	w.start()

	failure := w.ask("pause checkout at 0", "my own ServiceAccount may not")
	assert.Equal(t, "kubectl -n "+w.ns+" annotate --overwrite scaledobject checkout autoscaling.keda.sh/paused-replicas=0 "+
		"autoscaling.keda.sh/paused- autoscaling.keda.sh/paused-scale-in- autoscaling.keda.sh/paused-scale-out-", codeBlock(failure))
	assert.Contains(t, w.bot.Log(), "may not patch scaledobjects.keda.sh ")
}

func TestAFailedReviewGrantsNothing(t *testing.T) {
	w := running(t)
	w.stripBot(func(rule *rbacv1.PolicyRule) {
		if rule.Resources[0] == "subjectaccessreviews" {
			rule.Verbs = []string{"get"}
		}
	})
	w.eventually("the bot to lose its right", func() bool { return shows(w.ask("whoami"), []string{"subjectaccessreviews"}) })

	w.ask("freeze "+w.ns+"/checkout", "Nothing was changed",
		"kubectl -n "+w.ns+" annotate --overwrite scaledobject checkout autoscaling.keda.sh/paused=true")
	assert.Empty(t, w.holds("checkout"))
}

func TestNoAllClearWithoutTheRightToSeePods(t *testing.T) {
	w := newWorld(t)
	w.stripBot(func(rule *rbacv1.PolicyRule) {
		if rule.Resources[0] == "pods" {
			rule.Verbs = []string{"get"}
		}
	})
	w.deploy(checkout())
	w.start()
	w.change("pause checkout at 0", "holding at 0", "I cannot tell whether anything is still running", "forbidden")
}
