package view

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/kedabot/kedabot/internal/change/intent"
)

// Verb is what a button does.
type Verb string

// The verbs. They are a stored format: buttons in old messages keep them for good.
const (
	// Resume lifts the pauses that the record made. In version 1, a number narrows it and TakeOver to one target, counted from 1.
	Resume Verb = "resume"
	// WarmUp resumes those pauses at the counts from before them.
	WarmUp Verb = "warm"
	// Raise lifts an object's maximum to its number for a while. It names the Pause that there would be.
	Raise Verb = "raise"
	// Extend moves the deadline of those pauses to some minutes from now, or with no number asks how far.
	Extend Verb = "extend"
	// TakeOver makes the clicker their owner.
	TakeOver Verb = "takeover"
	// HandOver asks whom to offer all of the clicker's pauses to. Its record means nothing.
	HandOver Verb = "handover"
	// Accept takes over the pauses of several records. It takes version 3 to store.
	Accept Verb = "accept"
	// HoldAgain renews those of them that were disturbed or lifted outside kedabot.
	HoldAgain Verb = "hold"
	// Adopt follows a pause that was made outside kedabot. It names the object, and in version 2 the ID of the hold.
	Adopt Verb = "adopt"
	// Undo reverses a batch, and Page shows a page of it, counted from 0.
	Undo Verb = "undo"
	Page Verb = "page"
	// AtPeak and OnlyScaleIn replace those of the record's freezes that are below their peak.
	AtPeak      Verb = "peak"
	OnlyScaleIn Verb = "scalein"
	// Pause opens the form. With the record "limit", that starts in that mode.
	Pause Verb = "pause"
	// Explain says why an object is at its count. It names the Pause that there would be.
	Explain Verb = "why"
	// Confirm agrees to the record's questions.
	Confirm Verb = "confirm"
	// EndOne answers the question about a resume by ending only the hold of its number, counted from 0.
	EndOne Verb = "back"
	// Cancel drops the record's request.
	Cancel Verb = "cancel"
	// Choose picks one of the record's choices.
	Choose Verb = "choose"
	// Silence, Unsilence and Recheck act on the Alerts in the record's message.
	Silence   Verb = "silence"
	Unsilence Verb = "unsilence"
	Recheck   Verb = "recheck"
	// Unskip takes back the skip that the record made.
	Unskip Verb = "unskip"
	// RemoveHPA asks to remove the HPA that an Alert names, or that blocked an Operation.
	RemoveHPA Verb = "remove"
)

// Action is what a button's value holds. It names a record and grants nothing.
type Action struct {
	Verb   Verb
	Record string
	// Number is an index for Choose, minutes for Extend, and as described for some others.
	Number int
	// Shown narrows the button to some of the record's pauses. It takes version 2 to store.
	Shown intent.Shown
	// Each holds the take-overs of an Accept.
	Each []Action
}

// version3 is followed by values of the earlier versions, with commas between.
const version3 = "v3:" + string(Accept) + ":"

const actionPattern = `([a-z]+)(?:\.(\d{1,9}))?:([a-z0-9](?:[a-z0-9-]{0,118}[a-z0-9])?)`

// Version 2 adds the members, as the bits of a hexadecimal number, and the key of their terms.
var (
	version1 = regexp.MustCompile(`^v1:` + actionPattern + `$`)
	version2 = regexp.MustCompile(`^v2:` + actionPattern + `:([0-9a-f]{1,128}):([^:\s]*)$`)
)

// Value is the stored form.
func (a Action) Value() string {
	if a.Verb == Accept {
		values := make([]string, len(a.Each))
		for i, one := range a.Each {
			values[i] = one.Value()
		}
		return version3 + strings.Join(values, ",")
	}
	verb := string(a.Verb)
	if a.Verb == Choose || a.Number > 0 {
		verb += "." + strconv.Itoa(a.Number)
	}
	if len(a.Shown.Members) == 0 && a.Shown.Terms == "" {
		return "v1:" + verb + ":" + a.Record
	}
	members := new(big.Int)
	for _, member := range a.Shown.Members {
		members.SetBit(members, member, 1)
	}
	return strings.Join([]string{"v2", verb, a.Record, members.Text(16), a.Shown.Terms}, ":")
}

// ParseAction reads a button's value.
func ParseAction(value string) (Action, bool) {
	values, several := strings.CutPrefix(value, version3)
	if !several {
		return parseOne(value)
	}
	accept := Action{Verb: Accept}
	for value := range strings.SplitSeq(values, ",") {
		one, known := parseOne(value)
		if !known || one.Verb != TakeOver {
			return Action{}, false
		}
		accept.Each = append(accept.Each, one)
	}
	return accept, true
}

func parseOne(value string) (Action, bool) {
	var action Action
	parts := version1.FindStringSubmatch(value)
	if parts == nil {
		parts = version2.FindStringSubmatch(value)
		if parts == nil {
			return Action{}, false
		}
		members, _ := new(big.Int).SetString(parts[4], 16) // the pattern admits only its digits
		for member := range members.BitLen() {
			if members.Bit(member) == 1 {
				action.Shown.Members = append(action.Shown.Members, member)
			}
		}
		action.Shown.Terms = parts[5]
	}
	action.Verb, action.Record = Verb(parts[1]), parts[3]
	action.Number, _ = strconv.Atoi(parts[2]) // digits, or nothing for zero
	return action, true
}

// Showed is what the button's message showed of the record's pauses, in either version.
func (a Action) Showed() intent.Shown {
	if (a.Verb == Resume || a.Verb == TakeOver) && a.Number > 0 {
		return intent.Shown{Members: []int{a.Number - 1}}
	}
	return a.Shown
}
