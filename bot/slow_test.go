package bot

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// hangs lets a request wait until its sender gives up.
func hangs(_ *instance, request *http.Request, _ func() *http.Response) (*http.Response, error) {
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func TestAChangeThatIsStoredIsReportedAsStored(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.on(http.MethodPost, "pauses", 1, hangs)
		r.send(oncall, "pause cart at 3")
		time.Sleep(time.Minute)
		assert.Equal(r, oncall, r.saw("Your pause at 3 of `shop/cart` is stored").OnlyFor)
		r.saw("holding at 3")
		r.neverSaw("no clear answer")
		assert.NotNil(r, r.record("cart"))
	})
}

func TestAChangeThatSlackHoldsBackIsReportedAsStored(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.slack.Inject("chat.postMessage", 1, fakeslack.Fault{Throttle: 40 * time.Second})
		r.send(oncall, "pause cart at 3")
		assert.Equal(r, oncall, r.saw("Your pause at 3 of `shop/cart` is stored", "Slack is not taking my posts").OnlyFor)
		r.neverSaw("holding at 3")
		time.Sleep(time.Minute)
		r.saw("holding at 3")
	})
}

func TestABatchThatIsPartlyStoredSaysHowMuch(t *testing.T) {
	play(t, "", two(), func(r *rig) {
		r.send(oncall, "freeze --all")
		r.on(http.MethodPatch, "scaledobjects/db", 1, hangs)
		r.confirm(oncall)
		time.Sleep(time.Minute)
		r.saw("stored for 1 of them", "For 1 more I have no answer yet")
		r.saw("2 done")
		r.neverSaw("deadline exceeded")
	})
}

func TestPausesThatCannotBeConfirmedWaitOnTheWatches(t *testing.T) {
	var apps []string
	for i := range 120 {
		apps = append(apps, fmt.Sprint("app-", i))
	}
	play(t, "", apps, func(r *rig) {
		r.cluster.SetRules(fakecluster.Rules{Ignores: apps})
		r.agree(oncall, "freeze --all")
		time.Sleep(2 * time.Minute)
		r.saw("120 not confirmed")

		var requests atomic.Int32
		r.inject(func(_ *instance, request *http.Request, forward func() *http.Response) (*http.Response, error) {
			if !strings.Contains(request.URL.Path, "leases") {
				requests.Add(1)
			}
			return forward(), nil
		})
		const seconds = 300
		time.Sleep(seconds * time.Second)
		require.Positive(r, requests.Load())
		assert.Less(r, int(requests.Load())/seconds, 10)

		r.cluster.SetRules(fakecluster.Rules{})
		r.cluster.Patch("scaledobjects", "app-7", "keda", `{}`)
		time.Sleep(aWhile)
		r.saw("119 not confirmed", "1 done")
	})
}

func TestACommandsReviewRunsBesideItsReads(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.inject(func(_ *instance, request *http.Request, forward func() *http.Response) (*http.Response, error) {
			if path := request.URL.Path; strings.HasSuffix(path, "subjectaccessreviews") || strings.HasSuffix(path, "/scale") {
				time.Sleep(2 * time.Second)
			}
			return forward(), nil
		})
		r.deliver(r.command(oncall, ops, "pause cart at 3"))
		time.Sleep(3 * time.Second)
		r.assertHolds("cart", "at 3")
	})
}

func TestARefusalNeitherWaitsForTheReadsNorTellsOfThem(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.deny(ops, "pause", "patch")
		r.on(http.MethodGet, "scaledobjects/cart", 1, hangs)
		r.send(oncall, "pause cart at 3")
		r.saw("Not allowed here")
		time.Sleep(time.Minute)
		assert.Len(r, r.slack.Messages(), 1)
		assert.Empty(r, r.operations())
		r.assertHolds("cart", "free")
	})
}
