package k8s

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
)

// annotations reads "paused=true paused-replicas=3".
func annotations(text string) map[string]string {
	all := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		all["autoscaling.keda.sh/"+key] = value
	}
	return all
}

// observed is checkout, of 2 to 20 replicas, with these annotations, true conditions and count.
func observed(holds, conditions string, replicas int32, edits ...func(*Observation)) *Observation {
	scaler := &keda.Scaler{
		TypeMeta:   metav1.TypeMeta{Kind: keda.ScaledObject},
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "checkout", Annotations: annotations(holds)},
		Spec: keda.Spec{
			ScaleTargetRef: keda.ScaleTarget{Name: "web"}, MinReplicaCount: new(int32(2)), MaxReplicaCount: new(int32(20)),
			Triggers: []keda.Trigger{{Type: "kafka"}},
		},
	}
	for condition := range strings.FieldsSeq(conditions) {
		scaler.Status.Conditions = append(scaler.Status.Conditions, keda.Condition{Type: condition, Status: metav1.ConditionTrue})
	}
	seen := observationOf(scaler)
	seen.Replicas = &replicas
	for _, edit := range edits {
		edit(seen)
	}
	return seen
}

func hpa(low, high int32) func(*Observation) {
	return func(o *Observation) {
		o.HPA = &autoscalingv2.HorizontalPodAutoscaler{
			ObjectMeta: metav1.ObjectMeta{Name: "keda-hpa-checkout"},
			Spec:       autoscalingv2.HorizontalPodAutoscalerSpec{MinReplicas: &low, MaxReplicas: high},
		}
	}
}

func noScaleIn() *autoscalingv2.HorizontalPodAutoscalerBehavior {
	return &autoscalingv2.HorizontalPodAutoscalerBehavior{
		ScaleDown: &autoscalingv2.HPAScalingRules{SelectPolicy: new(autoscalingv2.DisabledPolicySelect)},
	}
}

func TestVerdict(t *testing.T) {
	liveNoScaleIn := func(o *Observation) { o.HPA.Spec.Behavior = noScaleIn() }
	specNoScaleIn := func(o *Observation) { o.Scaler.Spec.Advanced.HPA.Behavior = noScaleIn() }
	rival := func(o *Observation) { o.rivals = []string{"web-cpu"} }
	idles := func(o *Observation) { o.Scaler.Spec.IdleReplicaCount = new(int32(0)) }
	for name, test := range map[string]struct {
		seen          *Observation
		problem, note string
	}{
		"held":                          {seen: observed("paused-replicas=0", "Paused", 0)},
		"KEDA has not seen it":          {seen: observed("paused-replicas=7", "", 7), problem: "does not report it as paused"},
		"Paused is from an older count": {seen: observed("paused-replicas=0", "Paused", 7), problem: "Deployment web is at 7, not 0"},
		"the HPA is still there":        {seen: observed("paused=true", "Paused", 7, hpa(2, 20)), problem: "can still scale it"},
		"an older KEDA pins the HPA":    {seen: observed("paused-replicas=0", "Paused", 0, hpa(1, 1))},
		"a freeze over a pinned HPA":    {seen: observed("paused=true", "Paused", 3, hpa(3, 3)), problem: "can still scale it"},
		"pinned at another count":       {seen: observed("paused-replicas=5", "Paused", 5, hpa(3, 3)), problem: "can still scale it"},
		"one way":                       {seen: observed("paused-scale-in=true", "Paused", 7, hpa(2, 20), liveNoScaleIn)},
		"one way, not on the HPA":       {seen: observed("paused-scale-in=true", "Paused", 7, hpa(2, 20)), problem: "can still scale in"},
		"a rival HPA":                   {seen: observed("paused=true", "Paused", 7, rival), problem: "web-cpu is not KEDA's"},
		"a rival HPA at zero":           {seen: observed("paused-replicas=0", "Paused", 0, rival), note: "web-cpu"},
		"the HPAs are unreadable": {
			seen: observed("paused=true", "Paused", 7, func(o *Observation) { o.HPAErr = errors.New("forbidden") }), problem: "forbidden",
		},
		"resumed":                       {seen: observed("", "", 2, hpa(2, 20))},
		"resumed, Paused is stale":      {seen: observed("", "Paused", 2, hpa(2, 20)), note: "stale"},
		"resumed, no HPA":               {seen: observed("", "", 2), problem: "has not created its HPA"},
		"resumed, below the minimum":    {seen: observed("", "", 0, hpa(2, 20)), problem: "below its minimum of 2"},
		"resumed, above the maximum":    {seen: observed("", "", 22, hpa(2, 20)), problem: "above its maximum of 20"},
		"resumed, idle":                 {seen: observed("", "", 0, hpa(2, 20), idles)},
		"resumed, idle but active":      {seen: observed("", "Active", 0, hpa(2, 20), idles), problem: "below its minimum of 2"},
		"resumed, still pinned":         {seen: observed("", "", 3, hpa(3, 3)), problem: "still pinned at 3"},
		"resumed, still disabled":       {seen: observed("", "", 3, hpa(2, 20), liveNoScaleIn), problem: "still may not scale in"},
		"resumed, disabled by its spec": {seen: observed("", "", 3, hpa(2, 20), liveNoScaleIn, specNoScaleIn)},
	} {
		verdict := test.seen.Verdict()
		for want, got := range map[*string][]string{&test.problem: verdict.Problems, &test.note: verdict.Notes} {
			if *want == "" {
				assert.Empty(t, got, name)
			} else if assert.Len(t, got, 1, name) {
				assert.Contains(t, got[0], *want, name)
			}
		}
	}
}

