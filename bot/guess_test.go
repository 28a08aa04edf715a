package bot

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/kube/parallel"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// answerTo sends a command, and returns the one message that answers it.
func (r *rig) answerTo(text string) message {
	r.Helper()
	before := len(r.slack.Messages())
	r.send(oncall, text)
	require.Len(r, r.slack.Messages(), before+1, text)
	return r.slack.Messages()[before]
}

func TestEverydayWordsForAReadAreAnswered(t *testing.T) {
	play(t, limits, two(), func(r *rig) {
		for command, texts := range map[string][]string{
			"status cart":           {"cart status", "describe cart", "get cart", "show me cart", "status of cart", "is cart paused?", "staus cart"},
			"status deploy/cart":    {"describe deploy/cart"},
			"status shop/cart":      {"status cart-7d9f8b6c5-x2k4p", "describe pod cart-7d9f8b6c5-x2k4p", "status pod/cart-0"},
			"why cart":              {"why is cart not scaling", "cart why", "why did cart scale down?", "is cart scaling", "why cart is at 5", "cart is stuck"},
			"why cart since 2h":     {"why has cart not scaled since 2h"},
			"history cart":          {"who paused cart", "what happened to cart", "cart history"},
			"history -n shop":       {"history shop"},
			"list":                  {"get", "get so", "get scaledobjects", "show all", "list everything", "lsit"},
			"list -n shop":          {"why shop", "get pods -n shop"},
			"status -n shop":        {"status shop", "describe shop"},
			"list --paused":         {"what is paused", "what's frozen?", "show paused", "is anything paused"},
			"list --paused -n shop": {"what is paused -n shop"},
			"help pause":            {"how do I pause"},
		} {
			for _, text := range texts {
				assert.Contains(r, r.answerTo(text).Shown(), "I read that as `/keda "+command+"`", text)
			}
		}
		for _, text := range []string{"cart", "list cart", "restart cart", "cart-0", "stop all except cart", "do not pause cart", "bump cart by 5", "stop cart at 8pm", "stop cart tomorrow"} {
			assert.Regexp(r, "(?s)^\\S+ `shop/cart`.*`/keda why cart`, `/keda freeze cart for 1h`", r.answerTo(text).Shown(), text)
		}
		assert.Contains(r, r.answerTo("make coffee").Shown(), "There is no command `make`")
		assert.Contains(r, r.answerTo("status cart --bogus").Shown(), "has no flag")
	})
}

func TestAGuessAtAChangeIsOfferedAndNeverRun(t *testing.T) {
	play(t, limits, two(), func(r *rig) {
		for text, want := range map[string]string{
			"hold cart":                            "freeze cart",
			"hold cart for 2 hours because launch": "freeze cart for 2 hours because launch",
			"pin cart to 3":                        "pause cart at 3",
			"start cart":                           "resume cart",
			"undo cart":                            "resume cart",
			"stop cart db":                         "pause cart db at 0|freeze cart db",
			"cart min 10":                          "limit cart min 10",
			"cart min 2 max 10 for 1h":             "limit cart min 2 max 10 for 1h",
			"max cart 30":                          "limit cart max 30",
			"set cart max to 30":                   "limit cart max 30",
			"cart pause at 0 for 2h":               "pause cart at 0 for 2h",
			"please freeze cart now":               "freeze cart",
			"puase cart at 0":                      "pause cart at 0",
			"bump cart 8":                          "limit cart min 8|limit cart max 8|pause cart at 8",
			"scale up cart":                        "limit cart min 10|limit cart max 40|pause cart at 10",
			"scale deploy/cart --replicas=0":       "pause deploy/cart at 0",
			"scale cart to 7":                      "pause cart at 7|limit cart min 7",
			"stop scaling cart":                    "freeze cart",
			"don't scale down cart":                "freeze cart --only scale-in",
			"stop alerts for cart":                 "silence cart",
			"remove limit cart":                    "resume cart",
			"delete schedule cart":                 "schedule remove cart",
			"hold cart and db":                     "freeze cart db",
			"cart max=30":                          "limit cart max=30",
			"turn cart back on":                    "resume cart",
			"pause shop":                           "pause --all -n shop",
			"stop shop":                            "pause --all -n shop at 0|freeze --all -n shop",
			"freeze cart-7d9f8b6c5-x2k4p for 1h":   "freeze shop/cart for 1h",
		} {
			labels := parallel.Map(r.answerTo(text).Buttons(), func(b fakeslack.Button) string { return b.Text.Text })
			assert.Equal(r, want+"|Cancel", strings.Join(labels, "|"), text)
		}
		assert.Equal(r, []string{"free", "free"}, parallel.Map(two(), r.hold))

		r.click(oncall, r.answerTo("pin db at 2"), "pause db at 2")
		r.assertHolds("db", "at 2")
		r.click(oncall, r.answerTo("undo"), "resume shop/db")
		r.assertHolds("db", "free")
	})
}

func TestAGuessKnowsOnlyWhatTheCallerMayRead(t *testing.T) {
	play(t, "", one(), func(r *rig) {
		r.deny(ops, "get", "list", "pause", "freeze")
		for _, text := range []string{"cart", "hold cart", "describe carts"} {
			answer := r.answerTo(text)
			assert.NotContains(r, answer.Shown(), "shop", text)
			assert.Empty(r, answer.Buttons(), text)
		}
	})
}
