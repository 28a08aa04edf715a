package terminal

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/explain"
	"github.com/kedabot/kedabot/internal/hold"
)

// Explanation is why a workload is at its count.
type Explanation struct {
	Object
	// State is scaling, starting, capped, held, troubled or unknown.
	State    string `json:"state"`
	Summary  string `json:"summary"`
	Replicas *int32 `json:"replicas,omitempty"`
	Ready    *int32 `json:"ready,omitempty"`
	// Hold words the pause or the limit that it is under, if any.
	Hold     string   `json:"hold,omitempty"`
	Evidence []string `json:"evidence,omitempty"`
	// Unseen says what could not be read.
	Unseen []string `json:"unseen,omitempty"`
}

// Why reads the object, its HPA, its Pods and its load.
func Why(ctx context.Context, subject Subject) (why Explanation, _ error) {
	err := subject.open(ctx, func(ctx context.Context, s session) error {
		ctx, cancel := context.WithTimeout(ctx, startWithin)
		defer cancel()
		status, err := s.direct.Status(ctx, s.found[0])
		if err != nil {
			return err
		}
		snapshot := s.cluster.Snapshots.Live(ctx, status.Seen, config.Defaults())
		reason := explain.Of(snapshot)
		why = Explanation{
			Object: objectOf(status.Object), State: stateName(reason.State), Summary: sentence(reason), Replicas: snapshot.Replicas,
			Evidence: slices.Concat(reason.Quotes, reason.Evidence), Unseen: reason.Unseen,
		}
		if reason.Error != "" {
			//nolint:forbidigo // it was read under the caller's own rights
			why.Evidence = slices.Insert(why.Evidence, len(reason.Quotes), "The whole error: "+reason.Error.Reveal())
		}
		if snapshot.Pods != nil {
			why.Ready = &snapshot.Pods.Ready
		}
		why.Hold = describeSet(status.Set)
		return nil
	})
	return why, err
}

func describeSet(set hold.Set) string {
	var holds []string
	for _, one := range set {
		if holds = append(holds, hold.DescribeFound(one.Pause)); one.Overridden {
			holds[len(holds)-1] += " (overridden)"
		}
	}
	return strings.Join(holds, "; also ")
}

func sentence(reason explain.Reason) string {
	words := reason.Claim
	if !reason.Since.IsZero() {
		words += " since " + reason.Since.UTC().Format(time.RFC3339)
	}
	if reason.Because != "" {
		words += ": " + reason.Because
	}
	return words + "."
}

func stateName(state explain.State) string {
	switch state {
	case explain.Scaling:
		return "scaling"
	case explain.Starting:
		return "starting"
	case explain.Capped:
		return "capped"
	case explain.Held:
		return "held"
	case explain.Troubled:
		return "troubled"
	case explain.Unknown:
	}
	return "unknown"
}

// Text is the explanation for people.
func (e Explanation) Text() string {
	var hold []string
	if e.Hold != "" {
		hold = []string{"It is " + e.Hold + "."}
	}
	return lines(e.Object, e.Summary, hold, e.Evidence, e.Unseen)
}
