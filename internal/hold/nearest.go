package hold

import (
	"fmt"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/k8s"
	"github.com/kedabot/kedabot/scheduler"
)

// NearestPause advises someone who cannot have a limit. It is empty if no pause comes near. seen may be nil.
func NearestPause(object api.ObjectRef, limit api.Bounds, terms api.Terms, seen *k8s.Observation) string {
	var running *int32
	var own int32
	if seen != nil {
		if limit.Max == nil && *limit.Min < seen.Scaler.Min() { // no pause lets it go lower
			return ""
		}
		running, own = seen.Replicas, seen.Scaler.Max()
	}
	verb, how, effect := nearestPause(limit, running, own)
	command := verb + " " + object.Path() + " " + how
	if object.Cluster != api.LocalCluster {
		command += " --cluster " + object.Cluster
	}
	if until := terms.From(time.Now()).Until; until != nil && time.Until(until.Time) > time.Second {
		command += " for " + scheduler.FormatDuration(max(time.Until(until.Time).Round(time.Minute), time.Minute))
	}
	if terms.AutoResume != "" {
		command += " --auto-resume"
	}
	return "The nearest that needs only an annotation is " + refusal.Command(command) + ", which " + effect + "."
}

// nearestPause takes the count that runs, which may be nil, and the object's own maximum.
func nearestPause(limit api.Bounds, running *int32, own int32) (verb, how, effect string) {
	count := limit.Max
	switch {
	case running == nil:
	case limit.Max == nil && *running >= *limit.Min:
		return "freeze", "--only scale-in", fmt.Sprintf("keeps it at %d or more", *running)
	case limit.Min == nil && *running <= *limit.Max && *limit.Max <= own && *running > 0:
		return "freeze", "--only scale-out", fmt.Sprintf("keeps it at %d or fewer", *running)
	}
	if limit.Min != nil && (limit.Max == nil || running == nil || *running < *limit.Max) {
		count = limit.Min
		if running != nil {
			count = new(max(*running, *limit.Min))
		}
	}
	return "pause", fmt.Sprint("at ", *count), "holds it there whatever the load"
}
