package hold

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/keda"
)

// Kubectl returns the command that does the same by hand. A nil hold resumes, and so does a warm-up.
func Kubectl(clusters fleet.Fleet, object api.ObjectRef, hold *api.Hold) string {
	scaler := &keda.Scaler{}
	if cluster := clusters[object.Cluster]; cluster != nil && cluster.Inventory.Scaler(object) != nil {
		scaler = cluster.Inventory.Scaler(object)
	}
	if hold.Resumes() {
		hold = nil
	}
	command, named := "kubectl ", strings.ToLower(object.Kind)+" "+object.Name
	if object.Cluster != api.LocalCluster {
		command += "--context " + object.Cluster + " " // a guess that fails, if it is wrong
	}
	command += "-n " + object.Namespace
	if hold.Limits() || hold == nil && scaler.Held() && !scaler.Paused() {
		command += " patch " + named + " --type=merge -p '" + limitPatch(scaler, hold.Bounds()) + "'"
	} else {
		command += " annotate --overwrite " + named + " " + strings.Join(annotationWords(object.Kind, hold), " ")
	}
	if keda.DeployerOf(scaler).Manager == keda.Flux {
		command += " --field-manager=" + keda.KeptByFlux
	}
	return command
}

func annotationWords(kind string, hold *api.Hold) []string {
	wanted := keda.AnnotationsFor(hold)
	var words, removals []string
	for _, key := range keda.PauseKeys() {
		if value, ok := wanted[key]; ok {
			words = append(words, key+"="+value)
		} else if kind != keda.ScaledJob || key == keda.Paused {
			removals = append(removals, key+"-")
		}
	}
	return append(words, removals...)
}

// limitPatch leaves out the annotations, unless Flux would undo the limit without them.
func limitPatch(scaler *keda.Scaler, limit api.Bounds) string {
	annotations, spec := keda.LimitPatch(scaler, limit, true)
	fields, _ := json.Marshal(spec) // numbers and strings always encode
	if _, optsOut := annotations[keda.LimitAdded]; !optsOut {
		return fmt.Sprintf(`{"spec":%s}`, fields)
	}
	notes, _ := json.Marshal(annotations)
	return fmt.Sprintf(`{"metadata":{"annotations":%s},"spec":%s}`, notes, fields)
}

// KubectlForHPA returns the commands that come nearest to a hold, which may be nil, on a plain HPA. running is its count.
func KubectlForHPA(hpa *keda.Scaler, hold *api.Hold, running int32) []string {
	kubectl, bounds := "kubectl -n "+hpa.Namespace+" ", map[string]*int32{}
	switch count := ptr.Deref(ptr.Deref(hold, api.Hold{}).Replicas, running); {
	case hold.Resumes() || hold.Is(api.ModeWake):
		return []string{kubectl + "edit hpa " + hpa.Name}
	case hold.Limits():
		bounds["minReplicas"], bounds["maxReplicas"] = hold.Limit.Min, hold.Limit.Max
	case count == 0: // an HPA leaves a workload at zero alone
		scale := kubectl + "scale " + strings.ToLower(hpa.Target().Kind) + "/" + hpa.Target().Name + " --replicas="
		return []string{scale + "0", fmt.Sprint(scale, max(running, hpa.Min()), "   # to put it back")}
	case hold.Is(api.ModeScaleIn):
		bounds["minReplicas"] = &count
	case hold.Is(api.ModeScaleOut):
		bounds["maxReplicas"] = &count
	default:
		bounds["minReplicas"], bounds["maxReplicas"] = &count, &count
	}
	// The API server refuses a minimum above the maximum, or below 1.
	if low, high := bounds["minReplicas"], bounds["maxReplicas"]; high == nil && *low > hpa.Max() {
		bounds["maxReplicas"] = low
	} else if low == nil && *high < hpa.Min() {
		bounds["minReplicas"] = high
	} else if low != nil {
		bounds["minReplicas"] = new(max(*low, 1))
	}
	maps.DeleteFunc(bounds, func(_ string, count *int32) bool { return count == nil })
	spec, _ := json.Marshal(bounds) // numbers always encode
	return []string{
		fmt.Sprintf(`%spatch hpa %s -p '{"spec":%s}'`, kubectl, hpa.Name, spec),
		fmt.Sprintf(`%spatch hpa %s -p '{"spec":{"minReplicas":%d,"maxReplicas":%d}}'   # to put it back`, kubectl, hpa.Name, hpa.Min(),
			hpa.Max()),
	}
}
