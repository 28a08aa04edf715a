package pause

import (
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/fleet"
	"github.com/kedabot/kedabot/internal/intent"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/kube"
	"github.com/kedabot/kedabot/k8s"
)

func liveHold(hold *api.Hold) k8s.Hold {
	if hold == nil {
		return k8s.Hold{}
	}
	return k8s.Hold{Mode: k8s.Mode(hold.Mode), Replicas: ptr.Deref(hold.Replicas, 0)}
}

func storedHold(hold k8s.Hold) api.Hold {
	stored := api.Hold{Mode: api.Mode(hold.Mode)}
	if hold.Mode == k8s.ModeReplicas {
		stored.Replicas = &hold.Replicas
	}
	return stored
}

// annotationsFor returns every pause annotation that the target should have afterwards.
func annotationsFor(op *api.Operation, target *api.Target) map[string]string {
	if !intent.MakesPause(target) {
		return target.Write
	}
	return noted(target.Write, op.Name, op.FirstTerms(target))
}

// noted returns KEDA's annotations with our notes beside them.
func noted(hold map[string]string, operation string, terms api.Terms) map[string]string {
	annotations := keda.Holding(hold)
	annotations[api.AnnotationPausedBy], annotations[api.AnnotationOperation] = terms.Owner.Signature(), operation
	if terms.Reason != "" {
		annotations[api.AnnotationReason] = terms.Reason
	}
	if terms.Until != nil {
		annotations[api.AnnotationUntil] = terms.Until.UTC().Format(time.RFC3339)
	}
	return annotations
}

// Kubectl returns the command that does the same by hand. A nil hold resumes.
func Kubectl(clusters fleet.Fleet, object api.ObjectRef, hold *api.Hold) string {
	words := []string{"kubectl", "-n", object.Namespace, "annotate", "--overwrite", strings.ToLower(object.Kind), object.Name}
	if object.Cluster != api.LocalCluster {
		words = slices.Insert(words, 1, "--context", object.Cluster) // a guess that fails, if it is wrong
	}
	wanted := liveHold(hold).Annotations()
	var removals []string
	for _, key := range keda.PauseKeys() {
		if value, ok := wanted[key]; ok {
			words = append(words, key+"="+value)
		} else if object.Kind != keda.ScaledJob || key == keda.Paused {
			removals = append(removals, key+"-")
		}
	}
	words = append(words, removals...)
	if cluster := clusters[object.Cluster]; cluster != nil {
		if scaler := cluster.Scaler(object); scaler != nil && kube.Deployer(scaler) == kube.Flux {
			words = append(words, "--field-manager="+kube.KeptByFlux)
		}
	}
	return strings.Join(words, " ")
}

// sameHold compares KEDA's annotations only.
func sameHold(a, b map[string]string) bool { return maps.Equal(keda.Holding(a), keda.Holding(b)) }

// holdsCount reports whether a hold keeps a workload at one count.
func holdsCount(kind string, hold *api.Hold) bool {
	return kind == keda.ScaledObject && hold != nil && (hold.Mode == api.ModeCurrent || hold.Mode == api.ModeReplicas)
}
