package bot

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
	"github.com/kedabot/kedabot/internal/sandbox/golden"
)

// dialogue writes down each step, and the messages that were posted or edited because of it.
type dialogue struct {
	*rig
	text strings.Builder
	seen map[string]string
}

func (d *dialogue) note(step string) {
	fmt.Fprintf(&d.text, "\n=== %s\n", step)
	var fresh []string
	for _, m := range d.slack.Messages() {
		shown := describe(m)
		if earlier, known := d.seen[m.TS]; !known {
			fresh = append(fresh, shown)
		} else if earlier != shown {
			d.text.WriteString(strings.Replace(shown, "--- ", "--- edited ", 1))
		}
		d.seen[m.TS] = shown
	}
	slices.Sort(fresh) // the bot's workers post in any order
	d.text.WriteString(strings.Join(fresh, ""))
}

func (d *dialogue) says(user string, commands ...string) {
	d.Helper()
	for _, text := range commands {
		d.send(user, text)
		d.note(user + " types /keda " + text)
	}
}

func (d *dialogue) presses(user, label string, on ...string) {
	d.Helper()
	d.click(user, d.saw(on...), label)
	d.note(user + " presses " + label)
}

func (d *dialogue) waits(length time.Duration) {
	time.Sleep(length)
	d.note(length.String() + " pass")
}

