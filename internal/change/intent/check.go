package intent

import (
	"strconv"
	"unicode/utf8"

	"github.com/kedabot/kedabot/internal/api"
)

// MaxReason is in characters.
const MaxReason = 500

// Part is the part of a request that a Mistake is in.
type Part int

// The parts.
const (
	Minimum Part = iota
	Maximum
	Reason
	AutoResume
)

// Mistake is something that is wrong with a request, whichever object it is for.
type Mistake struct {
	Part Part
	// Problem is a sentence. Advice follows it where the request was typed, and may set options off in backticks.
	Problem, Advice string
}

// Typed is a request as a command, a form or a terminal has read it.
type Typed struct {
	Bounds api.Bounds
	Own    OwnCounts
	Reason string
	// Limit is true if it must have bounds.
	Limit, Forever, AutoResume bool
}

// Mistakes is the one check of terms and bounds that needs no cluster.
func (t Typed) Mistakes() (found []Mistake) {
	switch low, high := t.Bounds.Min, t.Bounds.Max; {
	case t.Limit && t.Bounds.IsZero() && !t.Own.Limits():
		found = append(found, Mistake{Minimum, "Give a bound: a minimum, a maximum or both.", "Write `min 20` or `max 5`, before `because`."})
	case high != nil && *high == 0:
		found = append(found, Mistake{Maximum, "A maximum must be 1 or more.", "To stop a workload, pause it `at 0`."})
	case low != nil && high != nil && *low > *high:
		found = append(found, Mistake{Maximum, "The minimum is above the maximum.", "Give a `min` that is at most the `max`."})
	}
	if utf8.RuneCountInString(t.Reason) > MaxReason {
		found = append(found, Mistake{Reason, "The reason is too long.", "Keep it to " + strconv.Itoa(MaxReason) + " characters."})
	}
	if t.Forever && t.AutoResume {
		found = append(found, Mistake{AutoResume, "A hold for ever has no time to resume at.", "Give it a length, or leave `--auto-resume` out."})
	}
	return found
}

// ParseCount reads a replica count. It takes decimal digits and nothing else.
func ParseCount(text string) (count int32, ok bool) {
	parsed, err := strconv.ParseUint(text, 10, 31)
	return int32(parsed), err == nil
}

// ForeverWords are what stands in the place of a length for a hold with no deadline.
func ForeverWords() []string { return []string{"ever", "for ever", "forever", "indefinitely"} }
