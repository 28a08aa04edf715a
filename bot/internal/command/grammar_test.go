package command

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/bot/internal/grammar"
	"github.com/kedabot/kedabot/internal/change/intent"
)

// The grammar is tested here, against the real table of commands.

func noon() time.Time { return time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC) }

func parse(text string) (grammar.Args, error) { return grammar.Parse(text, syntaxes(), noon()) }

// meaning leaves out where in the text things were.
func meaning(t *testing.T, args grammar.Args) string {
	t.Helper()
	encoded, err := json.Marshal(args)
	require.NoError(t, err)
	return string(encoded)
}

func TestManyWaysToSayTheSameThing(t *testing.T) {
	want := grammar.Args{
		Verb: "pause", Target: grammar.Target{Name: "shop.io"}, Replicas: new(int32(0)), For: 90 * time.Minute, Reason: "DB & cache",
	}
	for _, text := range []string{
		"pause shop.io at 0 for 1h30m because DB & cache",
		"Pause SHOP.IO At Zero For 1.5 Hours Because DB &amp; cache",
		`pause --reason "DB & cache" --for=90m --replicas=0 shop.io`,
		"pause shop.io because DB & cache --for 1 hour 30 minutes --replicas 0",
		"pause shop.io —replicas 0 –for 90 min —reason “DB &amp; cache”",
		"pause shop.io --reason='DB & cache' 90m to 0 replicas",
		"pause shop.io --reason „DB & cache“ 0 replicas 1h 30m",
		"pause\u00a0shop.io\u202fat 0\tfor 90m\nbecause DB  & cache",
		"pause `shop.io` at *0*, for _90m_, because DB & cache",
		"pause \u200b<http://shop.io|shop.io> at 0 for 90m because DB & cache",
		"pause *<http://shop.io>* at 0 for 90m because DB & cache",
		"`/keda pause shop.io at 0 for 90m because DB & cache`",
		"```pause shop.io at 0 for 90m because DB & cache```",
		`pause "shop.io" because "DB & cache" at 0 for 90m`,
	} {
		got, err := parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, meaning(t, want), meaning(t, got), text)
	}
}

