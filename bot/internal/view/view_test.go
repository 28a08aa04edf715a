package view_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/authz"
	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/alert/admission"
	"github.com/kedabot/kedabot/internal/alert/remedy"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
	"github.com/kedabot/kedabot/internal/hold"
	"github.com/kedabot/kedabot/internal/hold/window"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// hostile makes text that tries to mention, link, break out of markup and overflow.
type hostile struct{ *rand.Rand }

func (h hostile) text() string {
	pieces := []string{
		"<!channel>", "<@UVICTIM>", "<!subteam^SVICTIM>", " @here ", "<https://evil.example|x>", "`",
		"```", "*", "&", "<", ">", "%s", "\n", "🔥", "word ",
	}
	var out strings.Builder
	for range []int{1, 5, 40, 1500}[h.IntN(4)] {
		out.WriteString(pieces[h.IntN(len(pieces))])
	}
	return out.String()
}

func (h hostile) texts() []string { return []string{h.text(), h.text()}[:h.IntN(3)] }

func pick[T any](h hostile, values ...T) T { return values[h.IntN(len(values))] }

func (h hostile) hold() api.Hold { return pick(h, keda.SampleHolds()...) }

func (h hostile) set() (set hold.Set) {
	for range pick(h, 0, 1, 2, 19) {
		terms := api.Terms{Owner: pick(h, api.Person{User: "UOWNER", Name: h.text()}, api.Person{Name: h.text()}), Reason: h.text()}
		set = append(set, hold.Standing{Pause: &api.FoundPause{Hold: h.hold(), Terms: terms, Manager: h.text()}, Overridden: h.IntN(2) == 0})
	}
	return set
}

func (h hostile) operation() *api.Operation {
	now, owner := metav1.Now(), &api.Person{User: "UOWNER", Name: h.text(), Channel: "C1"}
	op := &api.Operation{
		ObjectMeta: metav1.ObjectMeta{Name: "op-1"},
		Spec: api.OperationSpec{
			By: api.Person{User: "UAUTHOR", Name: h.text(), Channel: "C1"}, Terms: api.Terms{Reason: h.text(), Until: pick(h, &now, nil)},
		},
		Status: api.OperationStatus{StartedAt: &now},
	}
	for range 1 + h.IntN(2) {
		op.Spec.Choices = append(op.Spec.Choices, api.Choice{Label: h.text(), Command: h.text()})
		op.Spec.Targets = append(op.Spec.Targets, api.Target{
			Object: api.ObjectRef{Kind: pick(h, keda.Kinds()...), Namespace: h.text(), Name: h.text()},
			Hold:   pick(h, new(h.hold()), nil), Before: map[string]string{keda.Paused: h.text()}, Caveats: h.texts(),
			Ends: pick(h, nil, &api.FoundPause{Hold: h.hold(),
				Terms: api.Terms{Owner: pick(h, *owner, api.Person{}), Reason: h.text()}, Outside: true, Manager: h.text()}),
			Questions: []api.Question{{Text: h.text()}},
		})
		if target := &op.Spec.Targets[len(op.Spec.Targets)-1]; target.Ends != nil {
			target.Stays, target.Then, target.AlsoEnds = h.set().Holds(), new(h.hold()), h.set().Holds()
			target.Questions[0].Topic = pick(h, api.TopicSeveralHolds, api.TopicOthersPause)
		}
		op.Spec.Targets[len(op.Spec.Targets)-1].Bounds = &api.Bounds{Min: new(int32(1)), Max: new(int32(9))}
		op.Status.Results = append(op.Status.Results, api.Result{
			Overridden: h.IntN(5) == 0,
			State:      pick(h, api.StateRequested, api.StateStalled, api.StateConfirmed),
			Failure:    pick(h, nil, &api.Failure{Summary: h.text(), Quote: h.text(), Advice: h.text(), Commands: h.texts()}),
			Problems:   h.texts(), Notes: h.texts(),
			Drift:  pick(h, &api.Drift{Hold: new(h.hold()), Manager: h.text()}, &api.Drift{Manager: h.text()}, nil),
			Drain:  pick(h, nil, &api.Drain{Done: true}, &api.Drain{Pods: 2, Names: h.texts()}, &api.Drain{Unknown: h.text()}),
			Ending: pick(h, nil, &api.Ending{Cause: api.CauseResumed, By: owner}, &api.Ending{Cause: api.CauseDeleted}),
		})
	}
	return op
}

