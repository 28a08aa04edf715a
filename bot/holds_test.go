package bot

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
)

func (r *rig) replicas(app string) int32 {
	return *fakecluster.Get[appsv1.Deployment](r.cluster, "deployments", app).Spec.Replicas
}

// terminal runs kedabot pause, freeze or resume.
func (r *rig) terminal(app string, request terminal.Request) terminal.Report {
	request.Subject = terminal.Subject{Namespace: fakecluster.Namespace, Query: lookup.Query{Target: lookup.Target{Name: app}}, Access: &rest.Config{
		Host: "http://cluster.invalid", Transport: r.cluster, ContentConfig: rest.ContentConfig{ContentType: "application/json"},
	}}
	request.Timeout, request.Progress = time.Minute, func(string) {}
	report := terminal.Change(r.Context(), request).Items[0]
	time.Sleep(aWhile)
	return report
}

func pauseFor(count int32, length, reason string, auto bool) terminal.Request {
	parsed, _ := time.ParseDuration(length)
	request := terminal.Request{
		Hold: &api.Hold{Mode: api.ModeReplicas, Replicas: &count}, Yes: true, Terms: api.Terms{Reason: reason, For: &metav1.Duration{Duration: parsed}},
	}
	if auto {
		request.Terms.AutoResume = api.AutoResumeSafe
	}
	return request
}

// annotateUntil is the line of docs/pipelines.md.
func (r *rig) annotateUntil(app string, count int, until time.Time, reason string, auto bool) {
	notes := fmt.Sprintf(`%q:"%d",%q:%q,%q:%q`, keda.PausedReplicas, count, api.AnnotationUntil, until.Format(time.RFC3339), api.AnnotationReason, reason)
	if auto {
		notes += fmt.Sprintf(`,%q:%q`, api.AnnotationAutoResume, until.Format(time.RFC3339))
	}
	r.cluster.Patch("scaledobjects", app, "kubectl-annotate", `{"metadata":{"annotations":{`+notes+`}}}`)
	time.Sleep(aWhile)
}

func cases(t *testing.T, config string, scripts map[string]func(*rig)) {
	t.Helper()
	t.Parallel()
	for name, script := range scripts {
		t.Run(name, func(t *testing.T) { play(t, config, two(), script) })
	}
}

func TestAFreezeGoesBackToItsCount(t *testing.T) {
	cases(t, "", map[string]func(*rig){
		"after an automatic end": func(r *rig) {
			r.send(oncall, "freeze cart")
			r.agree(lead, "pause cart at 0 for 25s --auto-resume")
			assert.EqualValues(r, 0, r.replicas("cart"))
			time.Sleep(time.Minute)
			assert.EqualValues(r, 5, r.replicas("cart"))
			r.saw("holding at 5", "the pause at 0 is over, and the freeze decides")
			r.saw("It ended", "left another hold in force")
			r.neverSaw("lifted it")
			r.neverSaw("was scaled to")
		},
		"after an undo": func(r *rig) {
			r.send(oncall, "freeze cart")
			r.agree(oncall, "pause --all at 0")
			r.click(oncall, r.saw("2 autoscalers"), "Undo")
			r.assertHolds("cart", "at 5")
			r.assertHolds("db", "free")
		},
		"and so does a one-way pause": func(r *rig) {
			r.send(oncall, "freeze cart --only scale-in")
			r.agree(lead, "pause cart at 0 for 25s --auto-resume")
			time.Sleep(time.Minute)
			assert.EqualValues(r, 5, r.replicas("cart"))
			assert.Equal(r, map[string]string{keda.PausedScaleIn: "true"}, keda.Holding(r.annotations("cart")))
			r.saw("will not scale in", "the pause at 0 is over")
		},
		"at a resume from a freeze over a pause": func(r *rig) {
			r.send(oncall, "pause cart at 0")
			r.send(oncall, "freeze cart")
			r.send(oncall, "resume cart at previous")
			r.saw("warmed up at 5")
		},
	})
}