func TestForecastOfADropToZero(t *testing.T) {
	now := time.Now()
	toZero := func(o *Observation) { o.Scaler.Spec.MinReplicaCount = nil }
	activeAgo := func(ago time.Duration) func(*Observation) {
		return func(o *Observation) { o.Scaler.Status.LastActiveTime = new(metav1.NewTime(now.Add(-ago))) }
	}
	for name, test := range map[string]struct {
		seen  *Observation
		drops bool
	}{
		"never active":    {observed("paused=true", "", 7, toZero), true},
		"Active is stale": {observed("paused=true", "Active", 7, toZero, activeAgo(time.Hour)), true},
		"in its cooldown": {observed("paused=true", "", 7, toZero, activeAgo(time.Minute)), false},
		"a minimum":       {observed("paused=true", "", 7), false},
		"an idle count": {
			observed("paused=true", "", 7, func(o *Observation) { o.Scaler.Spec.IdleReplicaCount = new(int32(0)) }), true,
		},
		"at zero already": {observed("paused-replicas=0", "", 0, toZero), false},
		"cpu only": {
			observed("paused=true", "", 7, toZero, func(o *Observation) { o.Scaler.Spec.Triggers[0].Type = "cpu" }), false,
		},
		"one way, idle":           {observed("paused-scale-in=true", "", 7, toZero), true},
		"one way, Active is live": {observed("paused-scale-in=true", "Active", 7, toZero), false},
		"free to shrink anyway":   {observed("paused-scale-out=true", "", 7, toZero), false},
	} {
		assert.Equal(t, test.drops, test.seen.Forecast(nil, keda.ParseVersion(""), now).DropsToZero, name)
	}
}

func TestForecastKnowsKEDAsReleases(t *testing.T) {
	now, oneWay, freeze := time.Now(), &api.Hold{Mode: api.ModeScaleIn}, &api.Hold{Mode: api.ModeCurrent}
	assert.Contains(t, observed("", "", 7).Forecast(oneWay, keda.ParseVersion("2.17.3"), now).Impossible, "needs KEDA 2.18")
	assert.Contains(t, observed("paused-scale-in=true", "", 7).Forecast(freeze, keda.ParseVersion("v2.19.0"), now).Impossible, "Resume first")
	for _, version := range []string{"2.20.0", "main", ""} {
		assert.Empty(t, observed("", "", 7).Forecast(oneWay, keda.ParseVersion(version), now).Impossible, version)
		assert.Empty(t, observed("paused-scale-in=true", "", 7).Forecast(freeze, keda.ParseVersion(version), now).Impossible, version)
	}

	job := observed("paused=true", "", 0, func(o *Observation) {
		o.Scaler.Kind, o.Replicas, o.Running, o.outdatedJobs = keda.ScaledJob, nil, &Running{Jobs: []string{"old", "new"}}, []string{"old"}
	})
	assert.Equal(t, []string{"old", "new"}, job.Forecast(nil, keda.ParseVersion("2.14.0"), now).DeletesJobs)
	assert.Equal(t, []string{"old"}, job.Forecast(nil, keda.ParseVersion("2.14.1"), now).DeletesJobs)
	job.Scaler.Spec.Rollout.Strategy = "gradual"
	assert.Empty(t, job.Forecast(nil, keda.ParseVersion("2.14.0"), now).DeletesJobs)
}

