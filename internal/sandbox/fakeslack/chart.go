package fakeslack

import (
	"errors"
	"slices"
)

// Chart is a bar, line or area chart.
type Chart struct {
	Type   string   `json:"type"`
	Series []Series `json:"series"`
	Axes   struct {
		Categories []string `json:"categories"`
		XLabel     string   `json:"x_label,omitempty"`
		YLabel     string   `json:"y_label,omitempty"`
	} `json:"axis_config"`
}

// Series has one point for each category of its chart.
type Series struct {
	Name string `json:"name"`
	Data []struct {
		Label string  `json:"label"`
		Value float64 `json:"value"`
	} `json:"data"`
}

func (c *Chart) check() error {
	categories := slices.Sorted(slices.Values(c.Axes.Categories))
	badLabel := func(label string) bool { return label == "" || tooLong(label, 20) }
	switch {
	case !slices.Contains([]string{"bar", "line", "area"}, c.Type), len(c.Series) < 1, len(c.Series) > 6:
		return errors.New("a chart needs a known type, and 1 to 6 series")
	case len(categories) < 1, len(categories) > 20, slices.ContainsFunc(categories, badLabel),
		len(slices.Compact(slices.Clone(categories))) < len(categories):
		return errors.New("a chart needs 1 to 20 different categories, of up to 20 characters")
	}
	for _, series := range c.Series {
		var labels []string
		for _, point := range series.Data {
			labels = append(labels, point.Label)
		}
		slices.Sort(labels)
		if badLabel(series.Name) || !slices.Equal(labels, categories) {
			return errors.New("a series needs a name of up to 20 characters, and one point for each category")
		}
	}
	return nil
}

func countCharts(blocks []Block) (count int) {
	for _, block := range blocks {
		if block.Chart != nil {
			count++
		}
	}
	return count
}
