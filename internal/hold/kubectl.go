package hold

import (
	"encoding/json"
	"strings"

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
		spec, _ := json.Marshal(keda.SpecPatch(scaler, hold.Bounds())) // numbers always encode
		command += " patch " + named + ` --type=merge -p '{"spec":` + string(spec) + `}'`
	} else {
		command += " annotate --overwrite " + named + " " + strings.Join(annotationWords(object.Kind, hold), " ")
	}
	if keda.Deployer(scaler) == keda.Flux {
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