func (h hostile) alerts() []*api.Alert {
	alerts := make([]*api.Alert, pick(h, 1, 3, 40))
	for i := range alerts {
		object := api.ObjectRef{Namespace: h.text(), Name: h.text()}
		alerts[i] = &api.Alert{
			Spec: api.AlertSpec{
				Object: object, Other: pick(h, nil, &object), Rule: h.text(), Severity: h.text(), Message: h.text(), Fix: h.text(), Removable: true,
			},
			Status: api.AlertStatus{
				State:   pick(h, api.AlertOpen, api.AlertResolved, api.AlertIgnored),
				Silence: pick(h, nil, &api.SilenceSpec{By: api.Person{User: "UOWNER"}, Reason: h.text()}),
			},
		}
	}
	return alerts
}

func (h hostile) messages() []view.Message {
	op := h.operation()
	rows := make([]view.Row, h.IntN(60))
	for i := range rows {
		rows[i] = view.Row{
			Object: op.Spec.Targets[0].Object, Scaler: &keda.Scaler{}, Set: h.set(),
			Snapshot: &explain.Snapshot{}, Reason: explain.Reason{State: explain.Troubled, Label: h.text()},
		}
	}
	alerts, silence := h.alerts(), api.SilenceSpec{Rule: h.text(), Scope: api.Scope{Name: h.text()}, By: op.Spec.By, Reason: h.text()}
	thresholds := remedy.Thresholds{Points: h.texts(), Targets: []remedy.Target{{Name: h.text()}}}
	return append(slices.Concat(h.followUps(op), h.batches(op), h.edits(op, silence)), []view.Message{
		view.Alert(alerts), view.Burst(alerts), view.Alerts(alerts, []api.SilenceSpec{silence}),
		view.Digest(alerts, []api.Held{{Object: op.Spec.Targets[0].Object, Pause: &api.FoundPause{Terms: api.Terms{Owner: op.Spec.By}}}}),
		view.Checked(h.text(), []api.AlertSpec{alerts[0].Spec}, h.texts()),
		view.WithEquivalents(view.Tolerance(op.Spec.Targets[0].Object, thresholds), thresholds, keda.Tolerance{}),
		view.Change(op, h.IntN(2) == 0), view.NotInChannel(op), view.Stalled(op, []int{0}), view.Drained(op),
		view.Overruled(op, "UOWNER", []int{0}), view.ReminderAnswered(op), view.Questions(op), view.DryRun(op),
		view.Choices(h.text(), op), view.Choices(h.text(), &api.Operation{Spec: op.Spec}),
		view.WithUnreached(view.WithStaleNote(view.List(rows, h.IntN(3)), h.text(), time.Now()), h.texts()), view.Overview(rows, rows, alerts).Worded(view.Wording{OneCluster: true, Command: "/keda-staging"}),
		view.Mistake(h.text()).Remark(h.text()), view.Failed(h.text(), errors.New(h.text()), h.text()),
		view.Refused(&access.Forbidden{
			Need: intent.Need{Verb: authz.Verb(h.text())}, Object: op.Spec.Targets[0].Object, Hints: h.texts(),
			Caller: &access.Caller{Subject: authz.Subject{Groups: h.texts()}},
		}, h.text()),
		view.WhoAmI(view.Identity{Groups: h.texts(), Remarks: h.texts(), Rights: []view.Rights{{Namespace: h.text(), Verbs: h.texts()}}}),
	}...)
}

