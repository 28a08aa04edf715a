package rules

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/kedabot/kedabot/internal/keda"
)

func atMax(s *Snapshot) []Finding {
	hpa := s.ownHPA()
	if hpa == nil || hpa.Limit != AtMaximum || s.Scaler.Min() == s.Scaler.Max() || s.Scaler.Capped() {
		return nil
	}
	wanted := "more than"
	if hpa.Wanted > hpa.Max {
		wanted = fmt.Sprintf("about %d replicas, above", hpa.Wanted)
	}
	finding := problem("The load calls for %s its maxReplicaCount of %d, so work may be piling up.", wanted, s.Scaler.Max()).
		fix("If what it depends on can take more, raise maxReplicaCount in its manifest, or for a while with %s limit.", s.Command)
	if hpa.Wanted > hpa.Max {
		finding.CallsFor = hpa.Wanted
	}
	return []Finding{finding}
}

func pauseBlocked(s *Snapshot) []Finding {
	probe := s.Probe
	if probe.Refuser == "" {
		return nil
	}
	verb := "pause"
	if probe.Resume {
		verb = "resume"
	}
	finding := problem("A %s would fail. %s Its reason: %s", verb, probe.Summary, probe.Quote).fix("%s", probe.Advice)

	finding.Group = groupOf(s.Scaler, probe.Refuser, probe.Quote)
	return []Finding{finding}
}

// TooLongAt is when a pause that has no record becomes a finding. It is the zero time if there is no such pause.
func (s *Snapshot) TooLongAt() time.Time {
	if tool, _ := s.Scaler.PauseTool(); !s.Scaler.Paused() || s.Followed || tool != keda.NoTool {
		return time.Time{}
	}
	return cmp.Or(s.Scaler.PauseWriter().Time, &s.Scaler.CreationTimestamp).Add(s.LongPause)
}

func pausedTooLong(s *Snapshot) []Finding {
	at := s.TooLongAt()
	if at.IsZero() || s.Now.Before(at) {
		return nil
	}
	return []Finding{problem("It has been paused since %s or before, by %s, and nobody will be reminded. Until it is resumed, it "+
		"does not follow its load.",
		at.Add(-s.LongPause).UTC().Format("2 Jan 15:04 UTC"), cmp.Or(s.Scaler.PauseWriter().Manager, "someone outside kedabot")).
		fix("If that is over: %s resume %s/%s. If not, give it an owner and a reminder: %[1]s adopt %[2]s/%[3]s for 1d.",
			s.Command, s.Scaler.Namespace, s.Scaler.Name)}
}

// groupOf is the same for the objects that get one error from one place, even if the error names each of them.
func groupOf(scaler *keda.Scaler, place, quote string) string {
	words := strings.FieldsFunc(quote, func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	own := slices.Concat(strings.Split(scaler.Name, "."), []string{scaler.Namespace, scaler.Kind})
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(own, word) })
	sum := sha256.Sum256([]byte(place + " " + strings.Join(words, " ")))
	return hex.EncodeToString(sum[:8])
}
