package view

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/slack-go/slack"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/authz"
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
)

// Sample is one kind of view, filled with made-up facts, for Slack to judge.
type Sample struct {
	Name string
	// Optional is true if the bot has as good a way to say it without.
	Optional bool

	message Message
	form    *slack.ModalViewRequest
	home    *slack.HomeTabViewRequest
}

// Encode returns the name and the value of the argument for blocks.validate.
func (s Sample) Encode() (argument string, encoded []byte, err error) {
	switch {
	case s.form != nil:
		encoded, err = json.Marshal(s.form)
	case s.home != nil:
		encoded, err = json.Marshal(s.home)
	default:
		encoded, err = json.Marshal(s.message.Blocks)
		return "blocks", encoded, err
	}
	return "view", encoded, err
}

// Samples has one of each kind of view. Between them, they use every block and element that the bot sends.
func Samples() []Sample {
	single, batch := sampleOperation(1), sampleOperation(2*pageRows)
	target, terms := single.Spec.Targets[0], single.Terms(0)
	due := []outbox.Due{{Record: &api.Pause{
		Spec: api.PauseSpec{Object: target.Object, Hold: *target.Hold, Terms: terms, Operation: single.Name, Previous: target.Previous},
	}}}
	alerts := []*api.Alert{{
		ObjectMeta: metav1.ObjectMeta{Name: "alert-sample"}, Status: api.AlertStatus{State: api.AlertOpen, Since: metav1.Now()},
		Spec: api.AlertSpec{Object: target.Object, Rule: rules.HPAConflict, Severity: "critical", Message: "A sample.", Fix: "None."},
	}}
	rows := []Row{{
		Object: target.Object, Scaler: &keda.Scaler{}, Snapshot: &explain.Snapshot{},
	}}
	var shapes []Sample
	for _, shape := range keda.SampleHolds() {
		rows[0].Set = append(rows[0].Set, hold.Standing{Pause: &api.FoundPause{Hold: shape, Terms: terms, Operation: single.Name}})
		op := sampleOperation(1)
		op.Spec.Targets[0].Hold, op.Spec.Targets[0].Bounds = &shape, &api.Bounds{Min: new(int32(2)), Max: new(int32(9))}
		shapes = append(shapes, Sample{Name: "a change (" + keda.ShapeOf(keda.ScaledObject, shape).Name + ")", message: Change(op, false)})
	}
	windows := []window.Listed{{Schedule: &api.Schedule{
		ObjectMeta: metav1.ObjectMeta{Name: "w-sample"},
		Spec: api.ScheduleSpec{Object: target.Object, Hold: *target.Hold, By: terms.Owner, Cron: "@daily", TimeZone: "UTC",
			For: *single.Spec.For},
	}}}
	forbidden := &access.Forbidden{
		Need: intent.Need{Verb: authz.Pause}, Object: target.Object,
		Caller: &access.Caller{Subject: authz.NewSubject(terms.Owner.User, terms.Owner.Channel)},
	}
	why := explained(&hold.Status{Object: target.Object, Set: rows[0].Set}, explain.Reason{State: explain.Held, Claim: "Held at 0"})
	charted := why
	addChart(&charted, Past{From: time.Now().Add(-time.Hour)}, 5)
	return append(shapes, []Sample{
		{Name: "a question", message: Questions(single)},
		{Name: "a batch's preview", message: Preview(batch, 0)},
		{Name: "a batch's result", message: Batch(batch, 1)},
		{Name: "a reminder", message: Reminder(due)},
		{Name: "a hand-over", message: Offers([][]outbox.Due{due}, windows)[0]},
		{Name: "an alert", message: Alert(alerts)},
		{Name: "a digest", message: Digest(alerts, []api.Held{{Object: target.Object, Pause: rows[0].hold()}})},
		{Name: "the overview", message: Overview(rows, nil, alerts)},
		{Name: "a list", message: List(rows, 1)},
		{Name: "an explanation", message: why},
		{Name: "the chart", message: charted, Optional: true},
		{Name: "history", message: History(journal.Entries([]*api.Operation{single}, func(api.ObjectRef) bool { return true }), 1,
			config.Defaults().History)},
		{Name: "windows", message: Windows(windows)},
		{Name: "a refusal", message: Refused(forbidden, forbidden.Grant(func(string) bool { return true }))},
		{Name: "a failure", message: Failed("A sample.", errors.New("its cause"), "kubectl get scaledobjects")},
		{Name: "the plain form of a message", message: Reminder(due).bare()},
		{Name: "the pause form", form: new(PauseForm("sample", FormOffer{Mode: api.ModeCurrent, Length: time.Hour, Limits: true}))},
		{Name: "the extend form", form: new(ExtendForm([]api.ObjectRef{target.Object}, "sample"))},
		{Name: "the silence form", form: new(SilenceForm(alerts, "sample"))},
		{Name: "the hand-over form", form: new(HandOverForm("sample"))},
		{Name: "the Home tab", home: new(Home(Note("A sample."), [][]outbox.Due{due}, windows))},
	}...)
}

func sampleOperation(targets int) *api.Operation {
	target := api.Target{
		Object: api.ObjectRef{Cluster: api.LocalCluster, Kind: keda.ScaledObject, Namespace: "payments", Name: "checkout", UID: "sample"},
		Hold:   &api.Hold{Mode: api.ModeReplicas, Replicas: new(int32(0))}, Previous: new(int32(5)),
		Questions: []api.Question{{Topic: api.TopicAboveMax, Text: "A sample."}},
	}
	op := &api.Operation{ObjectMeta: metav1.ObjectMeta{Name: "op-sample"}, Status: api.Begun(api.PhaseDone), Spec: intent.Intent{
		Kind: intent.Pause, By: api.Person{User: "USLACKBOT", Channel: "C0SAMPLE"}, Batch: targets > 1,
		Terms:   api.Terms{Reason: "migration", For: &metav1.Duration{Duration: time.Hour}},
		Targets: slices.Repeat([]api.Target{target}, targets),
	}.Spec()}
	op.Status.Results = slices.Repeat([]api.Result{{State: api.StateConfirmed, Replicas: new(int32(0))}}, targets)
	return op
}