func (h hostile) batches(single *api.Operation) []view.Message {
	op, copies := single.DeepCopy(), pick(h, 1, 30)
	op.Spec.Targets[0].Replicas, op.Spec.Targets[0].Peak = new(int32(1)), &api.Peak{Replicas: 9}
	op.Status.Phase = api.PhaseDone
	op.Spec.Targets, op.Status.Results = slices.Repeat(op.Spec.Targets, copies), slices.Repeat(op.Status.Results, copies)
	object := op.Spec.Targets[0].Object
	op.Spec.Skipped = slices.Repeat([]api.Skip{{Object: object, Why: api.SkipReason(h.text()), Detail: h.text()}}, copies)
	schedule := &api.Schedule{
		Spec: api.ScheduleSpec{Object: object, Hold: h.hold(), Cron: h.text(), TimeZone: h.text(), By: op.Spec.By, Reason: h.text()},
	}
	op.Spec = intent.Intent{Kind: intent.Pause, By: op.Spec.By, Terms: op.Spec.Terms, Batch: true,
		Targets: op.Spec.Targets, Skipped: op.Spec.Skipped}.Spec()
	listed := []window.Listed{{Schedule: schedule}}
	return []view.Message{
		view.Preview(op, h.IntN(9)), view.Batch(op, h.IntN(9)), view.NothingLeft(op), view.DryRun(op),
		view.Stalled(op, make([]int, copies)), view.Drained(op), view.Overruled(op, "UOWNER", []int{0}), view.NotInChannel(op),
		view.Missed(window.Miss{Schedule: schedule, Why: h.text(), Retrying: true}),
		view.Windows(slices.Repeat(listed, copies)), view.WithAlertsAndWindows(view.DriftOver(op), h.alerts(), nil, listed),
		view.Rejection(admission.Rejection{User: h.text(), Object: object,
			Findings: slices.Repeat([]rules.Finding{{Rule: h.text(), Message: h.text(), Fix: h.text()}}, copies)}),
	}
}

func (h hostile) followUps(op *api.Operation) []view.Message {
	terms := op.Terms(0)
	terms.Until, terms.Owner = op.Status.StartedAt, pick(h, terms.Owner, api.Person{Name: h.text()})
	due := make([]outbox.Due, pick(h, 1, 30))
	for i := range due {
		due[i] = outbox.Due{Problems: h.texts(), Others: h.set().Holds(), Overridden: h.IntN(2) == 0, Record: &api.Pause{
			Spec:   api.PauseSpec{Object: op.Spec.Targets[0].Object, Hold: h.hold(), Terms: terms},
			Status: api.PauseStatus{Obstacle: &api.Obstacle{Failure: api.Failure{Summary: h.text(), Commands: h.texts()}}},
		}}
	}
	outdated := hold.Selection{Made: op, Changed: []*api.Pause{due[0].Record}}
	messages := []view.Message{
		view.WithRerouteNote(view.Reminder(due), terms.Owner), view.Warning(due), view.Escalation(due), view.Outage(due), view.Outdated(outdated),
		view.History(slices.Repeat([]journal.Entry{
			{Operation: op, Target: &op.Spec.Targets[0], Reason: h.text(), Outcome: pick(h, journal.Made, journal.Failed, journal.Unknown)},
			{Operation: op, Target: &op.Spec.Targets[0], Ending: &api.Ending{Manager: h.text()}},
			{Operation: &api.Operation{Spec: api.OperationSpec{Note: &api.Note{Summary: h.text()}}}, Reason: h.text()},
		}, 9), 1, config.History{}),
	}
	groups := slices.Repeat([][]outbox.Due{due}, pick(h, 1, 40))
	messages = append(messages, view.Offers(groups, nil)...)
	if op.Status.Results[0].Failure != nil {
		messages = append(messages, view.Failure(op))
	}
	if op.Status.Results[0].Drift != nil {
		messages = append(messages, view.Drift(op, make([]int, len(due))))
	}
	if op.Status.Results[0].Ending != nil {
		messages = append(messages, view.Lost(op, make([]int, len(due))))
	}
	return messages
}

