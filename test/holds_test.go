package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

func TestAFreezeIsBackAtItsCountAfterAColleaguesPause(t *testing.T) {
	t.Parallel()
	for typed, held := range map[string]string{"freeze checkout": "holding at 7", "freeze checkout --only scale-in": "will not scale in"} {
		t.Run(typed, func(t *testing.T) {
			w := running(t)
			if w.olderKEDA() && strings.Contains(typed, "--only") {
				typed, held = "freeze checkout", "holding at 7"
			}
			w.change("pause checkout at 7", "holding at 7")
			w.change(typed, held)
			w.click(lead, w.askAs(lead, w.ops, "pause checkout at 1 for 1h --auto-resume", "overrides somebody else's"), "Pause anyway")
			w.posted("holding at 1")
			w.endAutomaticHolds()
			w.posted(held, "the pause at 1 is over")
			assert.GreaterOrEqual(t, w.replicas(checkout()), 7)
			assert.Len(t, w.pauses(), 1)
		})
	}
}

func TestAMigrationsPauseOutlastsManyOthers(t *testing.T) {
	w := running(t)
	w.change("pause checkout at 1 for 3d because migration", "holding at 1")
	for count := 2; count < 8; count++ {
		w.change(fmt.Sprint("pause checkout at ", count, " for 1h --auto-resume"), fmt.Sprint("holding at ", count))
	}
	w.endAutomaticHolds()
	w.eventually("only the migration's pause", func() bool { return len(w.pauses()) == 1 && w.replicas(checkout()) == 1 })
	assert.Equal(t, "migration", w.annotation("checkout", "reason"))
	w.allowAll("Automatically")
}

func TestAScriptsPauseOutlastsAnAutomaticOne(t *testing.T) {
	w := running(t)
	w.change("pause checkout at 1 for 1h --auto-resume", "holding at 1")
	until := time.Now().Add(2 * time.Hour).UTC().Format(time.RFC3339)
	w.patchAs("kubectl-annotate", "checkout", fmt.Sprintf(`{"metadata":{"annotations":{%q:"1",%q:%q,%q:"migration"}}}`,
		keda.PausedReplicas, api.AnnotationUntil, until, api.AnnotationReason))
	w.eventually("a record of the script's pause", func() bool { return len(w.pauses()) == 2 })
	w.endAutomaticHolds()
	w.posted("holding at 1", "is over")
	assert.Equal(t, "paused-replicas=1", w.holds("checkout"))
	assert.Equal(t, until, w.annotation("checkout", "until"))
}

func TestAScriptsPauseOutlastsThatOfATerminal(t *testing.T) {
	w := running(t)
	w.shell(0, "pause checkout --replicas 1 --for 1h --reason ci")
	w.eventually("a record of the terminal's pause", func() bool { return len(w.pauses()) == 1 })
	w.patchAs("kubectl-annotate", "checkout", fmt.Sprintf(`{"metadata":{"annotations":{%q:"1",%q:%q,%q:"migration"}}}`,
		keda.PausedReplicas, api.AnnotationUntil, time.Now().Add(2*time.Hour).UTC().Format(time.RFC3339), api.AnnotationReason))
	w.eventually("both holds", func() bool { return len(w.pauses()) == 2 && w.annotation("checkout", "holds") != "" })
	w.shell(0, "resume checkout")
	assert.Equal(t, "paused-replicas=1", w.holds("checkout"))
	assert.Equal(t, "migration", w.annotation("checkout", "reason"))
}

// Argo CD and Flux apply on the server side, which shares a field whose value is the same and leaves no manifest to read.
func TestALimitWhoseValueWasAppliedCutsNoReplicas(t *testing.T) {
	t.Parallel()
	for name, count := range map[string]int{"within the old maximum": 5, "above it": 25} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.options.Config = "allowLimits: true"
			app := checkout()
			w.deploy(app)
			w.start()
			w.change("limit checkout max 30 for 1h --auto-resume", "limited to at most 30")
			w.change(fmt.Sprint("pause checkout at ", count), "holding at")
			w.click(oncall, w.ask("resume checkout", "2 holds"), fmt.Sprintf("End the pause at %d (oncall)", count))
			w.posted("still limited")
			app.Max = 30
			require.NoError(t, w.deployPolitely(app))
			w.endAutomaticHolds()
			if count > 20 {
				w.posted("did not resume", "would drop from 25")
			} else {
				w.posted("with its own bounds")
			}
		})
	}
}

func (w *world) endAutomaticHolds() {
	w.Helper()
	patch := fmt.Appendf(nil, `{"spec":{"until":%q}}`, time.Now().UTC().Format(time.RFC3339))
	for _, record := range w.pauses() {
		if record.Spec.AutoResume != "" {
			_, err := w.records().Pauses.Patch(w.Context(), record.Name, types.MergePatchType, patch, metav1.PatchOptions{})
			require.NoError(w, err)
		}
	}
}

// allowAll stops the bot, and accounts for every message that shows a phrase.
func (w *world) allowAll(phrases ...string) {
	w.bot.Stop()
	for _, m := range w.slack.Messages() {
		if slices.ContainsFunc(phrases, func(phrase string) bool { return shows(m, []string{phrase}) }) {
			w.accounted[m.TS] = m.Shown()
		}
	}
}

func TestATimedResumeEndsInItsPause(t *testing.T) {
	w := running(t)
	w.change("pause checkout at 3 for 3d", "holding at 3")
	w.change("resume checkout for 1h", "autoscaling for a while")
	assert.NotNil(t, w.hpa("checkout"))
	assert.Empty(t, w.holds("checkout"))
	w.endAutomaticHolds()
	w.posted("holding at 3", "the timed resume is over")
	w.allowPodsNotices()
}
