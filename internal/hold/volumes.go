package hold

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/k8s"
)

// mostVolumesNamed keeps a question within one message.
const mostVolumesNamed = 12

// lowestUnder is the count to which a hold can take a workload. It reports false for one that never lowers it by itself.
func lowestUnder(hold *api.Hold, scaler *keda.Scaler) (int32, bool) {
	switch {
	case hold == nil || scaler.Kind != keda.ScaledObject:
		return 0, false
	case !hold.Stops():
		return scaler.Under(hold.Bounds()).Floor(), true
	}
	return ptr.Deref(hold.Replicas, 0), hold.Replicas != nil
}

// checkVolumes asks before a hold takes a workload below its own floor, if that deletes volumes or may do so.
// Down to that floor, KEDA deletes them every day, and their owner has chosen that.
func (p *planner) checkVolumes(ctx context.Context, kind intent.Kind, target *api.Target, seen *k8s.Observation) {
	scaler := seen.Scaler
	floor, workload := scaler.Under(api.Bounds{}).Floor(), scaler.Target()
	from, hold := ptr.Deref(seen.Replicas, floor), target.Effect()
	// At a later start a window may be the only hold. The count then is not known, and KEDA takes it down to its floor anyway.
	if kind == intent.OpenWindow {
		from, hold = floor, target.Hold
	}
	to, lowers := lowestUnder(hold, scaler)
	if !hold.Stops() && !target.Hold.Limits() && !seen.Hold.Stops() && to >= scaler.Floor() { // a limit lets it go that low already
		return
	}
	stateless := slices.Contains([]string{"Deployment", "ReplicaSet", "Rollout"}, workload.Kind)
	if !lowers || to >= floor || to >= from || seen.Missing != "" || stateless {
		return
	}
	if workload.Kind != "StatefulSet" {
		target.Caveats = append(target.Caveats, "I do not know whether a "+workload.Kind+" keeps its volumes when it is scaled down.")
		return
	}
	const policy = "persistentVolumeClaimRetentionPolicy.whenScaled"
	step := fmt.Sprintf("from %d to %d, below its own floor of %d", from, to, floor)
	switch claims, err := p.objects.fleet[target.Object.Cluster].Live.ClaimsLost(ctx, scaler.Namespace, workload, from, to); {
	case err != nil:
		cause := "the cluster did not answer"
		if apierrors.IsForbidden(err) {
			cause = "that takes the right to get or list it"
		}
		target.Questions = slices.Insert(target.Questions, 0, api.Question{Topic: api.TopicVolumesUnknown, Text: fmt.Sprintf(
			"I do not know whether this deletes volumes: I cannot read %s (%s). If its %s is Delete, going %s, deletes their data.",
			workload, cause, policy, step)})
	case len(claims) > 0:
		noun := "volumes, with their"
		if len(claims) == 1 {
			noun = "volume, with its"
		}
		target.Questions = slices.Insert(target.Questions, 0, api.Question{Topic: api.TopicDeletesVolumes, Size: len(claims), Text: fmt.Sprintf(
			"This deletes %d %s data: %s. It can take %s %s, and its %s is Delete. To keep the data, set that to Retain first.",
			len(claims), noun, strings.Join(firstFew(claims, mostVolumesNamed), ", "), workload, step, policy)})
	}
}
