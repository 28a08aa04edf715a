package hold

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/change/intent"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/change/refusal"
	"github.com/kedabot/kedabot/internal/change/request"
)

// Click is a press of a button that is about the pauses of one Operation.
type Click struct {
	Operation string
	Shown     intent.Shown
	// TS is that of the message, in the caller's channel.
	TS string
}

// Selection is the pauses that a button stands for.
type Selection struct {
	// Origin has the rights of the pauses' own channel, if the bot has put the button elsewhere.
	request.Origin
	// Name is that of the Operation. Made is its record, which may be gone.
	Name string
	Made *api.Operation
	// Pauses are as the message showed them. Changed are those whose owner or deadline is no longer what it showed.
	Pauses, Changed []*api.Pause
	// Batch is true if they were named by a command for many, which is previewed. Skipped are the objects that it leaves alone.
	Batch   bool
	Skipped []api.Skip
	// shown is the key of the terms that it showed, if any.
	shown string
}

// Outdated is a button all of whose pauses have changed since its message was written. The caller must be asked again.
type Outdated struct{ Selection }

func (*Outdated) Error() string { return "the message is out of date" }

// Buttons turns clicks into intents. It holds the promise that a button acts on exactly what its message shows.
type Buttons struct {
	records *records
	journal *journal.Journal
}

// Select finds the pauses in force that a button's message showed, and never a newer pause of the same object.
func (b *Buttons) Select(ctx context.Context, from request.Origin, click Click) (Selection, error) {
	made, err := b.journal.Get(ctx, click.Operation)
	if err != nil {
		return Selection{}, err
	}
	records, err := b.records.of(ctx, click.Operation)
	if err != nil {
		return Selection{}, err
	}
	selection := Selection{Name: click.Operation, Made: made, shown: click.Shown.Terms}
	selection.Pauses, selection.Changed = shownBy(click, from.Caller.Channel, made, records)
	all := slices.Concat(selection.Pauses, selection.Changed)
	switch {
	case len(all) == 0 && made != nil && made.Has(api.StagePending):
		return Selection{}, refusal.New(stillBeingMade)
	case len(all) == 0:
		return Selection{}, ErrOver
	}
	selection.Origin, err = withRightsOf(ctx, from, made, all[0].Spec.Owner.Channel)
	return selection, err
}

const stillBeingMade = "That change is still being made, so I changed nothing. Try again in a moment."

// shownBy sorts the records of an Operation, which may be nil, by what the clicked message showed of them.
func shownBy(click Click, channel string, made *api.Operation, records []*api.Pause) (same, changed []*api.Pause) {
	shown := click.Shown
	if len(shown.Members) == 0 && shown.Terms == "" {
		var known bool
		shown, known = shownByMessage(made, channel, click.TS)
		differ := slices.ContainsFunc(records, func(record *api.Pause) bool { return record.Spec.Key() != records[0].Spec.Key() })
		if !known && differ {
			return nil, records // it may be an old reminder about some of them
		}
	}
	for _, record := range records {
		switch {
		case !isMember(shown, made, record.Spec.Object):
		case shown.Terms == "" || shown.Terms == record.Spec.Key():
			same = append(same, record)
		default:
			changed = append(changed, record)
		}
	}
	// Without a list of members, nothing says that the message has ever named the others.
	if len(shown.Members) == 0 && len(same) > 0 {
		return same, nil
	}
	return same, changed
}

// shownByMessage is for a button that names only its Operation. The record of its message tells what that showed.
func shownByMessage(made *api.Operation, channel, ts string) (_ intent.Shown, known bool) {
	if made == nil {
		return intent.Shown{}, false
	}
	i := slices.IndexFunc(made.Status.Messages, func(m api.Message) bool { return m.Channel == channel && m.TS == ts })
	if i < 0 {
		return intent.Shown{}, false
	}
	switch message := made.Status.Messages[i]; {
	case slices.Contains([]api.Purpose{api.PurposeReminder, api.PurposeWarning, api.PurposeEscalation}, message.Purpose):
		return intent.Shown{Terms: message.Shows}, true
	case message.Purpose == api.PurposeDrift:
		drifted := made.In(api.StageDrifted)
		return intent.Shown{Members: drifted}, len(drifted) > 0
	}
	return intent.Shown{}, true
}

// isMember cannot tell members apart once the Operation is gone, and then goes by their terms alone.
func isMember(shown intent.Shown, made *api.Operation, object api.ObjectRef) bool {
	if made == nil {
		return len(shown.Members) == 0 || shown.Terms != ""
	}
	return len(shown.Members) == 0 || slices.Contains(shown.Members, made.IndexOf(object))
}

// withRightsOf gives a click the rights of the pause's channel, if the bot has put its button in a direct message or an alert route.
func withRightsOf(ctx context.Context, from request.Origin, made *api.Operation, channel string) (request.Origin, error) {
	here := from.Caller.Channel
	postedHere := made != nil && here != made.Spec.By.Channel &&
		slices.ContainsFunc(made.Status.Messages, func(m api.Message) bool { return m.Channel == here })
	if channel == "" || !access.Direct(here) && !postedHere {
		return from, nil
	}
	return from.In(ctx, channel)
}

