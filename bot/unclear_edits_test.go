package bot

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAnEditWithNoClearAnswerIsAnnouncedOnlyIfItWasStored(t *testing.T) {
	t.Parallel()
	const addWindow = `schedule add cart at 0 --cron "0 20 * * *" for 1h`
	sends := func(command string) func(*rig) { return func(r *rig) { r.send(oncall, command) } }
	for name, edit := range map[string]struct {
		before, act            func(*rig)
		method, resource, news string
	}{
		"add a window":    {func(*rig) {}, sends(addWindow), http.MethodPost, "schedules", "scheduled a pause"},
		"skip a window":   {sends(addWindow), sends("schedule skip cart"), http.MethodPut, "schedules", "skipped one start"},
		"remove a window": {sends(addWindow), sends("schedule remove cart"), http.MethodDelete, "schedules", "removed the window"},
		"unsilence":       {sends("silence cart for 1h"), sends("unsilence cart"), http.MethodDelete, "silences", "ended the silence"},
		"set a tolerance": {func(*rig) {}, sends("tolerance cart 2%"), http.MethodPatch, "scaledobjects", "set the tolerance of `shop/cart` to 2%"},
		"remove an HPA": {func(r *rig) {
			r.cluster.AddRival("cart-cpu", "cart")
			time.Sleep(aWhile)
			r.click(oncall, r.saw("Fix: "), "Remove this HPA")
		}, func(r *rig) { r.confirm(oncall) }, http.MethodDelete, "horizontalpodautoscalers", "removed the HPA"},
	} {
		try := func(r *rig, answer fault) {
			edit.before(r)
			r.on(edit.method, edit.resource, 1000, answer)
			edit.act(r)
			r.saw("no clear answer")
			r.neverSaw(edit.news)
			time.Sleep(3 * time.Minute)
		}
		t.Run(name+", stored late", func(t *testing.T) {
			play(t, alerting+"allowSpecChanges: true", one(), func(r *rig) {
				try(r, commitsLate(20*time.Second))
				assert.Len(r, r.showing(edit.news), 1)
				r.neverDenied()
			})
		})
		t.Run(name+", lost", func(t *testing.T) {
			play(t, alerting+"allowSpecChanges: true", one(), func(r *rig) {
				try(r, neverCommits)
				r.saw("failed, and nothing was changed")
				r.neverSaw(edit.news)
			})
		})
	}
}
