package deploy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kedabot/kedabot/internal/keda"
)

func argoSettings(t *testing.T) map[string]string {
	t.Helper()
	var patch corev1.ConfigMap
	require.NoError(t, yaml.UnmarshalStrict([]byte(read(t, "argocd/argocd-cm.yaml")), &patch))
	return patch.Data
}

// health runs the script as Argo CD does, in the same interpreter and with no library but the basic one. object is Lua.
func health(t *testing.T, kind, object string) string {
	t.Helper()
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	script := argoSettings(t)["resource.customizations.health.keda.sh_"+kind]
	require.NoError(t, state.DoString("obj = {kind = '"+kind+"', "+object+"}\n"+script))
	result := state.Get(-1)
	return state.GetField(result, "status").String() + ": " + state.GetField(result, "message").String()
}

func TestArgoCDsHealthOfAnAutoscaler(t *testing.T) {
	const (
		annotated = "metadata = {annotations = {['autoscaling.keda.sh/paused'] = 'true'}}, "
		ready     = "{type = 'Ready', status = 'True', message = 'fine'}, "
		broken    = "{type = 'Ready', status = 'False', message = 'no such target'}, "
		paused    = "{type = 'Paused', status = 'True'}, "
		fallback  = "{type = 'Fallback', status = 'True', message = 'falling back'}, "
	)
	with := func(conditions string) string { return "status = {conditions = {" + conditions + "}}" }
	for _, kind := range keda.Kinds() {
		for object, want := range map[string]string{
			"":                                "Progressing: KEDA has not taken it up yet",
			with(ready):                       "Healthy: fine",
			annotated + with(paused+ready):    "Healthy: Autoscaling is paused",
			annotated + with(paused):          "Healthy: Autoscaling is paused",
			annotated + with(paused+fallback): "Healthy: Autoscaling is paused",
			annotated + with(broken+paused):   "Degraded: no such target",
			with(broken):                      "Degraded: no such target",
			with(ready + fallback):            "Degraded: falling back",
			with("{type = 'Ready', status = 'Unknown', reason = 'PartialTriggerError'}"): "Degraded: A trigger fails",
		} {
			assert.Equal(t, want, health(t, kind, object), kind+" "+object)
		}
	}
	assert.Equal(t, "Healthy: fine", health(t, keda.ScaledJob, with(ready+paused)), "KEDA has left the condition behind")
}

func TestTheBotRecognisesItsOwnSettingsForArgoCD(t *testing.T) {
	sync := keda.Sync{Settings: argoSettings(t)}
	for _, kind := range keda.Kinds() {
		scaler := &keda.Scaler{TypeMeta: metav1.TypeMeta{Kind: kind}}
		waits, known := sync.WaitsForResume(scaler)
		assert.True(t, known && !waits, kind)
		assert.Equal(t, keda.LastsUntilDeploy, sync.LimitFate(scaler, []string{"maxReplicaCount"}), kind)
	}
}
