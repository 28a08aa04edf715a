package k8s

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedabot/kedabot/internal/api"
)

// Rescale is a change of a count, as an Event tells it.
type Rescale struct {
	// Object is an HPA or a ScaledObject.
	Object api.ObjectRef
	At     time.Time
	// From is nil in an HPA's Events.
	From *int32
	To   int32
	// Above is the metric that was above its target. Below is true if all were below theirs.
	Above string
	Below bool
}

var (
	hpaRescale  = regexp.MustCompile(`^New size: (\d+); reason: (?:(All metrics below)|(?:(?:external|pods|\w+) metric )?([^\s(]+).* above target)?`)
	kedaRescale = regexp.MustCompile(` from (\d+) to (\d+)`)
)

// Rescales reads what Events still tell of a namespace, or of all. One that has recurred gives its first and its last time.
func (r *Reader) Rescales(ctx context.Context, namespace string) (all []Rescale, _ error) {
	for _, reason := range []string{"SuccessfulRescale", "KEDAScaleTargetActivated", "KEDAScaleTargetDeactivated"} {
		options := metav1.ListOptions{FieldSelector: "reason=" + reason, Limit: 500}
		for more := true; more; more = options.Continue != "" {
			page, err := r.builtin.Core.Events(namespace).List(ctx, options)
			if err != nil {
				return nil, fmt.Errorf("list the Events of rescales: %w", err)
			}
			for i := range page.Items {
				all = append(all, rescalesIn(&page.Items[i])...)
			}
			options.Continue = page.Continue
		}
	}
	slices.SortStableFunc(all, func(a, b Rescale) int { return a.At.Compare(b.At) })
	return all, nil
}

func rescalesIn(event *corev1.Event) []Rescale {
	count := func(digits string) int32 {
		parsed, _ := strconv.ParseInt(digits, 10, 32) // one that is too large becomes the largest
		return int32(parsed)
	}
	about := event.InvolvedObject
	first := Rescale{
		Object: api.ObjectRef{Kind: about.Kind, Namespace: about.Namespace, Name: about.Name},
		At:     cmp.Or(event.FirstTimestamp.Time, event.EventTime.Time, lastSeen(event)),
	}
	if found := hpaRescale.FindStringSubmatch(event.Message); found != nil {
		first.To, first.Below, first.Above = count(found[1]), found[2] != "", strings.Clone(found[3])
	} else if found := kedaRescale.FindStringSubmatch(event.Message); found != nil {
		first.From, first.To = new(count(found[1])), count(found[2])
	} else {
		return nil
	}
	last := first
	if last.At = lastSeen(event); !last.At.After(first.At) {
		return []Rescale{first}
	}
	return []Rescale{first, last}
}
