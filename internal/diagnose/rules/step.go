package rules

import (
	"strings"
	"time"
)

// Step is one change of a workload's count, or a run of them in one direction.
type Step struct {
	At, Until time.Time
	// From equals To if the count before is not known.
	From, To int32
	Cause    StepCause
	// Name is the metric that decided, or the field manager that set the count.
	Name string
}

// StepCause is what has moved a count.
type StepCause uint8

// The causes.
const (
	Unexplained StepCause = iota
	MetricRose
	MetricFell
	MetricFellToZero
	ByBounds
	Activated
	WentIdle
	ByHold
	ByManager
	ByFallback
)

// Rises reports whether it went up.
func (s Step) Rises() bool { return s.To > s.From || s.To == s.From && s.Cause == MetricRose }

// Why is empty if that is not known. It may set a name off in backticks.
func (s Step) Why() string {
	name := "the load"
	if s.Name != "" {
		name = Code(s.Name)
	}
	switch s.Cause {
	case MetricRose:
		return name + " rose"
	case MetricFell:
		return name + " fell"
	case MetricFellToZero:
		return name + " fell to 0"
	case ByBounds:
		return "to fit its bounds"
	case Activated:
		return "a trigger became active"
	case WentIdle:
		return "no trigger was active"
	case ByHold:
		return "as a pause or limit began or ended"
	case ByManager:
		return "set by " + name
	case ByFallback:
		return "a source failed, and KEDA used its fallback"
	case Unexplained:
	}
	return ""
}

// Runs folds the steps that the autoscaler took one after another in one direction.
func Runs(steps []Step) (runs []Step) {
	const longestGap, longestRun = 6 * time.Minute, 30 * time.Minute
	for _, step := range steps {
		if len(runs) > 0 {
			run := &runs[len(runs)-1]
			if run.Cause < ByHold && step.Cause < ByHold && step.Cause != WentIdle && run.Rises() == step.Rises() && run.To == step.From &&
				step.At.Sub(run.Until) <= longestGap && step.Until.Sub(run.At) <= longestRun {
				run.To, run.Until = step.To, step.Until
				if run.Name == "" && step.Name != "" || step.Cause == MetricFellToZero || run.Cause == Unexplained {
					run.Cause, run.Name = step.Cause, step.Name
				}
				continue
			}
		}
		runs = append(runs, step)
	}
	return runs
}

// Code sets a name off in backticks.
func Code(name string) string { return "`" + strings.ReplaceAll(name, "`", "'") + "`" }
