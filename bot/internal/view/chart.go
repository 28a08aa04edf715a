package view

import (
	"cmp"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/scheduler"
)

// mostPoints is Block Kit's limit for a series.
const mostPoints = 20

// addChart shows the highest count in each part of the stretch, or of as much of it as is known.
func addChart(m *Message, past Past, replicas int32) {
	now := time.Now()
	span := min(now.Sub(past.From).Truncate(time.Second), now.Sub(past.Known()), fleet.HistoryFor)
	// Round widths make labels that can be read.
	var width time.Duration
	for _, seconds := range []time.Duration{5, 15, 30, 60, 120, 180, 300, 600, 900, 1800, 2400, 3600, 5400} {
		if width = seconds * time.Second; mostPoints*width >= span {
			break
		}
	}
	points := int((span + width - time.Second) / width) // the first bar may be partly known
	if points < 2 {
		return
	}
	series, counts := slack.NewDataVisualizationDataSeries("Replicas"), make([]int32, points)
	var labels []string
	for i := range points {
		ago := time.Duration(points-i) * width
		counts[i] = past.Most(now.Add(-ago), now.Add(width-ago), replicas)
		labels = append(labels, scheduler.FormatDuration(ago)+" ago")
		if span > time.Hour {
			labels[i] = now.Add(-ago).In(cmp.Or(past.Zone, time.UTC)).Format("Mon 15:04")
		}
		series.Data = append(series.Data, slack.NewDataVisualizationDataPoint(labels[i], float64(counts[i])))
	}
	title := "Replicas in the last " + scheduler.FormatDuration(max(span.Round(width), width))
	m.add(slack.NewDataVisualizationBlock(title, slack.NewDataVisualizationBarChart(slack.NewDataVisualizationAxisConfig(labels...), series)))
	m.chartAsText = format("%s: %s, from %s to %s", sentence(title), code(sparkline(counts)),
		number(slices.Min(counts)), number(slices.Max(counts)))
}

func sparkline(counts []int32) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	line, top := make([]rune, len(counts)), max(int(slices.Max(counts)), 1)
	for i, count := range counts {
		line[i] = bars[int(count)*(len(bars)-1)/top]
	}
	return string(line)
}

// withoutChart has a line of text in place of the chart, which not every workspace takes. It reports false if there is no chart.
func (m Message) withoutChart() (Message, bool) {
	i := slices.IndexFunc(m.Blocks, func(block slack.Block) bool { return block.BlockType() == slack.MBTDataVisualization })
	if i < 0 {
		return m, false
	}
	m.Blocks = slices.Clone(m.Blocks)
	m.Blocks[i] = section(markup(m.chartAsText))
	return m, true
}
