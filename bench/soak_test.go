package bench

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// counted makes the API server count the bot's requests apart, all but those for its Lease.
const counted = `
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: counted}
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: {name: workload-low}
  rules:
    - subjects: [{kind: ServiceAccount, serviceAccount: {namespace: kedabot, name: kedabot}}]
      nonResourceRules: [{verbs: ["*"], nonResourceURLs: ["*"]}]
      resourceRules:
        - apiGroups: ["", apps, autoscaling, batch, keda.sh, kedabot.dev, authorization.k8s.io, apiextensions.k8s.io, admissionregistration.k8s.io]
          resources: ["*"]
          verbs: ["*"]
          namespaces: ["*"]
          clusterScope: true`

func (r *rig) requests() float64 {
	text, err := r.box.Client.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(r.Context())
	require.NoError(r, err)
	return figure(string(text), `apiserver_flowcontrol_dispatched_requests_total{flow_schema="counted",priority_level="workload-low"}`)
}

func (r *rig) reportRuntime(when string) {
	request, err := http.NewRequestWithContext(r.Context(), http.MethodGet, r.bot.OpsURL+"/metrics", http.NoBody)
	require.NoError(r, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(r, err)
	text, err := io.ReadAll(response.Body)
	require.NoError(r, errors.Join(err, response.Body.Close()))
	r.ReportMetric(figure(string(text), "go_gc_heap_live_bytes ")/(1<<20), when+"-heap-MiB")
	r.ReportMetric(figure(string(text), "go_goroutines "), when+"-goroutines")
}

const freezers = 10

// freezer is the channel that a round's freeze comes from.
func freezer(round int) string { return fmt.Sprint("C", 2+round%freezers) }

// churn plays rounds of five seconds. Each freezes a new workload, opens or resolves an alert, and deletes the workload.
// Meanwhile others come and go, with conflicts too short to post.
func (r *rig) churn(from, rounds int) {
	const others, toggled = 19, 5
	pace := time.Tick(5 * time.Second / (others + 1))
	for round := from; round < from+rounds; round++ {
		<-pace
		frozen := r.seeded + round*(others+1)
		r.addWorkload(frozen)
		idle := []string{"1", "null"}[round/toggled%2]
		_, err := r.scalers(r.namespace(round%toggled)).Patch(r.Context(), name(round%toggled), types.MergePatchType,
			fmt.Appendf(nil, `{"spec":{"idleReplicaCount":%s}}`, idle), metav1.PatchOptions{})
		require.NoError(r, err)
		for i := frozen + 1; i <= frozen+others; i++ {
			r.addWorkload(i)
			r.fight(i)
			r.send(user, "C0", "status "+name(i%100))
			<-pace
			r.makePeace(i)
			r.removeWorkload(i)
			if i == frozen+1 {
				r.send(user, freezer(round), "freeze "+name(frozen))
			}
		}
		r.removeWorkload(frozen)
	}
	// A collection counts as live whatever is allocated while it runs. Go starts one every two minutes, so wait for one at rest.
	time.Sleep(135 * time.Second)
}

func (r *rig) addWorkload(i int) {
	_, deploymentErr := r.create(i, deployment)
	_, err := r.create(i, scaledObject)
	require.NoError(r, errors.Join(deploymentErr, err))
}

func (r *rig) removeWorkload(i int) {
	require.NoError(r, errors.Join(
		r.scalers(r.namespace(i)).Delete(r.Context(), name(i), metav1.DeleteOptions{}),
		r.box.Client.AppsV1().Deployments(r.namespace(i)).Delete(r.Context(), name(i), metav1.DeleteOptions{})))
}

func (r *rig) soak(b *testing.B) {
	require.NoError(b, r.box.Apply(b.Context(), "", counted))
	for i := range freezers {
		r.allowEverywhere(freezer(i))
	}
	r = r.settled(b, "{history: {maxRecords: 10}, alerts: {settle: 2s, routes: [{channel: C1}], rules: {pause-blocked: {enabled: false}}}}")
	before := r.requests()
	require.Positive(b, before, "the requests are not being counted")
	time.Sleep(time.Minute)
	b.ReportMetric(r.requests()-before, "idle-requests/min")

	// History is kept for at least 15 minutes, and only then can the heap be level.
	const warmUp, rounds = 190, 100
	r.churn(0, warmUp)
	r.reportRuntime("before")
	began := time.Now()
	r.churn(warmUp, rounds)
	r.reportRuntime("after")
	r.message(began, "deleted")
	r.message(time.Time{}, "Resolved")
}
