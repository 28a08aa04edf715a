package test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/internal/keda"
)

const (
	fluxMarks = "labels: {kustomize.toolkit.fluxcd.io/name: shop}"
	helmMarks = "labels: {helm.toolkit.fluxcd.io/name: shop}"
	selfHeal  = "syncPolicy: {automated: {selfHeal: true}}"
	respects  = "syncPolicy: {automated: {selfHeal: true}, syncOptions: [RespectIgnoreDifferences=true]}"
)

// gitOps is a world whose bot may limit, and looks for Argo CD in its own namespace.
func gitOps(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.options.Config = "{allowLimits: true, argoCDNamespace: " + w.botNS + "}"
	w.deploy(checkout())
	return w
}

func (w *world) argoMarks(kind, name string) string {
	return fmt.Sprintf(`annotations: {argocd.argoproj.io/tracking-id: "shop:keda.sh/%s:%s/%s"}`, kind, w.ns, name)
}

// sync is a tool that applies an autoscaler's manifest server-side, with its marks.
func (w *world) sync(manager, kind, name, marks, spec string) {
	w.Helper()
	manifest := fmt.Appendf(nil, "{apiVersion: keda.sh/v1alpha1, kind: %s, metadata: {name: %s, %s}, spec: {%s}}", kind, name, marks, spec)
	_, err := w.keda().Scalers(kind, w.ns).Patch(w.Context(), name, types.ApplyPatchType, manifest,
		metav1.PatchOptions{FieldManager: manager, Force: new(true)})
	require.NoError(w, err)
}

// syncClientSide is Argo CD's default way to apply checkout's ScaledObject.
func (w *world) syncClientSide(most int) {
	w.Helper()
	spec := fmt.Sprintf(`"spec":{"maxReplicaCount":%d}`, most)
	w.patchAs(keda.ArgoCD, "checkout", fmt.Sprintf(`{"metadata":{"annotations":{"argocd.argoproj.io/tracking-id":%q,%q:%q}},%s}`,
		"shop:keda.sh/ScaledObject:"+w.ns+"/checkout", corev1.LastAppliedConfigAnnotation, "{"+spec+"}", spec))
}