func TestNoHoldIsDropped(t *testing.T) {
	cases(t, alerting, map[string]func(*rig){
		"under many others": func(r *rig) {
			r.send(lead, "pause cart at 0 for 30m because migration")
			r.agree(oncall, "pause cart at 1 for 10m --auto-resume")
			for count := range 18 {
				r.send(oncall, fmt.Sprint("pause cart at ", count+2, " for 10m --auto-resume"))
			}
			r.send(oncall, "pause cart at 1 for 10m --auto-resume")
			r.saw("It has 20 holds, which is the most")
			time.Sleep(15 * time.Minute)
			r.assertHolds("cart", "at 0")
			require.Len(r, r.records("cart"), 1)
			time.Sleep(15 * time.Minute)
			assert.Contains(r, r.saw("time is up", "migration").Notified, lead)
		},
		"of a script, at the same count": func(r *rig) {
			r.send(oncall, "pause cart at 0 for 2m --auto-resume")
			r.annotateUntil("cart", 0, time.Now().Add(time.Hour).UTC(), "migration", true)
			time.Sleep(10 * time.Minute)
			r.assertHolds("cart", "at 0")
			time.Sleep(time.Hour)
			assert.Empty(r, r.annotations("cart"))
		},
		"of a script, at another count": func(r *rig) {
			r.send(oncall, "pause cart at 0 for 3h")
			r.annotateUntil("cart", 3, time.Now().Add(time.Hour).UTC(), "migration", false)
			time.Sleep(61 * time.Minute)
			r.saw("time is up", "still paused at 3", "migration")
			r.neverSaw("changed outside")
		},
		"or doubled, of a script that extends it from below": func(r *rig) {
			r.annotateUntil("cart", 0, time.Now().Add(time.Hour).UTC(), "migration", false)
			r.agree(oncall, "pause cart at 3")
			r.annotateUntil("cart", 0, time.Now().Add(2*time.Hour).UTC(), "migration", false)
			assert.Len(r, r.records("cart"), 2)
		},
		"that runs out under a later one": func(r *rig) {
			r.terminal("cart", pauseFor(0, "30s", "deploy", true))
			r.agree(oncall, "pause cart at 3 for 2m --auto-resume")
			time.Sleep(3 * time.Minute)
			assert.Empty(r, r.annotations("cart"))
		},
		"of another job with the same identity": func(r *rig) {
			first, second := pauseFor(0, "1h", "migration 1", false), pauseFor(0, "1h", "migration 2", false)
			first.Yes, second.Yes = false, false
			assert.Equal(r, terminal.Requested, r.terminal("cart", first).Outcome)
			retry := r.terminal("cart", first)
			assert.Equal(r, terminal.Requested, retry.Outcome, retry.Text())
			written := r.annotations("cart")
			assert.Equal(r, terminal.Refused, r.terminal("cart", second).Outcome)
			second.Yes = true
			r.terminal("cart", second)
			assert.Contains(r, r.terminal("cart", terminal.Request{}).Text(), "Another hold stays")
			assert.Equal(r, written, r.annotations("cart"))
			r.terminal("cart", terminal.Request{})
			assert.Empty(r, r.annotations("cart"))
		},
		"of kubectl, under the same one from a terminal": func(r *rig) {
			r.annotate("cart", `"0"`)
			assert.Contains(r, r.terminal("cart", pauseFor(0, "1m", "deploy", true)).Text(), "so it stays paused")
			time.Sleep(2 * time.Minute)
			assert.Equal(r, map[string]string{keda.PausedReplicas: "0"}, r.annotations("cart"))
		},
		"of a window that starts under a pause": func(r *rig) {
			r.send(oncall, "schedule add cart at 0 from 00:02 for 10m")
			r.send(lead, "pause cart at 8 for 5m --auto-resume")
			time.Sleep(3 * time.Minute)
			r.assertHolds("cart", "at 8")
			time.Sleep(3 * time.Minute)
			r.assertHolds("cart", "at 0")
			time.Sleep(7 * time.Minute)
			r.assertHolds("cart", "free")
		},
	})
}

// recreate gives an app's ScaledObject a new UID, after it has been gone for a while.
func (r *rig) recreate(app string, after time.Duration) {
	scaler := fakecluster.Get[keda.Scaler](r.cluster, "scaledobjects", app)
	scaler.UID, scaler.ResourceVersion = "", ""
	body, err := json.Marshal(scaler)
	require.NoError(r, err)
	request, err := http.NewRequestWithContext(r.Context(), http.MethodDelete,
		"http://cluster.invalid/apis/keda.sh/v1alpha1/namespaces/shop/scaledobjects/"+app, strings.NewReader("{}"))
	require.NoError(r, err)
	response, err := r.cluster.RoundTrip(request)
	require.NoError(r, err)
	require.NoError(r, response.Body.Close())
	time.Sleep(after)
	r.cluster.Put("scaledobjects", string(body))
	time.Sleep(aWhile)
}

