//go:build e2e

package test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kedabot/kedabot/internal/sandbox"
)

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
	w.ask("status api", "out once cpu is above 88%", "asks for 2% out and 10% in, which has not reached the HPA")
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
		w.ask("tolerance api", "cpu has a target of 80%", "10% out and 25% in")
	}
}
