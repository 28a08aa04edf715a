package access_test

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/keda"
)

// world is a directory and a cluster in which the caller has some verbs.
type world struct {
	verbs []string
	// except names a resource or an object on which they have none.
	except     string
	noJobs     bool
	absent     bool
	reviewErr  error
	userGroups []string
}

func (world) Member(_ context.Context, user string) (access.Member, error) {
	return access.Member{Barred: map[string]string{"UGUEST": "you are a guest"}[user]}, nil
}

func (w world) UserGroups(context.Context) (map[string][]string, error) {
	members := map[string][]string{}
	for _, group := range w.userGroups {
		members[group] = []string{"U0ONCALL"}
	}
	return members, nil
}

func (w world) InChannel(context.Context, string, string) (bool, error) { return !w.absent, nil }

func (w world) LacksScaledJobs(api.Scope) bool { return w.noJobs }

func (w world) Allowed(ctx context.Context, _ string, subject authz.Subject, verb authz.Verb, resource authz.Resource) (bool, error) {
	return authz.New(w).Allowed(ctx, subject, verb, resource)
}

func (w world) Create(
	_ context.Context, review *authorizationv1.SubjectAccessReview, _ metav1.CreateOptions,
) (*authorizationv1.SubjectAccessReview, error) {
	asked := review.Spec.ResourceAttributes
	excepted := w.except != "" && (asked.Resource == w.except || asked.Name == w.except)
	review.Status.Allowed = slices.Contains(w.verbs, asked.Verb) && !excepted
	return review, w.reviewErr
}

func (w world) authorize(t *testing.T, settings string, request *intent.Intent) error {
	t.Helper()
	file, err := config.Parse("config.yaml", []byte(settings), nil)
	require.NoError(t, err)
	gate := &access.Gate{Directory: w, Clusters: w, Config: config.NewLive(file), Log: slog.New(slog.DiscardHandler)}
	caller, err := gate.Identify(t.Context(), "U0ONCALL", "C0OPS")
	require.NoError(t, err)
	return caller.Authorize(t.Context(), request)
}

func everything() world {
	return world{verbs: strings.Fields("freeze pause resume limit silence schedule patch delete")}
}

func object(kind, name string) api.ObjectRef {
	return api.ObjectRef{Cluster: api.LocalCluster, Kind: kind, Namespace: "shop", Name: name}
}

func in(length time.Duration) *metav1.Time { return new(metav1.NewTime(time.Now().Add(length))) }

type row struct {
	request intent.Intent
	// needs is exactly the verbs that it takes.
	needs string
}