func TestLimitsBesideOtherHolds(t *testing.T) {
	recreated := func(after time.Duration) func(*rig) {
		return func(r *rig) {
			r.send(oncall, "limit cart max 30 for 1h --auto-resume")
			copied := `{"metadata":{"annotations":{"kedabot.dev/limit":"max=30 (was 20)"}},"spec":{"maxReplicaCount":30}}`
			r.cluster.Patch("scaledobjects", "cart", "kubectl-create",
				fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, corev1.LastAppliedConfigAnnotation, copied))
			r.recreate("cart", after)
			r.saw("is limited to at most 30")
			time.Sleep(time.Hour)
			r.assertBounds("cart", ownBounds)
		}
	}
	cases(t, limits, map[string]func(*rig){
		"a raise leaves a floor alone": func(r *rig) {
			r.send(oncall, "limit cart min 6 for 1h --auto-resume because sale")
			r.send(oncall, "limit cart max 40 for 2h")
			r.assertBounds("cart", "min=6, max=40")
			time.Sleep(time.Hour)
			r.assertBounds("cart", "min=1, max=40")
		},
		"a limit under a pause starts nothing": func(r *rig) {
			r.send(oncall, "limit cart max 16")
			r.send(oncall, "pause cart at 0")
			r.send(oncall, "limit cart min 4")
			r.saw("limited to at least 4", "between 4 and 16", "the limit to at most 16")
			assert.EqualValues(r, 0, r.replicas("cart"))
			for _, command := range []string{"status cart", "why cart", "list"} {
				r.send(oncall, command)
				last := r.slack.Messages()[len(r.slack.Messages())-1]
				assert.True(r, shows(last.Content, []string{"at 0", "at least 4", "at most 16"}), last.Shown())
			}
			assert.Contains(r, r.openHome(oncall), "limited to at most 16, beside the pause at 0")
		},
		"a bound that has been committed since is the object's own": func(r *rig) {
			r.send(oncall, "limit cart max 30 for 1m --auto-resume")
			r.cluster.Patch("scaledobjects", "cart", "kubectl-client-side-apply",
				fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, corev1.LastAppliedConfigAnnotation, `{"spec":{"maxReplicaCount":30}}`))
			time.Sleep(2 * time.Minute)
			r.assertHolds("cart", "free")
			r.assertBounds("cart", "min=1, max=30")
		},
		"the end of a raise leaves no minimum above the maximum": func(r *rig) {
			r.send(oncall, "limit cart max 40 for 1m --auto-resume")
			r.agree(oncall, "limit cart min 30 for 1h --auto-resume")
			time.Sleep(2 * time.Minute)
			r.assertBounds("cart", "min=20, max=20")
			time.Sleep(time.Hour)
			r.assertBounds("cart", ownBounds)
		},
		"bounds that could not be put back": func(r *rig) {
			r.deploy("cart", `"minReplicaCount":30`)
			r.send(oncall, "limit cart max 40")
			r.saw("Its own bounds are not valid")
		},
		"an object that is re-created at once": recreated(0),
		"an object that is re-created later":   recreated(time.Minute),
		"no limit is written once they are off": func(r *rig) {
			r.send(oncall, "limit cart max 30 for 1h")
			r.send(oncall, "limit cart max 40 for 5m --auto-resume")
			require.NoError(r, os.WriteFile(r.configFile, nil, 0o600))
			r.restart()
			time.Sleep(6 * time.Minute)
			r.assertBounds("cart", ownBounds)
			assert.Empty(r, r.records("cart"))
		},
	})
}

func TestRightsAndQuestionsFollowFromTheChange(t *testing.T) {
	cases(t, limits+"channels: {"+routed+": {requireReason: true, maxDuration: 1h}}", map[string]func(*rig){
		"Hold again of a limit ends no pause": func(r *rig) {
			r.send(oncall, "limit cart max 30")
			r.deploy("cart", `"maxReplicaCount":25`)
			r.annotate("cart", `"0"`)
			r.deny(ops, "pause", "resume", "freeze", "patch")
			r.click(oncall, r.saw("no longer under your limit"), "Hold again")
			r.assertBounds("cart", "min=1, max=30")
			r.assertHolds("cart", "at 0")
		},
		"Raise keeps to the channel's longest hold, and leaves a floor alone": func(r *rig) {
			r.send(oncall, "limit cart min 6 for 6h --auto-resume because sale")
			floor := r.record("cart")
			r.sendIn(routed, oncall, "status cart")
			click := r.press(oncall, r.saw("limited to at least 6"), "Why?") // as an alert would have it
			click.Click.Actions[0].Value = "v1:raise.30:" + api.PauseName(floor.Spec.Object)
			r.deliver(click)
			time.Sleep(aWhile)
			r.saw("limited to at most 30", "for 1h")
			assert.Equal(r, floor.Spec, fakecluster.Get[api.Pause](r.cluster, "pauses", floor.Name).Spec)
		},
		"a drop that has grown": func(r *rig) {
			r.send(oncall, "limit cart max 2")
			r.scale("cart", 20)
			r.confirm(oncall)
			r.saw("asking again", "drop from 20 to 2")
			r.assertBounds("cart", ownBounds)
		},
		"Adopt takes only what it showed": func(r *rig) {
			r.annotate("cart", `"5"`)
			r.sendIn(routed, oncall, "status cart")
			r.annotate("cart", `"0"`)
			time.Sleep(aWhile)
			r.click(oncall, r.saw("outside kedabot"), "Adopt and remind me")
			assert.Empty(r, r.records("cart"))
			r.sendIn(routed, oncall, "status cart")
			r.click(oncall, r.saw("outside kedabot"), "Adopt and remind me")
			assert.Len(r, r.records("cart"), 1)
		},
	})
}