// current refuses a selection that has nothing left that is as it was shown.
func (s Selection) current() error {
	if len(s.Pauses) == 0 {
		return &Outdated{s}
	}
	return nil
}

// withSameOwner counts a pause as shown unless somebody else has taken it over since.
func (s Selection) withSameOwner() Selection {
	owner, _, _ := strings.Cut(s.shown, "@")
	changed := s.Changed
	s.Pauses, s.Changed = slices.Clone(s.Pauses), nil
	for _, record := range changed {
		if now := record.Spec.Owner.User; s.shown == "" || now == owner || now == s.Caller.User {
			s.Pauses = append(s.Pauses, record)
		} else {
			s.Changed = append(s.Changed, record)
		}
	}
	return s
}

func (s Selection) leftAlone() (skips []api.Skip) {
	for _, record := range s.Changed {
		skips = append(skips, api.Skip{
			Object: record.Spec.Object, Why: api.SkipOther, Detail: "its owner or its deadline has changed since that message",
		})
	}
	return skips
}

// Lift resumes the pauses.
func (s Selection) Lift() (intent.Intent, error) {
	lift := intent.Intent{Kind: intent.Lift, Of: []string{s.Name}, Skipped: s.leftAlone()}
	for _, record := range s.Pauses {
		lift.Targets = append(lift.Targets, api.Target{Object: record.Spec.Object})
	}
	return lift, s.current()
}

// WarmUp resumes the pauses at the counts from before them.
func (s Selection) WarmUp() (intent.Intent, error) {
	lift, err := s.Lift()
	for i := range lift.Targets {
		lift.Targets[i].Hold = WarmUp(nil)
	}
	return lift, err
}

// Extendable authorizes an extension before its length is known. It returns the objects, and what a button for exactly those holds.
func (s Selection) Extendable(ctx context.Context) (objects []api.ObjectRef, shown intent.Shown, _ error) {
	wanted := intent.Intent{Kind: intent.Extend}
	if s = s.withSameOwner(); len(s.Pauses) == 0 {
		return nil, shown, s.current()
	}
	for _, record := range s.Pauses {
		wanted.Targets = append(wanted.Targets, intent.Amending(record.Spec.Object, foundIn(record, nil), record.Spec.Terms))
	}
	if err := s.Caller.Authorize(ctx, &wanted); err != nil {
		return nil, shown, err
	}
	shown.Terms = wanted.Targets[0].Terms.Key()
	for _, target := range wanted.Targets {
		objects = append(objects, target.Object)
		if s.Made.ResultFor(target.Object) != nil {
			shown.Members = append(shown.Members, s.Made.IndexOf(target.Object))
		}
	}
	return objects, shown, nil
}

// ChangeHold turns the freezes that came after a drop into holds at their peak, or else into holds that let them grow.
// Each keeps its owner and its deadline.
func (s Selection) ChangeHold(atPeak bool) (intent.Intent, error) {
	change := intent.Intent{Kind: intent.ChangeHold, Of: []string{s.Name}}
	for _, record := range s.Pauses {
		if s.Made.ResultFor(record.Spec.Object) == nil {
			continue
		}
		frozen := &s.Made.Spec.Targets[s.Made.IndexOf(record.Spec.Object)]
		if !frozen.FrozenBelowPeak() {
			continue
		}
		hold, terms := api.Hold{Mode: api.ModeScaleIn}, renewed(record.Spec.Terms, s.Caller.DefaultLength())
		if atPeak {
			hold = api.Hold{Mode: api.ModeReplicas, Replicas: &frozen.Peak.Replicas}
		}
		change.Targets = append(change.Targets, api.Target{Object: frozen.Object, Hold: &hold, Terms: &terms})
	}
	if len(change.Targets) == 0 {
		return intent.Intent{}, cmp.Or(s.current(), ErrOver)
	}
	return change, nil
}

// RightsFor is withRightsOf for a button that names an object, whether or not that is paused.
func (r *Reader) RightsFor(ctx context.Context, from request.Origin, object api.ObjectRef) (request.Origin, error) {
	records := r.records.cached(object)
	if len(records) == 0 {
		return from, nil
	}
	record := records[max(slices.IndexFunc(records, func(record *api.Pause) bool { return record.Spec.Owner.User == from.Caller.User }), 0)]
	return withRightsOf(ctx, from, r.journal.Cached(record.Spec.Operation), record.Spec.Owner.Channel)
}

// CarriedOn selects the holds that buttons have made in the place of those that a click was about. None is as it was shown.
func (b *Buttons) CarriedOn(ctx context.Context, click Click) (Selection, error) {
	for _, name := range b.journal.Lineage(click.Operation)[1:] {
		if records, err := b.records.of(ctx, name); err != nil || len(records) > 0 {
			return Selection{Name: name, Made: b.journal.Cached(name), Changed: records}, err
		}
	}
	return Selection{}, nil
}
