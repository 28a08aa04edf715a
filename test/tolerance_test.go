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

	w.ask("status api", "cpu has a target of 80%. It scales out once cpu is above 88%. It scales in once cpu is below 72%", "the cluster's default")
	if w.refusesTolerance("api") {
		return
	}
	w.ask("tolerance api 2%", "you need the verb `patch`", "scaleUp:\n          tolerance: \"0.02\"", "scaleDown:")
	w.grant(groupOf(w.ops), "patch", "")
	w.ask("tolerance api 2% --dry-run", "this is a dry run")
	w.ask("tolerance api 2", "`2` is not a tolerance")
	assert.Empty(t, w.advanced("api"))

	w.change("tolerance api 2% --up", "to 2% out and 10% in", "out once cpu is above 81.6%. It scales in once cpu is below 72%")
	assert.Equal(t, "20m", w.hpa("api").Spec.Behavior.ScaleUp.Tolerance.String())
	w.change("tolerance api --down 0.25", "out once cpu is above 81.6%. It scales in once cpu is below 60%")
	w.ask("status api", "out once cpu is above 81.6%. It scales in once cpu is below 60%", "from its HPA")
	w.change("tolerance api default", "to the cluster's default of 10%")
	assert.Empty(t, w.advanced("api"))
}

func TestOnlyTheYAMLWhereSpecChangesAreOff(t *testing.T) {
	w := newWorld(t)
	w.options.Config = "defaultTolerance: 5%"
	w.deploy(busy())
	w.grant(groupOf(w.ops), "patch", "")
	w.start()
	w.ask("tolerance api", "out once cpu is above 84%. It scales in once cpu is down to 73.33%")
	if w.refusesTolerance("api") {
		return
	}
	w.ask("tolerance api 2%", "`allowSpecChanges` is off", `tolerance: "0.02"`)
	assert.Empty(t, w.advanced("api"))
}
