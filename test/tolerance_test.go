package test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

func (w *world) advanced(name string) string {
	w.Helper()
	object, err := w.box.Dynamic.Resource(keda.GroupVersion().WithResource("scaledobjects")).Namespace(w.ns).Get(w.Context(),
		name, metav1.GetOptions{})
	require.NoError(w, err)
	encoded, err := object.MarshalJSON()
	require.NoError(w, err)
	var whole struct {
		Spec struct{ Advanced json.RawMessage }
	}
	require.NoError(w, json.Unmarshal(encoded, &whole))
	return string(whole.Spec.Advanced)
}

func busy() sandbox.App { return sandbox.App{Name: "api", Replicas: 12, Min: 1, Max: 19, CPU: 80} }

func TestTolerance(t *testing.T) {
	w := newWorld(t)
	w.options.Config = "allowSpecChanges: true"
	w.deploy(busy())
	w.start()

	w.ask("status api", "cpu has a target of 80%. It scales out above 88%, and in below 72%", "the cluster's default")
	if w.refusesTolerance("api") {
		return
	}
	w.ask("tolerance api 2%", "you need the verb `patch`", "scaleUp:\n          tolerance: \"0.02\"", "scaleDown:")
	w.grant(groupOf(w.ops), "patch", "")
	w.ask("tolerance api 2% --dry-run", "this is a dry run")
	w.ask("tolerance api 2", "`2` is not a tolerance")
	assert.Empty(t, w.advanced("api"))

	w.change("tolerance api 2% --up", "to 2% out and 10% in", "out above 81.6%, and in below 72%")
	assert.Equal(t, "20m", w.hpa("api").Spec.Behavior.ScaleUp.Tolerance.String())
	w.change("tolerance api --down 0.25", "out above 81.6%, and in below 60%")
	w.ask("status api", "out above 81.6%, and in below 60%", "from its HPA")
	w.change("tolerance api default", "to the cluster's default of 10%")
	assert.Empty(t, w.advanced("api"))
}

func TestOnlyTheYAMLWhereSpecChangesAreOff(t *testing.T) {
	w := newWorld(t)
	w.options.Config = "defaultTolerance: 5%"
	w.deploy(busy())
	w.grant(groupOf(w.ops), "patch", "")
	w.start()
	w.ask("tolerance api", "out above 84%, and from 12 replicas it scales in at 73.33% or less")
	if w.refusesTolerance("api") {
		return
	}
	w.ask("tolerance api 2%", "`allowSpecChanges` is off", `tolerance: "0.02"`)
	assert.Empty(t, w.advanced("api"))
}

func TestAToleranceThatTheClusterDrops(t *testing.T) {
	w := newWorldApart(t, sandbox.Options{DropTolerance: true})
	w.alerting("  rules: {tolerance-ignored: {settle: 12s}}\nallowSpecChanges: true")
	w.deploy(busy())
	w.grant(groupOf(w.ops), "patch", "")
	w.start()

	if w.refusesTolerance("api") {
		return
	}
	w.ask("tolerance api 2%", "did not reach the HPA", "To scale out above 81.6%, change the cpu target from 80% to 74%")
	assert.Empty(t, w.advanced("api"))

	w.patch("api", `{"spec":{"advanced":{"horizontalPodAutoscalerConfig":{"behavior":{"scaleUp":{"tolerance":"0.02"}}}}}}`)
	w.posted("Tolerance has no effect")
	w.ask("status api", "out above 88%", "asks for 2% out and 10% in, which has not reached the HPA")
}

// KEDA is left out, because its operator cannot read these objects either.
func TestAnUnreadableValueHidesNoObject(t *testing.T) {
	w := newWorldApart(t, sandbox.Options{KEDA: "none"})
	w.apply(busy().Manifests() + checkout().Manifests())
	tolerate := func(name, up string) {
		w.patch(name, `{"spec":{"advanced":{"horizontalPodAutoscalerConfig":{"behavior":{"scaleUp":{"tolerance":"`+
			up+`"},"scaleDown":{"tolerance":"0.25"}}}}}}`)
	}
	tolerate("api", "1e1.5")
	tolerate("checkout", "1e-999999999")
	w.patch("checkout", `{"spec":{"maxReplicaCount":99999999999,"cooldownPeriod":99999999999}}`)
	w.start()

	w.ask("list", "api", "checkout")
	w.ask("status checkout", "2147483647")
	w.ask("freeze checkout --dry-run", "dry run")
	if !w.refusesTolerance("api") {
		w.ask("tolerance api", "out above 88%", "10% out and 25% in")
	}
}
