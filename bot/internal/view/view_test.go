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

	"github.com/kedabot/kedabot/bot/internal/view"
	"github.com/kedabot/kedabot/internal/admission"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/pause"
	"github.com/kedabot/kedabot/internal/rules"
	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// hostile makes text that tries to mention, link, break out of markup and overflow.
type hostile struct{ *rand.Rand }

func (h hostile) text() string {
	pieces := []string{"<!channel>", "<@UVICTIM>", "<!subteam^SVICTIM>", " @here ", "<https://evil.example|x>", "`", "```", "*", "&", "<", ">", "%s", "\n", "🔥", "word "}
	var out strings.Builder
	for range []int{1, 5, 40, 1500}[h.IntN(4)] {
		out.WriteString(pieces[h.IntN(len(pieces))])
	}
	return out.String()
}

func (h hostile) texts() []string { return []string{h.text(), h.text()}[:h.IntN(3)] }

func pick[T any](h hostile, values ...T) T { return values[h.IntN(len(values))] }

func (h hostile) hold() api.Hold {
	return api.Hold{Mode: pick(h, api.ModeCurrent, api.ModeReplicas, api.ModeScaleIn, api.ModeScaleOut), Replicas: new(h.Int32())}
}

func (h hostile) operation() *api.Operation {
	now, owner := metav1.Now(), &api.Person{User: "UOWNER", Name: h.text(), Channel: "C1"}
	op := &api.Operation{
		ObjectMeta: metav1.ObjectMeta{Name: "op-1"},
		Spec:       api.OperationSpec{By: api.Person{User: "UAUTHOR", Name: h.text(), Channel: "C1"}, Terms: api.Terms{Reason: h.text(), Until: pick(h, &now, nil)}},
		Status:     api.OperationStatus{StartedAt: &now},
	}
	for range 1 + h.IntN(2) {
		op.Spec.Choices = append(op.Spec.Choices, api.Choice{Label: h.text(), Command: h.text()})
		op.Spec.Targets = append(op.Spec.Targets, api.Target{
			Object: api.ObjectRef{Kind: pick(h, keda.Kinds()...), Namespace: h.text(), Name: h.text()},
			Hold:   pick(h, new(h.hold()), nil), Before: map[string]string{keda.Paused: h.text()}, Caveats: h.texts(),
			Ends:      pick(h, nil, &api.FoundPause{Hold: h.hold(), Terms: api.Terms{Owner: pick(h, *owner, api.Person{}), Reason: h.text()}, Outside: true, Manager: h.text()}),
			Questions: []api.Question{{Text: h.text()}},
		})
		op.Status.Results = append(op.Status.Results, api.Result{
			State:    pick(h, api.StateRequested, api.StateStalled, api.StateConfirmed),
			Failure:  pick(h, nil, &api.Failure{Summary: h.text(), Quote: h.text(), Advice: h.text(), Commands: h.texts()}),
			Problems: h.texts(), Notes: h.texts(),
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
			Spec: api.AlertSpec{Object: object, Other: pick(h, nil, &object), Rule: h.text(), Severity: h.text(), Message: h.text(), Fix: h.text(), Removable: true},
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
		rows[i] = view.Row{Object: op.Spec.Targets[0].Object, Scaler: &keda.Scaler{}, Pause: op.Spec.Targets[0].Ends}
	}
	alerts, silence := h.alerts(), api.SilenceSpec{Rule: h.text(), Scope: api.Scope{Name: h.text()}, By: op.Spec.By, Reason: h.text()}
	op.Spec.Edit = &api.Edit{Summary: h.text(), HPA: &op.Spec.Targets[0].Object}
	saved, _ := view.SavedManifest(op, h.text())
	thresholds := view.Thresholds{Bands: []rules.Band{{Metric: h.text(), Target: 1}}}
	return append(slices.Concat(h.followUps(op), h.batches(op)), []view.Message{
		view.Alert(alerts), view.Burst(alerts), view.Alerts(alerts, []api.SilenceSpec{silence}), view.Silenced(silence), saved,
		view.Digest(alerts, []api.Held{{Object: op.Spec.Targets[0].Object, Pause: &api.FoundPause{Terms: api.Terms{Owner: op.Spec.By}}}}),
		view.Checked(h.text(), []api.AlertSpec{alerts[0].Spec}, h.texts()), view.Edited("", op, h.text()), view.ConfirmRemoval(op),
		view.Tolerance(op.Spec.Targets[0].Object, thresholds).WithEquivalents(thresholds, keda.Tolerance{}),
		view.Change(op, h.IntN(2) == 0), view.NotInChannel(op), view.Failure(op), view.Stalled(op), view.Drained(op),
		view.Overruled(op, "UOWNER"), view.ReminderAnswered(op), view.Questions(op), view.DryRun(op, op.Status.Results),
		view.Choices(h.text(), op), view.Choices(h.text(), &api.Operation{Spec: op.Spec}), view.List(rows, h.IntN(3)).Stale(h.text(), time.Now()).Without(h.texts()), view.Overview(rows, alerts).InOneCluster(),
		view.Mistake(h.text()).Remark(h.text()), view.Trouble(h.text(), errors.New(h.text()), h.text()),
		view.Refused(view.Refusal{Verb: h.text(), Name: h.text(), Namespace: h.text(), Groups: h.texts(), Grant: h.text(), Hints: h.texts()}),
		view.WhoAmI(view.Identity{Groups: h.texts(), Remarks: h.texts(), Rights: []view.Rights{{Namespace: h.text(), Verbs: h.texts()}}}),
	}...)
}

func (h hostile) batches(single *api.Operation) []view.Message {
	op, copies := single.DeepCopy(), pick(h, 1, 30)
	op.Spec.Targets[0].Replicas, op.Spec.Targets[0].Peak = new(int32(1)), &api.Peak{Replicas: 9}
	op.Spec.Bulk, op.Status.Phase = true, api.PhaseDone
	op.Spec.Targets, op.Status.Results = slices.Repeat(op.Spec.Targets, copies), slices.Repeat(op.Status.Results, copies)
	object := op.Spec.Targets[0].Object
	op.Spec.Skipped = slices.Repeat([]api.Skip{{Object: object, Why: api.SkipReason(h.text()), Detail: h.text()}}, copies)
	schedule := &api.Schedule{Spec: api.ScheduleSpec{Object: object, Hold: h.hold(), Cron: h.text(), TimeZone: h.text(), By: op.Spec.By, Reason: h.text()}}
	starts := []time.Time{time.Now()}
	return []view.Message{
		view.Preview(op, h.IntN(9)), view.Batch(op, h.IntN(9)), view.NothingLeft(op), view.DryRun(op, op.Status.Results),
		view.Stalled(op), view.Drained(op), view.Overruled(op, "UOWNER"), view.NotInChannel(op),
		view.Scheduled(schedule, starts, false), view.Missed(schedule, h.text()), view.SkippedStart(op, starts),
		view.Windows(slices.Repeat([]*api.Schedule{schedule}, copies)), view.DriftOver(op).Beside(h.alerts(), []*api.Schedule{schedule}),
		view.Rejection(admission.Rejection{User: h.text(), Object: object, Findings: slices.Repeat([]rules.Finding{{Rule: h.text(), Message: h.text(), Fix: h.text()}}, copies)}),
	}
}

func (h hostile) followUps(op *api.Operation) []view.Message {
	terms := op.Terms(0)
	terms.Until = op.Status.StartedAt
	due := make([]pause.Due, pick(h, 1, 30))
	for i := range due {
		due[i] = pause.Due{Problems: h.texts(), Record: &api.Pause{
			Spec:   api.PauseSpec{Object: op.Spec.Targets[0].Object, Hold: h.hold(), Terms: terms},
			Status: api.PauseStatus{Obstacle: &api.Obstacle{Failure: api.Failure{Summary: h.text(), Commands: h.texts()}}},
		}}
	}
	change := op.DeepCopy()
	change.Spec.Edit = nil
	messages := []view.Message{
		view.Reminder(due).Rerouted(terms.Owner), view.Warning(due), view.Escalation(due), view.Outage(due), view.Amended(op, terms, terms),
		view.History(slices.Repeat([]view.Deed{{Operation: op}, {Operation: change}, {Operation: change, Ending: &api.Ending{Manager: h.text()}}}, 9)),
	}
	if op.Status.Results[0].Drift != nil {
		messages = append(messages, view.Drift(op, make([]int, len(due))))
	}
	if op.Status.Results[0].Ending != nil {
		messages = append(messages, view.Lost(op, make([]int, len(due))))
	}
	return messages
}

var ourMarkup = regexp.MustCompile(`<@U(AUTHOR|OWNER)>|<#C1>|<!date\^[^<>]*>`)

func TestEveryViewFitsAndKeepsTextAsText(t *testing.T) {
	for seed := range uint64(25) {
		for i, message := range (hostile{rand.New(rand.NewPCG(seed, 0))}).messages() {
			if message.Empty() {
				continue
			}
			encoded, err := json.Marshal(message.Blocks)
			require.NoError(t, err)
			blocks, err := fakeslack.ParseBlocks(encoded)
			require.NoError(t, err, "seed %d, view %d", seed, i)
			require.LessOrEqual(t, len(message.Text), 4000)
			require.Subset(t, []string{"UAUTHOR", "UOWNER"}, fakeslack.Content{Text: message.Text, Blocks: blocks}.Mentions(), "seed %d, view %d", seed, i)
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
func TestButtonValuesOfVersion1(t *testing.T) {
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
		"v1:pause:form":           {Verb: view.Pause, Record: "form"},
		"v1:hold:op-0a1b":         {Verb: view.HoldAgain, Record: "op-0a1b"},
		"v1:adopt:local-0a1b":     {Verb: view.Adopt, Record: "local-0a1b"},
	} {
		got, ok := view.ParseAction(value)
		assert.True(t, ok, value)
		assert.Equal(t, want, got)
	}
}
