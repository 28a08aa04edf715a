package bot

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// simulation is two people who type and press at random, while writes fail and instances die.
type simulation struct {
	*rig
	*rand.Rand
	apps []string
	// outsiders is true if someone also works with kubectl. byHand holds the resource versions that they have made.
	outsiders bool
	byHand    map[string]bool
	// kept holds what they have written, until a person's request may have replaced it.
	kept    map[string]string
	sent    []sent
	crashes int
}

// sent is one command or click.
type sent struct {
	what string
	// operation names the record that it may have started.
	operation, responseURL string
	// shown is the message that was clicked, if any.
	shown string
}

func oneOf[T any](s *simulation, values ...T) T { return values[s.IntN(len(values))] }

func (s *simulation) length() string { return fmt.Sprint(5+s.IntN(150), "s") }

func (s *simulation) typed() string {
	app := oneOf(s, s.apps...)
	targets := oneOf(s, app, app, "--all", strings.Join(s.apps[:2], " "))
	terms := " for " + s.length() + oneOf(s, "", " --auto-resume")
	start := time.Now().Add(70 * time.Second).UTC().Format("15:04")
	return oneOf(s,
		fmt.Sprint("pause ", targets, " at ", s.IntN(9), terms), fmt.Sprint("pause ", targets, " at ", s.IntN(9), terms), "freeze "+targets+terms,
		"freeze "+targets+" --only "+oneOf(s, "scale-in", "scale-out")+terms,
		"resume "+targets, "extend "+app+" by "+s.length(), "adopt "+app, oneOf(s, "status "+app, ""),
		fmt.Sprint("schedule add ", app, oneOf(s, " at ", " min "), s.IntN(9), " from ", start, " for ", s.length()),
		fmt.Sprint("limit ", targets, oneOf(s, " min ", " max 2"), s.IntN(9), terms), "resume "+targets+oneOf(s, " at previous", " at 7", " for "+s.length()),
	)
}

// request ignores a delivery that fails, as a person would: what counts is the state afterwards.
func (s *simulation) request(request fakeslack.Request, record sent) {
	clear(s.kept)
	s.sent = append(s.sent, record)
	if s.IntN(6) == 0 {
		s.slack.Inject(fakeslack.Delivery, 1, fakeslack.Fault{Duplicate: true})
	}
	_ = s.slack.Deliver(s.Context(), request)
}

func (s *simulation) typeCommand(user string) {
	text := s.typed()
	request := s.command(user, oneOf(s, ops, ops, routed), text)
	s.request(request, sent{what: text, operation: api.OperationName(request.Command.Get("trigger_id")),
		responseURL: request.Command.Get("response_url")})
	time.Sleep(oneOf(s, 0, time.Second, time.Second))
	if questions := s.showing("Please confirm"); len(questions) > 0 && s.IntN(4) > 0 {
		question := questions[len(questions)-1]
		s.pressButton(question.OnlyFor, question, question.Buttons()[0])
	}
}

// pressAny may press a button that an edit has since taken away, as someone with a slow phone would.
func (s *simulation) pressAny(user string) {
	var seen []message
	for _, m := range s.slack.Messages() {
		for _, m.Content = range append(slices.Clone(m.Earlier), m.Content) {
			if len(m.Buttons()) > 0 {
				seen = append(seen, m)
			}
		}
	}
	if len(seen) > 0 {
		m := oneOf(s, seen[max(0, len(seen)-12):]...)
		s.pressButton(cmp.Or(m.OnlyFor, user), m, oneOf(s, m.Buttons()...))
	}
}

func (s *simulation) pressButton(user string, on message, button fakeslack.Button) {
	request, err := s.slack.NewClickByValue(user, on, button.Value)
	require.NoError(s, err)
	record := sent{
		what: button.Text.Text, shown: on.Shown(), operation: api.OperationName(request.Click.TriggerID), responseURL: request.Click.ResponseURL,
	}
	if action, _ := view.ParseAction(button.Value); action.Verb == view.Confirm || action.Verb == view.EndOne {
		record.operation = action.Record
	}
	s.request(request, record)
}

// disturb makes one of the next few writes go wrong.
func (s *simulation) disturb() {
	apply := oneOf(s, commitsLate(time.Duration(s.IntN(50_000))*time.Millisecond), commitsLate(0), neverCommits, killsAfter, killsBefore)
	resource := oneOf(s, "/scaledobjects", "/pauses", "/operations", "/")
	var left atomic.Int32
	left.Store(1 + s.Int32N(3))
	s.inject(func(from *instance, request *http.Request, forward func() *http.Response) (*http.Response, error) {
		path := request.URL.Path
		if request.Method != http.MethodGet && strings.Contains(path, resource) && !strings.Contains(path, "/leases") && left.Add(-1) == 0 {
			return apply(from, request, forward)
		}
		return forward(), nil
	})
}

func (s *simulation) act() {
	user, app := oneOf(s, oncall, lead), oneOf(s, s.apps...)
	if s.IntN(3) == 0 {
		s.disturb()
	}
	switch n := s.IntN(20); {
	case n < 10:
		s.typeCommand(user)
	case n < 16:
		s.pressAny(user)
	case n < 17:
		s.slack.Inject(oneOf(s, "chat.postMessage", "chat.update"), 1+s.IntN(4), fakeslack.Fault{Status: http.StatusServiceUnavailable})
	case !s.outsiders:
	case n < 18:
		count := strconv.Itoa(10 + s.IntN(9))
		s.byHand[s.annotate(app, strconv.Quote(count))] = true
		s.kept[app] = "at " + count
	case n < 19:
		s.byHand[s.annotate(app, "null")] = true
		delete(s.kept, app)
	default:
		s.scale(app, 10)
	}
}

// pass lets time go by, and replaces the instances that have died.
func (s *simulation) pass(length time.Duration) {
	for end := time.Now().Add(length); ; time.Sleep(time.Second) {
		alive := 0
		for _, instance := range s.live() {
			if !instance.dead.Load() {
				alive++
			} else {
				instance.stop()
			}
		}
		for range 2 - alive {
			s.crashes++
			s.addInstance()
		}
		if !time.Now().Before(end) {
			return
		}
	}
}

// seeds is how many of each simulation to run. SEEDS=1000 runs more.
func seeds() uint64 {
	if more, err := strconv.ParseUint(os.Getenv("SEEDS"), 10, 64); err == nil {
		return more
	}
	return 6
}

func TestTheLifeOfAPause(t *testing.T) {
	t.Parallel()
	for seed := range seeds() {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			apps := []string{"cart", "db", "web"}
			play(t, limits, apps, func(r *rig) {
				r.addInstance()
				s := &simulation{
					rig: r, Rand: rand.New(rand.NewPCG(seed, 0)), apps: apps, outsiders: seed%2 == 1, byHand: map[string]bool{}, kept: map[string]string{},
				}
				for range 2 {
					for range 15 {
						s.act()
						s.pass(oneOf(s, 0, time.Second, 5*time.Second, 30*time.Second))
					}
					s.inject(nil)
					s.slack.Heal()
					s.pass(5 * time.Minute) // for every write to be stored or lost, and most deadlines to pass
					s.checkPromises()
				}
			})
		})
	}
}