func table() map[string]row {
	cart, frozen, atZero := object(keda.ScaledObject, "cart"), api.Hold{Mode: api.ModeCurrent},
		api.Hold{Mode: api.ModeReplicas, Replicas: new(int32(0))}
	manual := api.FoundPause{Hold: frozen, Since: in(0), Terms: api.Terms{Owner: api.Person{User: "U0LEAD"}, Until: in(time.Hour)}}
	automatic := manual
	automatic.AutoResume = api.AutoResumeSafe
	on := func(kind intent.Kind, target api.Target) intent.Intent {
		target.Object = cmp.Or(target.Object, cart)
		return intent.Intent{Kind: kind, Targets: []api.Target{target}}
	}
	amend := func(kind intent.Kind, pause api.FoundPause, owner string, until *metav1.Time) intent.Intent {
		terms := pause.Terms
		terms.Owner.User, terms.Until = owner, until
		return intent.Intent{Kind: kind, Edit: &api.Edit{}, Targets: []api.Target{intent.Amending(cart, pause, terms)}}
	}
	edit := func(kind intent.Kind, edit api.Edit) intent.Intent { return intent.Intent{Kind: kind, Edit: &edit} }
	window, silences := &api.ScheduleEdit{Spec: api.ScheduleSpec{Object: cart, Hold: atZero}}, []api.SilenceSpec{{Scope: cart.Scope()}}
	limit, warmUp := api.Hold{Mode: api.ModeLimit, Limit: api.Bounds{Max: new(int32(5))}}, atZero
	warmUp.WarmUp = true
	selfEnding := on(intent.Pause, api.Target{Hold: &frozen})
	selfEnding.Terms.AutoResume = api.AutoResumeSafe
	return map[string]row{
		"freeze":                        {on(intent.Pause, api.Target{Hold: &frozen}), "freeze"},
		"pause at a count":              {on(intent.Pause, api.Target{Hold: &atZero}), "pause"},
		"freeze a ScaledJob":            {on(intent.Pause, api.Target{Object: object(keda.ScaledJob, "jobs"), Hold: &frozen}), "pause"},
		"freeze with auto-resume":       {selfEnding, "freeze resume"},
		"freeze over a pause":           {on(intent.Pause, api.Target{Hold: &frozen, Ends: &manual}), "freeze resume"},
		"resume":                        {on(intent.Resume, api.Target{}), "resume"},
		"resume at a count":             {on(intent.Resume, api.Target{Hold: &warmUp, Ends: &manual}), "resume pause"},
		"limit":                         {on(intent.Pause, api.Target{Hold: &limit}), "limit"},
		"limit over a pause":            {on(intent.Pause, api.Target{Hold: &limit, Ends: &manual}), "limit resume"},
		"limit again":                   {on(intent.HoldAgain, api.Target{Hold: &limit}), "limit"},
		"open a window with a limit":    {on(intent.OpenWindow, api.Target{Hold: &limit}), "schedule limit resume"},
		"adopt":                         {on(intent.Adopt, api.Target{Hold: &atZero}), "pause"},
		"lift":                          {on(intent.Lift, api.Target{}), "resume"},
		"hold a freeze again":           {on(intent.HoldAgain, api.Target{Hold: &frozen}), "pause"},
		"hold at the peak":              {on(intent.ChangeHold, api.Target{Hold: &atZero, Ends: &manual}), "pause resume"},
		"undo":                          {on(intent.Undo, api.Target{Ends: &manual}), "resume"},
		"undo, back to a count":         {on(intent.Undo, api.Target{Hold: &atZero, Ends: &manual}), "pause resume"},
		"undo a resume":                 {on(intent.UndoResume, api.Target{Hold: &frozen}), "freeze"},
		"open a window":                 {on(intent.OpenWindow, api.Target{Hold: &frozen}), "schedule freeze resume"},
		"extend":                        {amend(intent.Extend, automatic, "U0LEAD", in(2*time.Hour)), "freeze"},
		"shorten":                       {amend(intent.Extend, manual, "U0LEAD", in(time.Minute)), "freeze"},
		"shorten an automatic resume":   {amend(intent.Extend, automatic, "U0LEAD", in(time.Minute)), "freeze resume"},
		"take over":                     {amend(intent.TakeOver, manual, "U0ONCALL", manual.Until), "freeze"},
		"take over an automatic resume": {amend(intent.TakeOver, automatic, "U0ONCALL", manual.Until), "freeze resume"},
		"silence":                       {edit(intent.Silence, api.Edit{Silences: silences}), "silence"},
		"unsilence":                     {edit(intent.Unsilence, api.Edit{EndedSilences: silences}), "silence"},
		"add a window":                  {edit(intent.AddWindow, api.Edit{Schedule: window}), "schedule pause resume"},
		"skip a window":                 {edit(intent.SkipWindow, api.Edit{Schedule: window}), "schedule"},
		"remove a window":               {edit(intent.RemoveWindow, api.Edit{Schedule: window}), "schedule"},
		"set a tolerance":               {edit(intent.SetTolerance, api.Edit{Scope: cart.Scope(), Tolerance: &api.ToleranceEdit{}}), "patch"},
		"remove an HPA":                 {edit(intent.RemoveHPA, api.Edit{HPA: new(object(keda.KindHPA, "rival"))}), "delete"},
	}
}

const specChanges = "allowSpecChanges: true\nallowLimits: true\n"

func TestEachIntentAgainstEverySetOfRights(t *testing.T) {
	all := everything().verbs
	implied := map[string]string{"pause": "freeze", "patch": "freeze pause resume limit"}
	for name, row := range table() {
		for set := range 1 << len(all) {
			var w world
			var held []string
			for i, verb := range all {
				if set>>i&1 == 1 {
					w.verbs = append(w.verbs, verb)
					held = append(held, strings.Fields(verb+" "+implied[verb])...)
				}
			}
			missing := slices.DeleteFunc(strings.Fields(row.needs), func(verb string) bool { return slices.Contains(held, verb) })
			err := w.authorize(t, specChanges, new(row.request))
			if len(missing) == 0 {
				require.NoError(t, err, "%s with %q", name, w.verbs)
				continue
			}
			forbidden, refused := errors.AsType[*access.Forbidden](err)
			require.True(t, refused, "%s with %q: %v", name, w.verbs, err)
			require.EqualValues(t, missing[0], forbidden.Verb, name)
		}
	}
}