// The words of each dialogue are in testdata. UPDATE=1 rewrites them.
func TestReplies(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]func(*dialogue){
		"pause": func(d *dialogue) {
			d.says(oncall, "pause cart at 0 for 1m because migration --notify @lead", "status cart", "list", "")
			d.waits(time.Minute)
			d.presses(lead, "Extend 30m", "time is up")
			d.presses(lead, "Take over", "holding at 0 (was 5)")
			d.says(oncall, "extend cart by 1h because it is slow", "extend cart until 00:30", "resume cart")
			d.presses(oncall, "Resume anyway", "Please confirm")
			d.says(oncall, "history")
		},
		"batch": func(d *dialogue) {
			d.says(oncall, "freeze --all for 2m because outage --dry-run", "freeze --all for 2m because outage")
			d.presses(oncall, "Confirm", "Please confirm")
			d.says(lead, "adopt db for 1h")
			d.waits(2 * time.Minute)
			d.presses(oncall, "Undo: resume these", "freeze of 2")
			d.says(lead, "resume --all")
			d.presses(lead, "Confirm", "Please confirm")
		},
		"automatic": func(d *dialogue) {
			d.says(lead, "pause cart at 8 for 1h because load test")
			d.says(oncall, "pause cart at 2 for 2m --auto-resume")
			d.presses(oncall, "Pause anyway", "Please confirm")
			d.waits(time.Minute)
			d.waits(time.Minute)
		},
		"timed-resume": func(d *dialogue) {
			d.says(lead, "resume cart for 1h", "pause cart at 0 for 3d because weekend")
			d.says(oncall, "resume cart at 3 for 1h", "resume cart for 2m because demo")
			d.presses(oncall, "Resume anyway", "Please confirm")
			d.says(oncall, "status cart", "list")
			d.waits(time.Minute)
			d.waits(time.Minute)
			d.says(lead, "resume cart until 9:00")
			d.presses(lead, "End now", "autoscaling for a while", "09:00")
			d.says(lead, "history")
		},
		"outside": func(d *dialogue) {
			d.says(oncall, "freeze cart")
			d.scale("cart", 9)
			d.note("kubectl scales cart to 9")
			d.presses(oncall, "Hold again", "KEDA still reports Paused")
			d.annotate("cart", "null")
			d.annotate("db", `"4"`)
			d.waits(aWhile)
			d.says(oncall, "status db", "extend db by 1h", "adopt db for 2h")
		},
		"timeline": func(d *dialogue) {
			d.script("kubectl-annotate", "cart", time.Minute, false)
			d.waits(time.Minute)
			d.says(oncall, "status cart", "list")
			d.scale("cart", 9)
			d.scale("cart", 2) // or KEDA would put it back at the take-over, in a race with the notice to the new owner
			d.presses(lead, "Take over", "time is up")
			d.says(lead, "resume cart")
			d.script("kedabot", "cart", time.Minute, true)
			d.waits(40 * time.Second)
			d.waits(time.Minute)
			for _, count := range []string{`"4"`, "null"} {
				d.annotate("cart", count)
				d.waits(aWhile)
			}
			d.says(lead, `schedule add cart at 0 --cron "*/5 * * * *" for 1m`, "silence -n shop for 1m")
			d.deny(ops, "schedule")
			d.waits(2 * time.Minute)
			d.deny(ops)
			d.says(lead, "schedule skip cart", "schedule remove cart")
			d.cluster.AddRival("cart-cpu", "cart")
			d.waits(aWhile)
			d.cluster.Patch("horizontalpodautoscalers", "cart-cpu", "kubectl", `{"spec":{"scaleTargetRef":{"name":"other"}}}`)
			d.waits(aWhile)
			d.says(oncall, "history cart")
		},
		"refusals": func(d *dialogue) {
			d.says(oncall, "resume cart", "pause crat", "pause cart 30", "pause cart at 30", "pause cart at 3 --dry-run")
			d.cluster.SetRules(fakecluster.Rules{Blocks: one()})
			d.says(oncall, "freeze cart")
			d.deny(ops, "pause", "patch")
			d.says(oncall, "pause cart at 0", "whoami")
		},
		"windows": func(d *dialogue) {
			d.says(oncall, `schedule add cart at 0 --cron "*/5 * * * *" for 1m because night`, "schedule list", "schedule skip cart")
			d.waits(10 * time.Minute)
			d.says(oncall, "schedule list")
			d.waits(time.Minute)
			d.says(oncall, "schedule remove cart")
		},
		"limit": func(d *dialogue) {
			d.says(oncall, "limit cart min 30", "limit cart min 10 for 1m because sale", "limit cart max 40 for 1m", "status cart", "list", "")
			d.waits(time.Minute)
			d.presses(lead, "Extend 30m", "time is up")
			d.says(lead, "pause cart at 0 for 1h")
			d.says(lead, "status cart", "list", "resume cart")
			d.presses(lead, "End the pause at 0 (lead)", "Please confirm")
			d.says(oncall, "resume cart")
			d.presses(oncall, "Resume anyway (end all)", "Please confirm")
			d.says(oncall, "cap db at 2")
			d.presses(oncall, "Limit anyway", "Please confirm")
			d.cluster.Patch("scaledobjects", "db", "argocd-controller", `{"spec":{"maxReplicaCount":20}}`)
			d.waits(aWhile)
			d.says(oncall, "schedule add cart min 10 from tomorrow 8:30 until 12:00", "history")
		},
		"warm-up": func(d *dialogue) {
			d.says(oncall, "pause cart at 0 for 1m")
			d.waits(time.Minute)
			d.presses(oncall, "Resume at previous (5)", "time is up")
			d.says(oncall, "pause cart db at 2")
			d.presses(oncall, "Confirm", "Please confirm")
			d.says(oncall, "resume cart at 30", "resume --all at previous")
			d.presses(oncall, "Confirm", "Please confirm")
			d.says(oncall, "history")
		},
		"silences": func(d *dialogue) {
			d.cluster.AddRival("cart-cpu", "cart")
			d.waits(aWhile)
			d.says(oncall, "silence cart for 1h because we are on it", "alerts", "unsilence cart")
			d.presses(oncall, "Remove this HPA", "hpa-conflict", "Fix: ")
			d.presses(oncall, "Remove it", "Please confirm")
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, alerting+limits, two(), func(r *rig) {
				d := &dialogue{rig: r, seen: map[string]string{}}
				script(d)
				golden.File(r.T, filepath.Join("testdata", name+".txt"), d.text.String())
			})
		})
	}
}