func TestParse(t *testing.T) {
	type args = grammar.Args
	type target = grammar.Target
	a := target{Name: "a"}
	for text, want := range map[string]args{
		"":                        {},
		"--help":                  {Verb: "help"},
		"help unpause":            {Verb: "help", Topic: "resume"},
		"freeze a -h":             {Verb: "help", Topic: "freeze"},
		"ls paused in shop":       {Verb: "list", Paused: true, Namespace: "shop"},
		"status shop/a":           {Verb: "status", Target: target{Qualifier: "shop", Name: "a"}},
		"status shop/a -n shop":   {Verb: "status", Target: a, Namespace: "shop"},
		"status deploy/a —n shop": {Verb: "status", Target: target{Kind: "deploy", Name: "a"}, Namespace: "shop"},
		"status deployment a":     {Verb: "status", Target: target{Qualifier: "deployment", Name: "a"}},
		"status so/shop/a":        {Verb: "status", Target: target{Kind: "so", Name: "a"}, Namespace: "shop"},
		"status <http://so.keda.sh/a|so.keda.sh/a>": {Verb: "status", Target: target{Qualifier: "so.keda.sh", Name: "a"}},
		"status my‑app.":                            {Verb: "status", Target: target{Name: "my-app"}},
		"freeze deploy 30m":                         {Verb: "freeze", Target: target{Name: "deploy"}, For: 30 * time.Minute},
		"freeze 2048-game for ever":                 {Verb: "freeze", Target: target{Name: "2048-game"}, Forever: true},
		`freeze "for" forever`:                      {Verb: "freeze", Target: target{Name: "for"}, Forever: true},
		"freeze a only scale in":                    {Verb: "freeze", Target: a, Only: "scale-in"},
		"freeze a --only up --dry-run=server":       {Verb: "freeze", Target: a, Only: "scale-out", DryRun: true},
		"pause a at current":                        {Verb: "pause", Target: a},
		"pause a at 3 30m": {
			Verb: "pause", Target: a, Replicas: new(int32(3)), For: 30 * time.Minute,
		},
		"pause a until tomorrow at 9am at 3": {
			Verb: "pause", Target: a, Replicas: new(int32(3)), Until: noon().Add(21 * time.Hour),
		},
		"pause a until 6 pm":                                            {Verb: "pause", Target: a, Until: noon().Add(6 * time.Hour)},
		"freeze a --auto-resume 30m":                                    {Verb: "freeze", Target: a, For: 30 * time.Minute, AutoResume: "safe"},
		"freeze a --auto-resume=always":                                 {Verb: "freeze", Target: a, AutoResume: "always"},
		"freeze a notify <@U01|Jo Doe>, <!subteam^S01|@sre> and <@U02>": {Verb: "freeze", Target: a, Notify: []string{"U01", "S01", "U02"}},
		"pause": {Verb: "pause", Blank: true},
		"pause a b, shop/c,d and e at peak": {
			Verb: "pause", Target: a, More: []target{{Name: "b"}, {Qualifier: "shop", Name: "c"}, {Name: "d"}, {Name: "e"}}, Own: intent.OwnCounts{Replicas: intent.Peak},
		},
		"freeze a* *-b shop/* *c* \"*d*\" *": {
			Verb: "freeze", Target: target{Name: "a*"}, More: []target{
				{Name: "*-b"}, {Qualifier: "shop", Name: "*"}, {Name: "c"}, {Name: "*d*"}, {Name: "*"},
			},
		},
		"freeze everything in shop":                 {Verb: "freeze", All: true, Namespace: "shop"},
		"resume -l Tier=Gold,a!=b -A --cluster all": {Verb: "resume", Selector: "Tier=Gold,a!=b", Everywhere: true, Cluster: "all"},
		"schedule": {Verb: "schedule list"},
		"schedule add a --cron “0 20 * * 1-5” 11h": {
			Verb: "schedule add", Target: a, Cron: "0 20 * * 1-5", For: 11 * time.Hour,
		},
		"schedule add a cron */5 * * * * for 1m": {Verb: "schedule add", Target: a, Cron: "*/5 * * * *", For: time.Minute},
		"schedule add a --from 2026-06-01 11:00 --tz America/New_York": {
			Verb: "schedule add", Target: a, From: noon().Add(3 * time.Hour).In(time.FixedZone("", -4*60*60)),
		},
		"extend a by 1h": {Verb: "extend", Target: a, For: time.Hour},
		"pause a 30":     {Verb: "pause", Target: a, Readings: []string{"at 30", "for 30m"}},
		"pause a 0":      {Verb: "pause", Target: a, Readings: []string{"at 0"}},
		"freeze a 30":    {Verb: "freeze", Target: a, Readings: []string{"for 30m"}},
		"pause a because it's slow — down -5% -ish": {Verb: "pause", Target: a, Reason: "it's slow — down -5% -ish"},
		`pause a because "db" is full`:              {Verb: "pause", Target: a, Reason: `"db" is full`},
		"pause a because x auto-resume":             {Verb: "pause", Target: a, Reason: "x auto-resume", Swallowed: "auto-resume"},
		"pause a because x notify <@U0LEAD|lead>":   {Verb: "pause", Target: a, Reason: "x notify @lead", Swallowed: "notify @lead"},
		"pause a because we notify customers":       {Verb: "pause", Target: a, Reason: "we notify customers"},
		"pause a because load test for 2 hours":     {Verb: "pause", Target: a, Reason: "load test for 2 hours", Swallowed: "for 2 hours"},
		"pause a because waiting for ops":           {Verb: "pause", Target: a, Reason: "waiting for ops"},
		"resume a because <@U1|ops> <!here> <#C1|db> <#C2|> <!subteam^S1|@sre> <https://x.io/1|ticket> &amp;lt;": {
			Verb: "resume", Target: a, Reason: "@ops @here #db #C2 @sre ticket (https://x.io/1) &lt;",
		},
	} {
		got, err := parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, meaning(t, want), meaning(t, got), text)
	}
}

func TestMistakesNameTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"restart a":                                   "There is no command `restart`, and that names no workload",
		"frezze a":                                    "Did you mean `freeze`?",
		"resume":                                      "Say what to resume",
		"freeze a --all":                              "not both",
		"freeze -l a=(":                               "not a label selector",
		"freeze a because x --for 1h b":               "put the reason in quotes",
		"freeze a --cluster eu --cluster us":          "Name one cluster",
		"schedule add a at peak":                      "fixed count",
		"schedule add a --tz Mars":                    "not a time zone",
		"schedule add a --from yesterday":             "not a time",
		"pause a --notify @nobody":                    "I cannot tell who `@nobody` is",
		"pause a for ever --auto-resume":              "no time to resume at",
		"pause 2h":                                    "Say what to pause",
		"status a b":                                  "I did not expect `b`",
		"pause a fro 2h":                              "Did you mean `for`?",
		"pause a becuase x":                           "Did you mean `because`?",
		"pause a at":                                  "`at` needs something after it",
		"pause a at 1.5":                              "`1.5` is not a replica count",
		"pause a at +1":                               "`+1` is not a replica count",
		"pause a at 99999999999":                      "is not a replica count",
		"pause a --replicas= --for 1h":                "needs something after it",
		"pause a at 1 at 2":                           "Give `--replicas` once",
		"pause a at 1 --only scale-in":                "cannot go with `--only`",
		"pause a --only sideways":                     "`sideways` is not a direction",
		"pause a for 30":                              "`30` is not a duration: it needs a number and a unit",
		"pause a for 0m":                              "at least one second",
		"pause a for 1h until 18:00":                  "not both",
		"pause a at 1 for 1h 30":                      "I cannot tell what `30` is for",
		"pause a until 6":                             "it needs a time of day",
		"pause a until today 9:00":                    "in the past",
		"pause a --reason db migration":               "put the reason in quotes",
		`pause a --reason "db for 2h`:                 "never closed",
		"pause a because x --dryrun":                  "Did you mean `--dry-run`?",
		"pause a --dry-run=false":                     "takes no value",
		"pause a because " + strings.Repeat("x", 501): "reason is too long",
		"pause " + strings.Repeat("x", 5000):          "That is too long",
		"pause a/b/c/d":                               "is not a name",
		"pause check$out":                             "is not a name",
		"pause x/so/a -n y":                           "two namespaces",
		"pause a -n Not_A_Name":                       "is not the name of a namespace",
		"resume a only scale-in":                      "`resume` does not take `only`",
		"list shop":                                   "write `-n shop`",
	} {
		_, err := parse(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestRewordingKeepsTheRest(t *testing.T) {
	args, err := parse("pause deploy *a* 30 because &lt;!here&gt; &amp;amp; “so on”")
	require.NoError(t, err)
	args, err = parse(args.WithTarget("shop/scaledobject/a"))
	require.NoError(t, err)
	args, err = parse(args.WithReading(args.Readings[0]))
	require.NoError(t, err)
	assert.Equal(t, meaning(t, grammar.Args{
		Verb: "pause", Target: grammar.Target{Kind: "scaledobject", Name: "a"}, Namespace: "shop",
		Replicas: new(int32(30)), Reason: "<!here> &amp; “so on”",
	}), meaning(t, args))
}

func TestEveryExampleParses(t *testing.T) {
	for _, command := range table(parts{}) {
		for _, example := range command.examples {
			args, err := parse(example)
			require.NoError(t, err, example)
			assert.Equal(t, command.Verb, args.Verb)
			assert.Empty(t, args.Swallowed, example)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, command := range table(parts{}) {
		for _, example := range command.examples {
			f.Add(example)
		}
	}
	f.Add("pause <http://a.io|a.io> —reason=“x” 0 until 6 pm --only scale")
	f.Fuzz(func(t *testing.T, text string) {
		args, err := parse(text)
		if err != nil {
			require.ErrorAs(t, err, new(*grammar.Error))
			return
		}
		if args.Replicas != nil && *args.Replicas == 0 {
			assert.Regexp(t, `(?i)0|z.*e.*r.*o`, text, "nothing goes to zero unless someone typed zero")
		}
	})
}