func TestDenials(t *testing.T) {
	const fromKEDA = `admission webhook "vscaledobject.kb.io" denied the request: `
	scaler := observed("", "", 1).Scaler
	for message, want := range map[string][2]string{
		fromKEDA + "the workload 'web' of type 'apps/v1.Deployment' is already managed by the ScaledObject 'twin'": {"the ScaledObject twin",
			"kubectl -n shop delete scaledobject twin"},
		fromKEDA + "the scaledobject has a cpu trigger but the container app doesn't have the cpu request defined": {"container app " +
			"has no cpu request", "kubectl -n shop set resources deployment/web -c app --requests=cpu=100m"},
		fromKEDA + `no matches for kind "Widget" in version "example.com/v1"`: {"the kind " +
			"Widget, which is not installed", "| grep Widget"},
		fromKEDA + "already managed by the hpa 'x; rm -rf'": {"finds the object invalid",
			"kubectl -n shop edit scaledobject checkout"},
		`admission webhook "validate.kyverno.svc" denied the request: already managed by the hpa 'x'`: {"webhook " +
			"validate.kyverno.svc refused", "kubectl -n shop edit scaledobject checkout"},
		`ValidatingAdmissionPolicy 'kedabot-confine' with binding 'kedabot-confine' denied request: kedabot may not change the spec`: {
			"My own admission policy", "kubectl get validatingadmissionpolicy kedabot-confine",
		},
		`Internal error occurred: failed calling webhook "gate.example.com": connection refused`: {
			"gate.example.com does not answer", "| grep gate.example.com",
		},
	} {
		denial := denialOf(&apierrors.StatusError{ErrStatus: metav1.Status{Message: message}}, scaler)
		require.NotNil(t, denial, message)
		assert.Contains(t, denial.Summary, want[0])
		assert.Contains(t, denial.Commands[len(denial.Commands)-1], want[1])
	}
	assert.Nil(t, denialOf(nil, scaler))
	assert.Nil(t, denialOf(apierrors.NewForbidden(schema.GroupResource{}, "checkout", errors.New("cannot patch resource")), scaler),
		"RBAC is not admission")
}

func observationOf(scaler *keda.Scaler) *Observation {
	seen := &Observation{}
	seen.describe(scaler)
	return seen
}

func TestHoldOfReadsAnnotationsAsKEDADoes(t *testing.T) {
	for text, want := range map[string]*api.Hold{
		"":                                 nil,
		"paused=false paused-scale-in=0":   nil,
		"paused=no":                        {Mode: api.ModeCurrent},
		"paused=":                          {Mode: api.ModeCurrent},
		"paused=false paused-replicas=3":   {Mode: api.ModeReplicas, Replicas: new(int32(3))},
		"paused=true paused-replicas=0":    {Mode: api.ModeReplicas, Replicas: new(int32(0))},
		"paused-replicas=few":              {Mode: api.ModeCurrent},
		"paused=True paused-scale-in=true": {Mode: api.ModeCurrent},
		"paused-scale-out=true":            {Mode: api.ModeScaleOut},
		"paused-scale-in=true paused-scale-out=true": {Mode: api.ModeBothDirections},
	} {
		assert.Equal(t, want, keda.HoldOf(keda.ScaledObject, annotations(text)), text)
		assert.Equal(t, want, keda.HoldOf(keda.ScaledObject, keda.AnnotationsFor(want)), text)
	}
	assert.Nil(t, keda.HoldOf(keda.ScaledJob, annotations("paused-replicas=0 paused-scale-in=true")))
	assert.Equal(t, &api.Hold{Mode: api.ModeCurrent}, keda.HoldOf(keda.ScaledJob, annotations("paused-replicas=0 paused=true")))
}
