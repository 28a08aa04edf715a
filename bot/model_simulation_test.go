package bot

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/cmd/kedabot/terminal"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/fakecluster"
)

// trial takes one random step a minute, in the bot and in the model. Steps, deadlines and comparisons each have
// their own seconds of the minute, so that none races with another.
type trial struct {
	*simulation
	model
	minute int
	// next is a window that starts with the next minute.
	next *modelHold
	// last is the step that was taken last.
	last string
}

func (t *trial) at(second int) {
	time.Sleep(time.Until(time.Date(2000, 1, 1, 0, t.minute, second, 0, time.UTC)))
}

// newHold picks a minute in which no other hold ends.
func (t *trial) newHold(owner, shape string) (h modelHold, length string) {
	h = modelHold{reason: fmt.Sprint("step", t.minute), owner: owner, shape: shape, count: -1, min: -1, max: -1, auto: t.IntN(2) == 0}
	for h.minute = t.minute + 2 + t.IntN(8); slices.ContainsFunc(t.holds, func(other modelHold) bool { return other.minute == h.minute }); {
		h.minute++
	}
	switch shape {
	case "at":
		h.count = t.IntN(9)
	case "limit":
		bounds := oneOf(t.simulation, [2]int{2 + t.IntN(6), -1}, [2]int{-1, 9 + t.IntN(10)}, [2]int{2 + t.IntN(6), 9 + t.IntN(10)})
		h.min, h.max = bounds[0], bounds[1]
	}
	return h, fmt.Sprint((h.minute-t.minute)*60+25, "s")
}

func (h modelHold) typed() (verb, how string) {
	switch h.shape {
	case "at":
		return "pause", fmt.Sprint(" at ", h.count)
	case "frozen":
		return "freeze", ""
	case "limit":
		for name, bound := range map[string]int{" min ": h.min, " max ": h.max} {
			if bound >= 0 {
				how += fmt.Sprint(name, bound)
			}
		}
		return "limit", how
	}
	return "freeze", " --only " + h.shape
}

// say types a command, and answers its question with the button of that index, counted from the end if it is negative.
func (t *trial) say(user, text string, button int) {
	t.last = user + ": " + text
	t.send(user, text)
	t.answer(user, button)
}

func (t *trial) answer(user string, button int) {
	if all := t.slack.Messages(); len(all) > 0 && shows(all[len(all)-1].Content, []string{"Please confirm"}) {
		question := all[len(all)-1]
		buttons := question.Buttons()
		t.pressButton(user, question, buttons[(len(buttons)+button)%len(buttons)])
		time.Sleep(aWhile)
	}
}

const yes = -2

// inOrder is the holds as the bot lists them.
func (t *trial) inOrder() []modelHold {
	return slices.Concat(slices.DeleteFunc(slices.Clone(t.holds), func(h modelHold) bool { return !h.pauses() }),
		slices.DeleteFunc(slices.Clone(t.holds), modelHold.pauses))
}

func (t *trial) hold(user string) {
	h, length := t.newHold(user, oneOf(t.simulation, "at", "at", "frozen", "scale-in", "scale-out", "limit", "limit"))
	verb, how := h.typed()
	t.say(user, verb+" cart"+how+" for "+length+map[bool]string{true: " --auto-resume"}[h.auto]+" because "+h.reason, yes)
	t.start(h)
}

func (t *trial) resumeForAWhile(user string) {
	h, length := t.newHold(user, "free")
	t.say(user, "resume cart for "+length+" because "+h.reason, yes)
	if h.auto = true; slices.ContainsFunc(t.holds, modelHold.pauses) {
		t.start(h)
	}
}

func (t *trial) resume(user string) {
	switch all := t.inOrder(); {
	case len(all) > 1 && t.IntN(3) > 0:
		i := t.IntN(len(all))
		t.say(user, "resume cart", i)
		t.answer(user, yes)
		t.end(func(h modelHold) bool { return h == all[i] })
	case len(all) > 0 && t.IntN(2) == 0:
		t.say(user, "resume cart at 7", yes)
		t.holds, t.replicas = nil, 7
	default:
		t.say(user, "resume cart", yes)
		t.end(func(modelHold) bool { return true })
	}
}

// batchAndUndo leaves the set as it was.
func (t *trial) batchAndUndo(user string) {
	h, length := t.newHold(user, "at")
	h.auto = false
	own := slices.DeleteFunc(slices.Clone(t.holds), func(old modelHold) bool { return !h.replaces(old) })
	others := slices.ContainsFunc(t.holds, func(old modelHold) bool { return old.pauses() && !old.window && !h.replaces(old) })
	if others || len(own) > 1 || len(own) == 1 && (own[0].count == h.count || own[0].minute <= t.minute) {
		return
	}
	t.say(user, fmt.Sprint("pause --all at ", h.count, " for ", length, " because ", h.reason), yes)
	t.click(user, t.saw("autoscaler", h.reason), map[bool]string{true: "Undo", false: "Undo: resume these"}[len(t.holds) > 0])
	t.answer(user, yes)
	before := t.replicas
	t.start(h)
	for _, back := range own {
		back.count = before
		t.holds[slices.Index(t.holds, h)] = back
	}
	t.end(func(other modelHold) bool { return other == h })
}