func TestEveryHoldHasItsOwner(t *testing.T) {
	cases(t, alerting, map[string]func(*rig){
		"a hand-over takes overridden holds and windows": func(r *rig) {
			r.send(oncall, "pause cart at 0 for 1h")
			r.send(oncall, "schedule add db at 0 from tomorrow 9:00 for 1h")
			r.agree(lead, "pause cart at 3 for 3h")
			assert.Contains(r, r.openHome(oncall), "overridden by the pause at 3")
			r.handOver(oncall, lead)
			r.click(lead, r.saw("asks you to take over"), "Accept")
			r.saw("taken over everything")
			assert.NotContains(r, r.openHome(oncall), "shop/")
			time.Sleep(time.Hour)
			assert.Equal(r, []string{lead}, r.saw("time is up", "overridden").Notified)
		},
		"Accept owns up to a hold that was carried on": func(r *rig) {
			r.send(oncall, "freeze cart")
			r.handOver(oncall, lead)
			r.scale("cart", 9)
			r.click(oncall, r.saw("KEDA still reports Paused"), "Hold again")
			r.click(lead, r.saw("asks you to take over"), "Accept")
			r.saw("`shop/cart`: not yours")
		},
		"an old reminder extends no member that was taken over": func(r *rig) {
			r.agree(oncall, "freeze --all for 1m")
			time.Sleep(time.Minute)
			reminder := r.saw("time is up")
			r.send(lead, "adopt db for 10m")
			taken := r.record("db").Spec.Until
			r.click(oncall, reminder, "Extend 4h")
			assert.Equal(r, taken, r.record("db").Spec.Until)
			assert.Greater(r, time.Until(r.record("cart").Spec.Until.Time), 3*time.Hour)
		},
		"an escalation counts only the new owner's reminders": func(r *rig) {
			r.send(oncall, "freeze cart for 1m")
			time.Sleep(time.Minute)
			r.click(lead, r.saw("time is up"), "Take over")
			for len(r.showing("Escalated")) == 0 {
				time.Sleep(time.Minute)
			}
			r.saw("Escalated", fmt.Sprint("has not answered ", len(r.showing("<@"+lead+"> time is up"))-1, " earlier"))
		},
	})
}

func TestATimedResumeBesideOtherHolds(t *testing.T) {
	cases(t, "", map[string]func(*rig){
		"a script that has finished is not paused again": func(r *rig) {
			r.annotateUntil("cart", 0, time.Now().Add(time.Hour).UTC(), "migration", false)
			r.agree(oncall, "resume cart for 1m")
			r.cluster.Patch("scaledobjects", "cart", "kubectl-annotate",
				fmt.Sprintf(`{"metadata":{"annotations":{%q:null,%q:null}}}`, keda.PausedReplicas, api.AnnotationUntil))
			time.Sleep(2 * time.Minute)
			assert.Empty(r, r.annotations("cart"))
		},
		"its end from a terminal is no resume": func(r *rig) {
			r.send(lead, "pause cart at 0")
			r.agree(oncall, "resume cart for 1m")
			r.terminal("cart", terminal.Request{Yes: true})
			r.assertHolds("cart", "at 0")
			assert.Empty(r, r.saw("Your timed resume", "was ended").Buttons())
			r.neverSaw("no longer paused")
		},
		"an undo puts back one that has outlasted its pause": func(r *rig) {
			r.send(oncall, "pause cart at 0 for 1m --auto-resume")
			r.send(oncall, "resume cart for 1h")
			time.Sleep(2 * time.Minute)
			r.agree(oncall, "pause --all at 3")
			r.click(oncall, r.saw("2 autoscalers"), "Undo")
			r.assertHolds("cart", "free")
		},
		"the end of one of two is no resume": func(r *rig) {
			r.send(oncall, "pause cart at 0")
			r.send(oncall, "resume cart for 1m")
			r.send(oncall, "resume cart for 1m")
			time.Sleep(2 * time.Minute)
			r.assertHolds("cart", "at 0")
			r.neverSaw("is resumed")
		},
	})
}
