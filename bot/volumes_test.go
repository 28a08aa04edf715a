package bot

import (
	"errors"
	"net/http"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
)

// withDatabase adds the StatefulSet db, which runs 5 and has a minimum of 3, beside cart.
func withDatabase(t *testing.T, whenScaled string, script func(*rig)) {
	t.Helper()
	play(t, limits, one(), func(r *rig) {
		r.cluster.AddDatabase("db", whenScaled)
		script(r)
	})
}

func (r *rig) deleteClaimsWhenScaled() {
	r.cluster.Patch("statefulsets", "db", "helm", `{"spec":{"persistentVolumeClaimRetentionPolicy":{"whenScaled":"Delete"}}}`)
}

func (r *rig) hideStatefulSets() {
	r.on(http.MethodGet, "statefulsets", 1000, func(_ *instance, request *http.Request, forward func() *http.Response) (*http.Response, error) {
		if path.Base(request.URL.Path) == "scale" {
			return forward(), nil
		}
		return fakecluster.Refusal(apierrors.NewForbidden(schema.GroupResource{Resource: "statefulsets"}, "db", errors.New("no"))), nil
	})
}

func TestAHoldThatDeletesVolumesAsksFirst(t *testing.T) {
	for command, want := range map[string]string{
		"pause db at 0":        "deletes 5 volumes, with their data: data-db-0, data-db-1, data-db-2, data-db-3, data-db-4.",
		"pause db at 2":        "deletes 3 volumes, with their data: data-db-2, data-db-3, data-db-4.",
		"limit db min 1":       "deletes 4 volumes",
		"limit db min 2 max 4": "deletes 3 volumes",
	} {
		t.Run(command, func(t *testing.T) {
			withDatabase(t, "Delete", func(r *rig) {
				r.send(oncall, command)
				r.saw("Please confirm", want, "below its own floor of 3")
				r.assertHolds("db", "free")
				r.confirm(oncall)
				assert.NotEqual(r, "free", r.hold("db"))
			})
		})
	}
}

func TestAHoldThatKeepsVolumesDoesNotAsk(t *testing.T) {
	for command, whenScaled := range map[string]string{
		"pause db at 0": "Retain", "pause db at 3": "Delete", "freeze db": "Delete", "limit db max 4": "Delete", "pause cart at 0": "Delete",
	} {
		t.Run(command, func(t *testing.T) {
			withDatabase(t, whenScaled, func(r *rig) {
				r.send(oncall, command)
				assert.Len(r, fakecluster.List[struct{}](r.cluster, "pauses"), 1)
				r.neverSaw("volume")
			})
		})
	}
}

func TestAWarmUpBelowTheFloorAsksAboutVolumes(t *testing.T) {
	withDatabase(t, "Delete", func(r *rig) {
		r.send(oncall, "freeze db")
		r.send(oncall, "resume db at 1")
		r.saw("Please confirm", "deletes 4 volumes")
		r.assertHolds("db", "frozen")
	})
}

func TestAYesDoesNotCoverMoreVolumes(t *testing.T) {
	withDatabase(t, "Delete", func(r *rig) {
		r.send(oncall, "pause db at 0")
		r.cluster.Patch("statefulsets", "db", "hpa", `{"spec":{"replicas":8}}`)
		r.confirm(oncall)
		r.saw("asking again", "deletes 8 volumes")
		r.assertHolds("db", "free")
	})
}

func TestABatchSkipsWhatWouldLoseVolumes(t *testing.T) {
	withDatabase(t, "Delete", func(r *rig) {
		r.send(oncall, "pause --all -n shop at 0")
		r.saw("Please confirm", "`shop/db` skipped", "name it alone", "deletes 5 volumes", "data-db-0")
		r.confirm(oncall)
		r.assertHolds("cart", "at 0")
		r.assertHolds("db", "free")
	})
}

func TestABatchSkipsAPolicyThatWasSetAfterItsPreview(t *testing.T) {
	withDatabase(t, "Retain", func(r *rig) {
		r.send(oncall, "pause --all -n shop at 0")
		r.deleteClaimsWhenScaled()
		r.confirm(oncall)
		r.assertHolds("cart", "at 0")
		r.assertHolds("db", "free")
		r.saw("`shop/db` skipped", "deletes 5 volumes")
	})
}

func TestAWindowAsksAboutVolumesWhenItIsAdded(t *testing.T) {
	withDatabase(t, "Delete", func(r *rig) {
		r.agree(oncall, "pause db at 0 for 30s --auto-resume")
		r.send(oncall, "schedule add db at 0 from 00:05 for 10m")
		question := r.saw("Please confirm scheduling", "deletes 3 volumes", "data-db-2")
		assert.Empty(r, fakecluster.List[struct{}](r.cluster, "schedules"))
		r.click(oncall, question, "Schedule anyway")
		r.saw("scheduled", "deletes 3 volumes")
		time.Sleep(6 * time.Minute)
		r.assertHolds("db", "at 0")
	})
}

func TestAYesToAWindowCoversNoMoreVolumesThanItNamed(t *testing.T) {
	withDatabase(t, "Delete", func(r *rig) {
		r.send(oncall, "schedule add db at 2 from 00:05 for 10m")
		r.click(oncall, r.saw("deletes 1 volume"), "Schedule anyway")
		r.cluster.Patch("scaledobjects", "db", "kubectl", `{"spec":{"minReplicaCount":5}}`)
		time.Sleep(6 * time.Minute)
		r.assertHolds("db", "free")
		r.saw("did not start", "deletes 3 volumes")
	})
}

func TestAWindowThatIsOverBeforeItsYesIsNotAdded(t *testing.T) {
	withDatabase(t, "Delete", func(r *rig) {
		r.send(oncall, "schedule add db at 0 from 00:01 for 1m")
		time.Sleep(5 * time.Minute)
		r.confirm(oncall)
		r.saw("over by now")
		assert.Empty(r, fakecluster.List[struct{}](r.cluster, "schedules"))
	})
}

func TestAStartThatFindsThePolicyNewlySetIsLeftOut(t *testing.T) {
	withDatabase(t, "Retain", func(r *rig) {
		r.send(oncall, "schedule add db at 0 from 00:01 for 10m")
		r.deleteClaimsWhenScaled()
		time.Sleep(5 * time.Minute)
		r.assertHolds("db", "free")
		assert.Len(r, r.showing("did not start", "deletes 3 volumes", "add it again"), 1)
	})
}

func TestAnAutomaticEndNeverGoesBackToAPauseThatDeletesVolumes(t *testing.T) {
	withDatabase(t, "Retain", func(r *rig) {
		r.send(oncall, "pause db at 0 for 1d")
		r.send(oncall, "pause db at 4 for 1m --auto-resume=always")
		r.deleteClaimsWhenScaled()
		time.Sleep(2 * time.Minute)
		r.assertHolds("db", "at 4")
		r.saw("time is up", "did not resume", "deletes 4 volumes")
	})
}

func TestAStatefulSetThatCannotBeReadIsSaidToBeUnknown(t *testing.T) {
	withDatabase(t, "Retain", func(r *rig) {
		r.send(oncall, "schedule add db at 0 from 00:01 for 10m")
		r.hideStatefulSets()
		r.send(oncall, "pause db at 0")
		r.saw("Please confirm", "I do not know whether this deletes volumes", "right to get or list")
		time.Sleep(2 * time.Minute)
		r.saw("did not start", "I do not know", "keep trying")
		r.assertHolds("db", "free")

		r.inject(nil)
		time.Sleep(time.Minute)
		r.assertHolds("db", "at 0")
	})
}
