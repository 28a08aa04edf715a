package bot

import (
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
)

func (r *rig) readiness(of *instance) error {
	return of.readiness(r.Context(), func() bool { return true })
}

func TestADamagedRecordIsSkippedAndNamed(t *testing.T) {
	play(t, alerting, two(), func(r *rig) {
		r.send(oncall, "freeze cart for 1m")
		r.send(oncall, "freeze db for 1m")
		damaged := r.record("db").Spec.Operation
		r.send(oncall, "resume db")
		r.cluster.Patch("operations", damaged, "kubectl", `{"spec":{"for":"1d"}}`)

		assert.NoError(r, r.readiness(r.restart()))
		time.Sleep(time.Minute)
		r.saw("time is up", "shop/cart")
		report := r.saw("cannot read some of my records", "operations/"+damaged)

		r.cluster.Patch("operations", damaged, "kubectl", `{"spec":{"for":"24h"}}`)
		time.Sleep(time.Minute)
		assert.Contains(r, r.now(report).Shown(), "Resolved")
	})
}

func TestAPauseThatHasLostItsLabelIsRemindedOf(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(oncall, "freeze cart for 1m")
		r.cluster.Patch("pauses", r.record("cart").Name, "kubectl", `{"metadata":{"labels":null}}`)
		time.Sleep(time.Minute)
		r.click(oncall, r.saw("time is up"), "Resume")
		r.assertHolds("cart", "free")
	})
}

func TestLosingItsOwnRoleIsAnOutage(t *testing.T) {
	play(t, alerting, one(), func(r *rig) {
		r.send(oncall, "freeze cart for 1m")
		r.cluster.SetRules(fakecluster.Rules{Denies: func(review authorizationv1.SubjectAccessReviewSpec) bool {
			return review.User == "" && review.ResourceAttributes.Namespace == "bot"
		}})
		r.inject(func(_ *instance, request *http.Request, forward func() *http.Response) (*http.Response, error) {
			if strings.Contains(request.URL.Path, "/namespaces/bot/") {
				return fakecluster.Refusal(apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no Role"))), nil
			}
			return forward(), nil
		})
		time.Sleep(2 * time.Minute)
		assert.ErrorContains(r, r.readiness(r.live()[0]), "may not")
		report := r.saw("I have lost rights")
		r.saw("<@"+oncall+">", "was planned")
		r.send(oncall, "resume cart")
		r.saw("my own ServiceAccount", "kubectl")

		r.cluster.SetRules(fakecluster.Rules{})
		r.inject(nil)
		time.Sleep(2 * time.Minute)
		assert.NoError(r, r.readiness(r.live()[0]))
		assert.Contains(r, r.now(report).Shown(), "Resolved")
		r.saw("time is up")
	})
}

func TestAlertsOnlyStopsWhatWasOfferedBefore(t *testing.T) {
	play(t, alerting, two(), func(r *rig) {
		r.send(oncall, "freeze db")
		r.cluster.AddRival("cart-cpu", "cart")
		time.Sleep(aWhile)
		r.click(oncall, r.saw("Fix: "), "Remove this HPA")
		require.NoError(r, os.WriteFile(r.configFile, []byte(alerting+"alertsOnly: true\n"), 0o600))
		r.restart()

		r.confirm(oncall)
		r.send(oncall, "extend db by 1h")
		assert.Len(r, r.showing("installed for alerts only"), 2)
		assert.NotNil(r, fakecluster.Get[metav1.PartialObjectMetadata](r.cluster, "horizontalpodautoscalers", "cart-cpu"))
	})
}

func TestAFormExpires(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.send(oncall, "freeze cart for 1m")
		time.Sleep(time.Minute)
		r.click(oncall, r.saw("time is up"), "Extend…")
		time.Sleep(61 * time.Minute)
		r.submit(oncall, map[string]string{"for": "2h"})
		assert.Contains(r, r.slack.Forms()[oncall].Errors["for"], "expired")
		r.neverSaw("extended")
	})
}

func TestAnAlertOfAClusterThatHasLeftTheConfigIsClosed(t *testing.T) {
	play(t, "alerts: {settle: 1s, routes: [{channel: "+routed+"}], digest: {schedule: '*/10 * * * *'}}", one(), func(r *rig) {
		r.cluster.AddRival("cart-cpu", "cart")
		time.Sleep(aWhile)
		posted := r.saw("hpa-conflict")
		r.live()[0].stop()
		name := fakecluster.List[api.Alert](r.cluster, "alerts")[0].Name
		r.cluster.Patch("alerts", name, "kubectl", `{"spec":{"object":{"cluster":"gone"}}}`)
		r.cluster.Patch("horizontalpodautoscalers", "cart-cpu", "kubectl", `{"spec":{"scaleTargetRef":{"name":"other"}}}`)
		r.restart()
		time.Sleep(2 * time.Hour)
		assert.Contains(r, r.now(posted).Shown(), "No longer watched")
		r.neverSaw("Digest")
		assert.Empty(r, fakecluster.List[api.Alert](r.cluster, "alerts"))
	})
}