func (t *trial) addWindow(user string) {
	h, _ := t.newHold(user, oneOf(t.simulation, "at", "limit"))
	h.auto, h.window, t.next = true, true, &h
	_, how := h.typed()
	t.say(user, fmt.Sprintf("schedule add cart%s from %02d:%02d for %ds because %s",
		how, (t.minute+1)/60, (t.minute+1)%60, (h.minute-t.minute)*60-30, h.reason), yes)
}

func (t *trial) pipeline() {
	if own := t.first(modelHold{}, func(h modelHold) bool { return h.owner == "" && strings.HasPrefix(h.reason, "job") }); own.reason != "" && t.IntN(2) == 0 {
		t.last = "kedabot resume"
		t.terminal("cart", terminal.Request{Yes: true})
		t.end(func(h modelHold) bool { return h == own })
		return
	}
	h, length := t.newHold("", "at")
	h.reason, t.last = "job"+h.reason, "kedabot pause"
	t.terminal("cart", pauseFor(int32(h.count), length, h.reason, h.auto)) //nolint:gosec // it is small
	t.start(h)
}

// annotations that replace those of another outside pause make a new pause, so the script waits until there is none.
func (t *trial) annotations() {
	if slices.ContainsFunc(t.holds, func(h modelHold) bool { return h.owner == "" }) {
		return
	}
	h, _ := t.newHold("", "at")
	t.last = "kubectl annotate"
	t.annotateUntil("cart", h.count, time.Date(2000, 1, 1, 0, h.minute, 30, 0, time.UTC), h.reason, h.auto)
	t.start(h)
}

func (t *trial) handOverAll(from, to string) {
	if !slices.ContainsFunc(t.holds, func(h modelHold) bool { return h.owner == from }) {
		return
	}
	t.last = "hand-over"
	t.handOver(from, to)
	t.pressButton(to, t.saw("asks you to take over"), t.saw("asks you to take over").Buttons()[0])
	for i, h := range t.holds {
		if h.owner == from {
			t.holds[i].owner, t.holds[i].window = to, false
		}
	}
}

func (t *trial) step() {
	people := oneOf(t.simulation, [2]string{oncall, lead}, [2]string{lead, oncall})
	switch n := t.IntN(20); {
	case n < 2:
		t.resumeForAWhile(people[0])
	case n < 8:
		t.hold(people[0])
	case n < 11:
		t.resume(people[0])
	case n < 12:
		t.batchAndUndo(people[0])
	case n < 14:
		t.addWindow(people[0])
	case n < 16:
		t.pipeline()
	case n < 17:
		t.annotations()
	case n < 18:
		t.handOverAll(people[0], people[1])
	case n < 19:
		t.last = "deploy"
		t.deploy(20 + t.minute)
		t.rig.deploy("cart", fmt.Sprint(`"maxReplicaCount":`, t.max))
	default:
		t.last = "removal by hand"
		t.cluster.Patch("scaledobjects", "cart", "kubectl-annotate", fmt.Sprintf(`{"metadata":{"annotations":{%q:null,%q:null,%q:null,%q:null,%q:null}}}`,
			keda.Paused, keda.PausedReplicas, keda.PausedScaleIn, keda.PausedScaleOut, api.AnnotationAutoResume))
		if t.pause().shape != "free" { // or there was nothing to remove
			t.end(modelHold.pauses)
		}
	}
}

func (t *trial) compare() {
	var want, got []string
	for _, h := range t.holds {
		want = append(want, fmt.Sprint(h.reason, " of ", h.owner, " to minute ", h.minute))
	}
	for _, record := range t.records("cart") {
		got = append(got, fmt.Sprint(record.Spec.Reason, " of ", record.Spec.Owner.User, " to minute ", record.Spec.Until.Unix()%86400/60))
	}
	context := fmt.Sprintf("in minute %d, after %s, the model has %+v and the object %v", t.minute, t.last, t.holds, t.rig.annotations("cart"))
	require.ElementsMatch(t, want, got, context)

	pause, scaler := t.pause(), fakecluster.Get[keda.Scaler](t.cluster, "scaledobjects", "cart")
	if pause.count >= 0 {
		pause.shape = fmt.Sprint("at ", pause.count)
	}
	state := t.rig.hold("cart")
	if in, out := keda.HoldOf(keda.ScaledObject, scaler.Annotations).Directions(); in || out {
		state = string(keda.HoldOf(keda.ScaledObject, scaler.Annotations).Mode)
	} else if !scaler.Paused() {
		state = "free"
	}
	low, high := t.bounds()
	require.Equal(t, fmt.Sprint(pause.shape, " within ", low, high, " runs ", t.replicas),
		fmt.Sprint(state, " within ", scaler.Min(), scaler.Max(), " runs ", t.rig.replicas("cart")), context)
}

func TestTheSetOfHoldsIsThatOfTheModel(t *testing.T) {
	t.Parallel()
	for seed := range seeds() {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			play(t, limits, one(), func(r *rig) {
				t := &trial{simulation: &simulation{rig: r, Rand: rand.New(rand.NewPCG(seed, 1))}, model: model{min: 1, max: 20, replicas: 5}}
				for t.minute = 1; t.minute <= 25; t.minute++ {
					if t.at(4); t.next != nil {
						t.start(*t.next)
						t.next = nil
					}
					t.compare()
					t.step()
					t.at(24)
					t.compare()
					t.at(50)
					t.end(func(h modelHold) bool { return h.auto && h.minute == t.minute })
					t.compare()
				}
				r.neverSaw("was scaled to")
			})
		})
	}
}
