package hold

import (
	"math/rand/v2"
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"

	"github.com/kedabot/kedabot/internal/api"
)

const (
	// livelyFor is how long after any sign of life a target is read as often as its request is looked at.
	livelyFor = 30 * time.Second
	// restEach is what one more quiet target adds to the time between two reads of each. A read takes four or five requests,
	// so however many there are, they cost under ten a second.
	restEach = 750 * time.Millisecond
	// forgetAfter outlasts the slowest poll, at which every target that is still watched is asked about.
	forgetAfter = time.Minute
)

// pace says when a target that has not settled is worth a live read. The watches report nearly all that could settle it,
// so while they show nothing new, it is read only now and then.
type pace struct {
	// The targets that wait for KEDA rest apart from those that wait for Pods, so that an outage of one does not slow the other.
	forKEDA, forPods *utilcache.Expiring
}

func newPace() pace { return pace{utilcache.NewExpiring(), utilcache.NewExpiring()} }

type paceKey struct {
	operation string
	index     int
}

// lastRead is what the caches showed at a target's last live read.
type lastRead struct {
	fingerprint   string
	changedAt, at time.Time
	// spread keeps targets that were read together from being due together again.
	spread float64
}

func (p pace) peers(op *api.Operation, index int) *utilcache.Expiring {
	if op.Status.Results[index].State == api.StateConfirmed {
		return p.forPods
	}
	return p.forKEDA
}

// due reports whether to read a target, of which the caches now show that fingerprint.
func (p pace) due(op *api.Operation, index int, fingerprint string) bool {
	peers, key := p.peers(op, index), paceKey{op.Name, index}
	stored, _ := peers.Get(key)
	last, known := stored.(lastRead)
	if !known {
		return true
	}
	peers.Set(key, last, forgetAfter)
	changed := op.Status.Results[index].ChangedAt
	// One that has stalled has been given its time already.
	lively := op.Stage(index) != api.StageStalled && (time.Since(last.changedAt) < livelyFor || changed != nil &&
		time.Since(changed.Time) < livelyFor)
	return lively || fingerprint != last.fingerprint || time.Since(last.at).Seconds() >= restEach.Seconds()*float64(peers.Len()-1)*last.spread
}

// read notes a live read. The fingerprint must be from before it, so that no change falls between the two.
func (p pace) read(op *api.Operation, index int, fingerprint string) {
	peers, key := p.peers(op, index), paceKey{op.Name, index}
	stored, _ := peers.Get(key)
	last, _ := stored.(lastRead)
	if last.fingerprint != fingerprint {
		last.fingerprint, last.changedAt = fingerprint, time.Now()
	}
	last.at, last.spread = time.Now(), 0.5+rand.Float64() //nolint:gosec // only for timing
	peers.Set(key, last, forgetAfter)
}
