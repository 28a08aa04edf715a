package view

import (
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/scheduler"
)

// peakWords is "now 4, peak 40".
func peakWords(now *int32, peak *api.Peak) mrkdwn {
	if now == nil || peak == nil {
		return ""
	}
	return format("now %s, peak %s", number(*now), number(peak.Replicas))
}

func peakSpan(peak *api.Peak) mrkdwn {
	if peak.Watched != nil {
		return format("in the %s that I have been watching", sentence(scheduler.FormatDuration(peak.Watched.Duration)))
	}
	return "in the last hour"
}

// addPeak shows what a freeze holds, beside what there was. It gives advice only for a count that nobody has chosen.
func addPeak(m *Message, now *int32, peak *api.Peak, advise bool) {
	switch words := peakWords(now, peak); {
	case words == "":
	case peak.Replicas > *now && advise:
		m.say(format("📉 It has dropped: *%s* %s. To hold more, pause it `at peak`; to let it grow back, freeze it `--only scale-in`.",
			words, peakSpan(peak)))
	default:
		m.aside(format("Replicas: %s %s.", words, peakSpan(peak)))
	}
}

func addPeakButtons(m *Message, operation string) {
	m.buttons(
		button{label: "Hold at peak", action: Action{Verb: AtPeak, Record: operation}},
		button{label: "Only stop scale-in", action: Action{Verb: OnlyScaleIn, Record: operation}},
	)
}