func TestEachIntentAgainstTheConfig(t *testing.T) {
	const forAlerts = "silence, unsilence, skip a window, remove a window"
	failing := everything()
	failing.reviewErr = errors.New("no answer")
	member := everything()
	member.userGroups = []string{"S0SRE"}
	for name, row := range table() {
		err := everything().authorize(t, specChanges+"alertsOnly: true", new(row.request))
		assert.Equal(t, slices.Contains(strings.Split(forAlerts, ", "), name), err == nil, "%s for alerts only: %v", name, err)

		const listed = specChanges + "channels: {C0OPS: {allow: [S0SRE]}}"
		assert.ErrorContains(t, everything().authorize(t, listed, new(row.request)), "`allow` list", name)
		assert.NoError(t, member.authorize(t, listed, new(row.request)), name)
		assert.ErrorIs(t, failing.authorize(t, specChanges, new(row.request)), failing.reviewErr, name)
	}
	assert.ErrorContains(t, everything().authorize(t, "", new(table()["set a tolerance"].request)), "allowSpecChanges")
	assert.ErrorIs(t, everything().authorize(t, "", new(table()["limit"].request)), access.ErrLimitsOff)
}

func TestChannelLimits(t *testing.T) {
	const limits = "channels: {C0OPS: {requireReason: true, maxDuration: 90m}}"
	hour := &metav1.Duration{Duration: time.Hour}
	for _, c := range []struct {
		row     string
		terms   api.Terms
		refusal string
	}{
		{"freeze", api.Terms{For: hour, Reason: "x"}, ""},
		{"freeze", api.Terms{For: hour}, "needs a reason"},
		{"freeze", api.Terms{Reason: "x"}, "at most `1h30m`"},
		{"adopt", api.Terms{Until: in(2 * time.Hour), Reason: "x"}, "at most `1h30m`"},
		{"freeze", api.Terms{Until: in(-time.Minute), Reason: "x"}, "has passed"},
		{"add a window", api.Terms{}, "needs a reason"},
		{"extend", api.Terms{}, "at most `1h30m` in all"},
		{"shorten", api.Terms{}, ""},
		{"take over", api.Terms{}, ""},
		{"hold a freeze again", api.Terms{}, ""},
		{"resume", api.Terms{}, ""},
	} {
		request := table()[c.row].request
		request.Terms = c.terms
		if err := everything().authorize(t, limits, &request); c.refusal == "" {
			assert.NoError(t, err, c.row)
		} else {
			assert.ErrorContains(t, err, c.refusal, c.row)
		}
	}
}

func TestABatchSkipsWhatIsRefused(t *testing.T) {
	w := everything()
	w.except = "db"
	request := intent.Intent{
		Kind: intent.Resume, Targets: []api.Target{{Object: object(keda.ScaledObject, "db")}, {Object: object(keda.ScaledObject, "cart")}},
	}
	require.NoError(t, w.authorize(t, "", &request))
	assert.Equal(t, []api.Target{{Object: object(keda.ScaledObject, "cart")}}, request.Targets)
	assert.Equal(t, []api.Skip{{Object: object(keda.ScaledObject, "db"), Why: api.SkipRefused, Detail: "you need the verb `resume`"}},
		request.Skipped)
	assert.Equal(t, "U0ONCALL", request.By.User)
}

func TestAWideSilenceNeedsBothKindsUnlessNoScaledJobIsThere(t *testing.T) {
	request := intent.Intent{Kind: intent.Silence, Edit: &api.Edit{Silences: []api.SilenceSpec{{Scope: api.Scope{Namespace: "shop"}}}}}
	w := everything()
	w.except = "scaledjobs"
	assert.ErrorContains(t, w.authorize(t, "", &request), "silence on scaledjobs")
	w.noJobs = true
	assert.NoError(t, w.authorize(t, "", &request))
}

func TestAWindowNeedsItsAuthorInTheChannel(t *testing.T) {
	w := everything()
	w.absent = true
	assert.ErrorContains(t, w.authorize(t, "", new(table()["open a window"].request)), "needs its author")
}

func TestAGuestIsRefused(t *testing.T) {
	_, err := (&access.Gate{Directory: world{}}).Identify(t.Context(), "UGUEST", "C0OPS")
	assert.ErrorContains(t, err, "you are a guest")
}
