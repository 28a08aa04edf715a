package view

import (
	"slices"
	"time"

	"github.com/slack-go/slack"

	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/scheduler"
)

// mostPoints is Block Kit's limit for a series.
const mostPoints = 20

// addChart shows the highest count in each part of the last hour, or of as much of it as was watched.
func addChart(m *Message, history fleet.History, replicas int32) {
	now, span := time.Now(), time.Hour
	if !history.Since.IsZero() {
		span = now.Sub(history.Since)
	}
	// Round widths make labels that can be read.
	widths := []time.Duration{5 * time.Second, 15 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 3 * time.Minute}
	width := widths[slices.IndexFunc(widths, func(width time.Duration) bool { return mostPoints*width >= min(span, time.Hour) })]
	points := min(int(span/width), mostPoints)
	if points < 2 {
		return
	}
	series, counts := slack.NewDataVisualizationDataSeries("Replicas"), make([]int32, points)
	var labels []string
	for i := range points {
		ago := time.Duration(points-i) * width
		counts[i] = history.Most(now.Add(-ago), now.Add(width-ago), replicas)
		labels = append(labels, scheduler.FormatDuration(ago)+" ago")
		series.Data = append(series.Data, slack.NewDataVisualizationDataPoint(labels[i], float64(counts[i])))
	}
	title := "Replicas in the last " + scheduler.FormatDuration(time.Duration(points)*width)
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
