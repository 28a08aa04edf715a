package bench

import (
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox"
)

// stored runs cause, and returns how long it took until so many objects in a namespace were frozen.
func (r *rig) stored(namespace string, count int, cause func()) time.Duration {
	r.Helper()
	list, err := r.scalers(namespace).List(r.Context(), metav1.ListOptions{})
	require.NoError(r, err)
	frozen := map[string]bool{}
	for i := range list.Items {
		frozen[list.Items[i].GetName()] = list.Items[i].GetAnnotations()[keda.Paused] != ""
	}
	events, err := r.scalers(namespace).Watch(r.Context(), metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
	require.NoError(r, err)
	defer events.Stop()
	var causing sync.WaitGroup
	defer causing.Wait()
	began := time.Now()
	causing.Go(cause)
	for count > 0 {
		object, ok := (<-events.ResultChan()).Object.(metav1.Object)
		require.True(r, ok, "the watch has ended")
		if object.GetAnnotations()[keda.Paused] != "" && !frozen[object.GetName()] {
			frozen[object.GetName()] = true
			count--
		}
	}
	return time.Since(began)
}

func (r *rig) kubectl(namespace, what string) func() {
	return func() {
		command := exec.CommandContext(r.Context(), "../.cache/bin/kubectl", "-n", namespace, "annotate",
			"scaledobject", what, keda.Paused+"=true")
		command.Env = []string{"HOME=" + r.box.Dir, "KUBECONFIG=" + r.box.AdminKubeconfig()}
		output, err := command.CombinedOutput()
		assert.NoError(r, err, string(output))
	}
}

// deploy waits until KEDA has made an HPA for each of so many workloads.
func (r *rig) deploy(namespace string, count int) {
	r.each(count, func(i int) error {
		return r.box.Apply(r.Context(), namespace, sandbox.App{Name: name(i), Replicas: 2, Min: 2, Max: 20}.Manifests())
	})
	r.awaitHPAs(namespace, count)
}

func (r *rig) awaitHPAs(namespace string, count int) {
	r.until("KEDA", time.Second, func() bool {
		hpas, err := r.box.Client.AutoscalingV2().HorizontalPodAutoscalers(namespace).List(r.Context(), metav1.ListOptions{})
		return err == nil && len(hpas.Items) == count
	})
	time.Sleep(5 * time.Second)
}

// BenchmarkChange runs KEDA's real operator and webhook.
func BenchmarkChange(b *testing.B) {
	base := newRig(b, "real", 3)
	b.Run("one", func(b *testing.B) {
		const rounds = 21
		r, _ := base.run(b, "")
		namespace := r.namespace(0)
		r.deploy(namespace, 3*rounds)
		var bot, kubectl, raw []time.Duration
		for i := range rounds {
			bot = append(bot, r.stored(namespace, 1, func() { r.send(user, "C0", "freeze "+namespace+"/"+name(3*i)) }))
			time.Sleep(time.Second)
			kubectl = append(kubectl, r.stored(namespace, 1, r.kubectl(namespace, name(3*i+1))))
			time.Sleep(time.Second / 2)
			raw = append(raw, r.stored(namespace, 1, func() {
				_, err := r.scalers(namespace).Patch(r.Context(), name(3*i+2), types.MergePatchType,
					[]byte(`{"metadata":{"annotations":{"`+keda.Paused+`":"true"}}}`), metav1.PatchOptions{})
				assert.NoError(r, err)
			}))
			time.Sleep(time.Second / 2)
		}
		r.report(percentile(bot, 50), "bot")
		r.report(percentile(kubectl, 50), "kubectl")
		r.report(percentile(raw, 50), "patch")
	})

	b.Run("200", func(b *testing.B) {
		theirs, ours := base.namespace(1), base.namespace(2)
		base.deploy(theirs, 200)
		base.deploy(ours, 200)
		kubectl := base.stored(theirs, 200, base.kubectl(theirs, "--all"))
		base.awaitHPAs(theirs, 0)

		r, _ := base.run(b, "")
		began := time.Now()
		r.send(user, "C0", "freeze --all -n "+ours)
		preview := r.message(began, "Please confirm")
		click, err := r.slack.NewClick(user, preview, "Confirm")
		require.NoError(b, err)
		clicked := time.Now()
		r.report(r.stored(ours, 200, func() { assert.NoError(b, r.slack.Deliver(b.Context(), click)) }), "bot")
		r.message(clicked, "200 done")
		r.report(time.Since(clicked), "confirmed")
		r.report(postedAt(preview).Sub(began), "preview")
		r.report(kubectl, "kubectl")
	})
}

func BenchmarkCheck(b *testing.B) {
	r := &rig{B: b, namespaces: 200}
	for _, manifests := range []int{1000, 10000} {
		var all strings.Builder
		for i := range manifests / 2 {
			all.WriteString(r.fill(deployment+"\n---\n"+scaledObject+"\n---\n", i))
		}
		var times []time.Duration
		for range 5 {
			command := exec.CommandContext(b.Context(), "../bin/kedabot", "check", "--complete", "-")
			command.Stdin = strings.NewReader(all.String())
			began := time.Now()
			require.NoError(b, command.Run())
			times = append(times, time.Since(began))
		}
		r.report(percentile(times, 50), strconv.Itoa(manifests))
	}
	b.ReportMetric(0, "ns/op")
}