func (h hostile) edits(single *api.Operation, silence api.SilenceSpec) (messages []view.Message) {
	object, owner := single.Spec.Targets[0].Object, api.Person{User: "UOWNER"}
	silence.By = owner
	silences := slices.Repeat([]api.SilenceSpec{silence}, 25)
	amendments := slices.Repeat([]api.Target{intent.Amending(object, api.FoundPause{Terms: api.Terms{Owner: owner}},
		api.Terms{Owner: owner})}, 25)
	schedule := &api.ScheduleEdit{Name: h.text(), Spec: api.ScheduleSpec{Object: object, By: owner, Cron: h.text()}, Skip: &metav1.Time{}}
	for _, wanted := range []intent.Intent{
		{Kind: intent.Extend, Targets: amendments, Edit: &api.Edit{}},
		{Kind: intent.TakeOver, Targets: amendments, Edit: &api.Edit{}},
		{Kind: intent.Silence, Edit: &api.Edit{Silences: silences, EndedSilences: silences}},
		{Kind: intent.Unsilence, Edit: &api.Edit{EndedSilences: silences}},
		{Kind: intent.AddWindow, Edit: &api.Edit{Schedule: schedule}},
		{Kind: intent.SkipWindow, Edit: &api.Edit{Schedule: schedule}},
		{Kind: intent.RemoveHPA, Edit: &api.Edit{HPA: &object}},
	} {
		wanted.By, wanted.Terms, wanted.Edit.Summary, wanted.Edit.Remark = single.Spec.By, single.Spec.Terms, h.text(), h.text()
		op := &api.Operation{Spec: wanted.Spec(), Status: api.OperationStatus{EditFailure: h.text(), Edits: []api.EditState{api.EditMade}}}
		for range op.Spec.Edit.Parts() - 1 {
			op.Status.Edits = append(op.Status.Edits, pick(h, api.EditMade, api.EditFailed, api.EditUnknown))
		}
		messages = append(messages, view.Overruled(op, "UOWNER", nil), view.EditFailure(op), view.History([]journal.Entry{{Operation: op}}, 1, config.History{}))
		if wanted.Kind == intent.RemoveHPA {
			if saved, fits := view.SavedManifest(op, h.text()); fits {
				messages = append(messages, saved)
			}
			messages = append(messages, view.ConfirmRemoval(op, []api.ObjectRef{object}))
		} else if len(wanted.Edit.EndedSilences) > 0 {
			messages = append(messages, view.ConfirmSilence(op))
		}
	}
	return messages
}

var ourMarkup = regexp.MustCompile(`<@U(AUTHOR|OWNER)>|<#C1>|<!date\^[^<>]*>`)

func TestEveryViewFitsAndKeepsTextAsText(t *testing.T) {
	for seed := range uint64(25) {
		var messages []view.Message
		for _, message := range (hostile{rand.New(rand.NewPCG(seed, 0))}).messages() {
			if !message.Empty() {
				messages = append(messages, message.Versions()...)
			}
		}
		for i, message := range messages {
			encoded, err := json.Marshal(message.Blocks)
			require.NoError(t, err)
			blocks, err := fakeslack.ParseBlocks(encoded)
			require.NoError(t, err, "seed %d, view %d", seed, i)
			require.LessOrEqual(t, len(message.Text), 4000)
			require.LessOrEqual(t, len([]rune(fakeslack.Content{Blocks: blocks}.Shown())), 10000+len(blocks), "seed %d, view %d", seed, i)
			require.Subset(t, []string{"UAUTHOR", "UOWNER"}, fakeslack.Content{Text: message.Text, Blocks: blocks}.Mentions(),
				"seed %d, view %d", seed, i)
			for _, block := range blocks {
				if text := block.Text; text != nil && text.Type == "mrkdwn" {
					require.True(t, *text.Verbatim)
					require.NotContains(t, ourMarkup.ReplaceAllString(text.Text, ""), "<", "seed %d, view %d", seed, i)
				}
			}
		}
	}
}

