package terminal

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/kedabot/kedabot/internal/api"
)

func stamp(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Format(time.RFC3339)
}

// CSV has a header, and a row for each entry.
func (h History) CSV() string {
	rows := [][]string{{
		"time", "cluster", "kind", "namespace", "name", "event", "summary", "outcome", "user", "by", "channel", "automatic", "reason", "until",
		"record",
	}}
	for _, e := range h.Entries {
		row := []string{
			stamp(e.Time), e.Cluster, e.Kind, e.Namespace, e.Name, e.Event, e.Summary, e.Outcome,
			e.User, e.By, e.Channel, strconv.FormatBool(e.Automatic), e.Reason, stamp(e.Until), e.Record,
		}
		for i := range row {
			row[i] = inert(row[i])
		}
		rows = append(rows, row)
	}
	var out strings.Builder
	_ = csv.NewWriter(&out).WriteAll(rows) // a Builder never fails
	return out.String()
}

// formulaStart also looks after a semicolon, where a spreadsheet in some languages starts a new cell.
var formulaStart = regexp.MustCompile(`(^|;)([\s\p{Z}\p{Cf}"]*[-=+@＝＋－＠])`)

// inert keeps a spreadsheet from running other people's text as a formula.
func inert(cell string) string {
	return formulaStart.ReplaceAllString(OneLine(cell), "$1'$2")
}

// Text is a table for people.
func (h History) Text() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "TIME\tOBJECT\tBY\tWHAT") // a Builder never fails
	for _, e := range h.Entries {
		object, what := cmp.Or(e.Namespace, "*")+"/"+cmp.Or(e.Name, "*"), e.Summary
		if e.Cluster != api.LocalCluster {
			object = e.Cluster + ":" + object
		}
		if e.Automatic {
			what += ", automatically"
		}
		if !e.Until.IsZero() {
			what += ", until " + stamp(e.Until)
		}
		if e.Outcome != "" && e.Outcome != "made" {
			what += " (" + e.Outcome + ")"
		}
		if e.Reason != "" {
			what += ": " + e.Reason
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", stamp(e.Time), OneLine(object),
			OneLine(cmp.Or(e.By, e.User, "-")), OneLine(what))
	}
	_ = table.Flush()
	return out.String()
}