// installArgoCD stores the Application shop, which has a second wave, and Argo CD's settings: the shipped ones, or none.
func (w *world) installArgoCD(spec string, patched bool) {
	w.Helper()
	w.applyClusterWide(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: applications.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Application, plural: applications}
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`)
	var settings []byte
	if patched {
		var err error
		settings, err = os.ReadFile("../deploy/argocd/argocd-cm.yaml")
		require.NoError(w, err)
	}
	require.NoError(w, w.box.Apply(w.Context(), w.botNS, `
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop}, spec: {`+spec+`}, status: {resources: [{syncWave: 1}]}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm}
`+string(settings)))
}

func (w *world) optOuts(kind, name string) (found []string) {
	for _, key := range []string{keda.FluxReconcile, keda.FluxDriftDetection, keda.LimitAdded} {
		if _, present := w.scaler(kind, name).Annotations[key]; present {
			found = append(found, key)
		}
	}
	return found
}

func TestALimitKeepsFluxAwayForAsLongAsItLasts(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ manager, marks, key, says string }{
		"a Kustomization": {keda.Flux, fluxMarks, keda.FluxReconcile, "changes to it from Git wait"},
		"a HelmRelease":   {keda.FluxHelm, helmMarks, keda.FluxDriftDetection, "An upgrade of its HelmRelease can still undo"},
	} {
		t.Run(name, func(t *testing.T) {
			w := gitOps(t)
			w.deployJob("reports")
			w.sync(c.manager, keda.ScaledObject, "checkout", c.marks, "maxReplicaCount: 20")
			w.sync(c.manager, keda.ScaledJob, "reports", c.marks, "maxReplicaCount: 5")
			w.start()

			w.change("freeze checkout", "holding at 7")
			assert.Empty(t, w.optOuts(keda.ScaledObject, "checkout"), "a pause needs none")
			w.change("resume checkout", "is resumed")

			first := w.change("limit checkout max 30", "limited to at most 30", c.says)
			assert.Equal(t, "disabled", w.scaler(keda.ScaledObject, "checkout").Annotations[c.key])
			w.annotate("checkout", c.key, "null")
			w.sendAs(lead, w.ops, "limit checkout min 3")
			second := w.posted("limited to at least 3")
			w.annotate("checkout", keda.LimitAdded, "null") // the field managers still tell whose it is
			w.click(oncall, first, "Resume")
			w.posted("checkout", "between 3 and 20")
			assert.Contains(t, w.optOuts(keda.ScaledObject, "checkout"), c.key, "one limit is left")
			w.click(lead, second, "Resume")
			w.posted("between 2 and 20")
			assert.Empty(t, w.optOuts(keda.ScaledObject, "checkout"))

			w.change("limit reports max 2", "limited to at most 2", c.says)
			assert.Contains(t, w.optOuts(keda.ScaledJob, "reports"), c.key)
			w.change("resume reports", "5 Jobs")
			assert.Empty(t, w.optOuts(keda.ScaledJob, "reports"))
		})
	}
}

func TestABatchTellsTheChannelThatGitWaits(t *testing.T) {
	w := gitOps(t)
	w.sync(keda.Flux, keda.ScaledObject, "checkout", fluxMarks, "maxReplicaCount: 20")
	w.start()
	w.click(oncall, w.ask("limit --all -n "+w.ns+" max 9", "Git wait"), "Confirm")
	w.posted("1 done", "changes to it from Git wait")
}

func TestSomebodyElsesOptOutOfFluxStays(t *testing.T) {
	w := gitOps(t)
	w.sync(keda.Flux, keda.ScaledObject, "checkout", fluxMarks, "maxReplicaCount: 20")
	w.annotate("checkout", keda.FluxReconcile, `"disabled"`)
	w.start()
	assert.NotContains(t, w.change("limit checkout max 30", "limited to at most 30").Shown(), "until then")
	w.change("resume checkout", "between 2 and 20")
	assert.Equal(t, []string{keda.FluxReconcile}, w.optOuts(keda.ScaledObject, "checkout"))
}

func TestAnOptOutOfFluxNeverOutlivesItsLimit(t *testing.T) {
	t.Parallel()
	for name, patch := range map[string]string{
		"its field is overwritten":   `{"spec":{"maxReplicaCount":25}}`,
		"its note is removed":        `{"metadata":{"annotations":{"kedabot.dev/limit":null}}}`,
		"an earlier release ends it": `{"metadata":{"annotations":{"kedabot.dev/limit":null,"kedabot.dev/operation":null}},"spec":{"maxReplicaCount":20}}`,
	} {
		t.Run(name, func(t *testing.T) {
			w := gitOps(t)
			w.sync(keda.Flux, keda.ScaledObject, "checkout", fluxMarks, "maxReplicaCount: 20")
			w.start()
			w.change("limit checkout max 30", "limited to at most 30")
			w.bot.Stop()
			w.patch("checkout", patch)
			if strings.Contains(name, "release") {
				require.NoError(t, w.records().Pauses.Delete(t.Context(), w.pauses()[0].Name, metav1.DeleteOptions{}))
				require.NoError(t, w.records().Operations.Delete(t.Context(), w.operations()[0].Name, metav1.DeleteOptions{}))
			}
			w.start()
			w.eventually("Flux to have it back", func() bool { return len(w.optOuts(keda.ScaledObject, "checkout")) == 0 })
			if !strings.Contains(name, "release") {
				w.posted("no longer under your limit")
			}
		})
	}
}

func TestUnderArgoCDAsItComes(t *testing.T) {
	w := gitOps(t)
	w.installArgoCD(selfHeal, false)
	w.syncClientSide(20)
	w.start()

	w.ask("limit checkout max 30 for 2h", "was not changed", "within seconds", "deploy/argocd/argocd-cm.yaml",
		"`/keda pause "+w.ns+"/checkout at 30 for 2h`")
	assert.NotContains(t, w.ask("limit checkout min 1", "was not changed").Shown(), "nearest", "no pause lowers a floor")
	w.ask("limit --all -n "+w.ns+" max 9", "argocd-cm.yaml.")
	w.ask("schedule add checkout max 30 from tomorrow 8:00 for 1h", "within seconds")
	assert.Equal(t, "min=2, max=20", w.bounds(keda.ScaledObject, "checkout"))
	w.change("freeze checkout", "holding at 7", "holds up syncs of the Argo CD Application shop")

	output, _ := w.doctor()
	assert.Regexp(t, "(?s)WARN  A pause holds up Argo CD's syncs: .*/checkout.*WARN  Argo CD's self-heal would undo a limit.*--patch-file", output)
}

func TestUnderArgoCDWithOurSettings(t *testing.T) {
	t.Parallel()
	for name, sync := range map[string]func(w *world, most int){
		"client-side": (*world).syncClientSide,
		"server-side": func(w *world, most int) {
			w.sync(keda.ArgoCD, keda.ScaledObject, "checkout", w.argoMarks(keda.ScaledObject, "checkout"), fmt.Sprint("maxReplicaCount: ", most))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := gitOps(t)
			w.installArgoCD(respects, true)
			sync(w, 5)
			w.start()
			assert.NotContains(t, w.change("limit checkout max 30 for 1h --auto-resume", "limited to at most 30").Shown(), "Argo")
			sync(w, 30) // a deploy applies the live value of what it ignores
			w.dueAt(time.Now())
			w.eventually("the limit to end", func() bool { return w.bounds(keda.ScaledObject, "checkout") == "min=2, max=5" })
			w.redeploy("kube-controller-manager", "checkout", 5)
			w.posted("is resumed", "Automatically")

			output, _ := w.doctor()
			assert.Contains(t, output, "ok    Argo CD deploys 1 of the autoscalers. Pauses last, and so do limits, and no sync waits")
		})
	}
}

func TestWithoutTheRightsToReadArgoCD(t *testing.T) {
	w := gitOps(t)
	w.installArgoCD(selfHeal, true)
	w.syncClientSide(20)
	w.stripBot(func(rule *rbacv1.PolicyRule) {
		if rule.Resources[0] == "applications" || rule.Resources[0] == "configmaps" {
			rule.Verbs = []string{"none"}
		}
	})
	w.start()
	w.ask("limit checkout max 30", "Please confirm", "I do not know whether self-heal", "that takes the right to get it")
	w.change("freeze checkout", "holding at 7", "I do not know whether a sync would wait")
	output, _ := w.doctor()
	assert.Contains(t, output, "WARN  It is not known whether holds last under Argo CD")
}

func TestAHoldAtZeroAsksIfTheManifestSetsReplicas(t *testing.T) {
	w := gitOps(t)
	w.redeploy(keda.Flux, "checkout", 8)
	w.start()
	const warning = "manifest sets its replicas (kustomize-controller), so applying it again will start its Pods"
	assert.Contains(t, w.shell(1, "pause checkout --replicas 0"), warning)
	w.change("schedule add checkout at 0 from tomorrow 8:00 for 1h", warning)
	question := w.ask("pause checkout at 0", "Please confirm", warning)
	assert.Empty(t, w.holds("checkout"))
	w.click(oncall, question, "Pause anyway")
	w.posted("holding at 0")
}
