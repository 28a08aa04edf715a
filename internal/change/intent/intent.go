// Package intent says what a request is: its kind, its targets and its terms. It is pure.
// A new kind of change is a row in Kind.Rules and a view.
package intent

import (
	"github.com/kedabot/kedabot/internal/api"
)

// Kind is what a request does. The names are stored.
type Kind string

// The kinds that write pause annotations.
const (
	// Pause and Resume are about whatever state their objects are in. A Pause may start a limit, and a Resume a warm-up.
	Pause  Kind = "Pause"
	Resume Kind = "Resume"
	// Adopt gives an owner to a pause that was made outside kedabot.
	Adopt Kind = "Adopt"
	// Follow records a pause that was made outside the bot and names its deadline. It has no owner, and writes nothing.
	Follow Kind = "Follow"
	// Lift ends the holds that one request made, and no other.
	Lift Kind = "Lift"
	// HoldAgain renews the pauses of one request that were disturbed or lifted outside kedabot.
	HoldAgain Kind = "HoldAgain"
	// ChangeHold keeps the pauses of one request, with another hold.
	ChangeHold Kind = "ChangeHold"
	// Undo ends the pauses that one request made, and puts back what they replaced.
	Undo Kind = "Undo"
	// UndoResume puts back the pauses that one request resumed.
	UndoResume Kind = "UndoResume"
	// Expire is the automatic end of the holds that one request made.
	Expire Kind = "Expire"
	// OpenWindow starts the pause that a Schedule calls for.
	OpenWindow Kind = "OpenWindow"
)

// The kinds that have an Edit.
const (
	Extend       Kind = "Extend"
	TakeOver     Kind = "TakeOver"
	Silence      Kind = "Silence"
	Unsilence    Kind = "Unsilence"
	AddWindow    Kind = "AddWindow"
	SkipWindow   Kind = "SkipWindow"
	UnskipWindow Kind = "UnskipWindow"
	RemoveWindow Kind = "RemoveWindow"
	TakeWindow   Kind = "TakeWindow"
	SetTolerance Kind = "SetTolerance"
	RemoveHPA    Kind = "RemoveHPA"
)

// Intent is one request to change something.
type Intent struct {
	Kind Kind
	By   api.Person
	// Terms are those of a new pause. A target that carries a pause on has its own.
	Terms api.Terms
	// Of names the Operations whose pauses it is about: the one whose message was clicked, and then those that its buttons made.
	Of []string
	// Batch is true for a request about many objects, where one that cannot be changed is skipped.
	Batch bool
	// Raises lets a batch raise a maximum. It is not stored, since a yes to a preview covers only what that has shown.
	Raises  bool
	Targets []api.Target
	Skipped []api.Skip
	// Unreached lists the clusters that were down when the targets were looked for.
	Unreached []string
	Edit      *api.Edit
}

// Skip moves each target that has a skip, at its index, to the skipped ones.
func (i *Intent) Skip(skips []*api.Skip) {
	var kept []api.Target
	for n, target := range i.Targets {
		if skips[n] == nil {
			kept = append(kept, target)
		} else {
			i.Skipped = append(i.Skipped, api.Skip{Object: target.Object, Why: skips[n].Why, Detail: skips[n].Detail})
		}
	}
	i.Targets = kept
}

// Shown is what a message showed of an Operation's pauses. Its buttons act on nothing else.
type Shown struct {
	// Members are indexes of the Operation's targets. With none, it showed them all.
	Members []int
	// Terms is the api.Terms.Key that they all had. It is empty if the message gave no terms, or is kept up to date.
	Terms string
}