// Buttons stay in Slack for good, so these values must always mean this.
func TestButtonValues(t *testing.T) {
	for value, want := range map[string]view.Action{
		"v1:resume:op-0a1b":       {Verb: view.Resume, Record: "op-0a1b"},
		"v1:confirm:op-0a1b":      {Verb: view.Confirm, Record: "op-0a1b"},
		"v1:cancel:op-0a1b":       {Verb: view.Cancel, Record: "op-0a1b"},
		"v1:silence:alert-0a1b":   {Verb: view.Silence, Record: "alert-0a1b"},
		"v1:unsilence:alert-0a1b": {Verb: view.Unsilence, Record: "alert-0a1b"},
		"v1:recheck:alert-0a1b":   {Verb: view.Recheck, Record: "alert-0a1b"},
		"v1:remove:alert-0a1b":    {Verb: view.RemoveHPA, Record: "alert-0a1b"},
		"v1:choose.2:op-0a1b":     {Verb: view.Choose, Record: "op-0a1b", Number: 2},
		"v1:extend.30:op-0a1b":    {Verb: view.Extend, Record: "op-0a1b", Number: 30},
		"v1:extend:op-0a1b":       {Verb: view.Extend, Record: "op-0a1b"},
		"v1:takeover:op-0a1b":     {Verb: view.TakeOver, Record: "op-0a1b"},
		"v1:resume.12:op-0a1b":    {Verb: view.Resume, Record: "op-0a1b", Number: 12},
		"v1:undo:op-0a1b":         {Verb: view.Undo, Record: "op-0a1b"},
		"v1:page.3:op-0a1b":       {Verb: view.Page, Record: "op-0a1b", Number: 3},
		"v1:peak:op-0a1b":         {Verb: view.AtPeak, Record: "op-0a1b"},
		"v1:scalein:op-0a1b":      {Verb: view.OnlyScaleIn, Record: "op-0a1b"},
		"v1:back:op-0a1b":         {Verb: view.EndOne, Record: "op-0a1b"},
		"v2:resume:op-0a1b:12:U1@60": {
			Verb: view.Resume, Record: "op-0a1b", Shown: intent.Shown{Members: []int{1, 4}, Terms: "U1@60"},
		},
		"v2:extend.30:op-0a1b:0:U1": {
			Verb: view.Extend, Record: "op-0a1b", Number: 30, Shown: intent.Shown{Terms: "U1"},
		},
		"v2:hold:op-0a1b:8" + strings.Repeat("0", 124) + ":": {Verb: view.HoldAgain, Record: "op-0a1b", Shown: intent.Shown{Members: []int{499}}},
		"v3:accept:v2:takeover:op-0a:1:U1@60,v2:takeover:op-1b:6:U1": {Verb: view.Accept, Each: []view.Action{
			{Verb: view.TakeOver, Record: "op-0a", Shown: intent.Shown{Members: []int{0}, Terms: "U1@60"}},
			{Verb: view.TakeOver, Record: "op-1b", Shown: intent.Shown{Members: []int{1, 2}, Terms: "U1"}},
		}},
		"v1:handover:all":     {Verb: view.HandOver, Record: "all"},
		"v1:pause:form":       {Verb: view.Pause, Record: "form"},
		"v1:hold:op-0a1b":     {Verb: view.HoldAgain, Record: "op-0a1b"},
		"v1:adopt:local-0a1b": {Verb: view.Adopt, Record: "local-0a1b"},
	} {
		got, ok := view.ParseAction(value)
		assert.True(t, ok, value)
		assert.Equal(t, want, got)
		assert.Equal(t, value, got.Value())
	}
}
