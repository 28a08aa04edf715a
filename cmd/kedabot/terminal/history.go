package terminal

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/scheduler"
)

// HistoryQuery picks a part of the bot's history. Whatever is left empty matches everything.
type HistoryQuery struct {
	Access *rest.Config
	// Records is the bot's own namespace.
	Records         string
	Namespace, Name string
	Since           time.Time
	// By is a Slack user's ID or name, or the name in an annotation.
	By string
}

// History is an export, the oldest first.
type History struct {
	Entries []Entry `json:"entries"`
	// Notices say what it may lack.
	Notices []string `json:"notices,omitempty"`
}

// ReadHistory reads the bot's records under the caller's credentials.
func ReadHistory(ctx context.Context, query HistoryQuery) (History, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	stores, err := api.NewRecords(query.Access, query.Records)
	if err != nil {
		return History{}, err
	}
	records, damaged, err := stores.Operations.List(ctx, "")
	if err != nil {
		return History{}, err
	}
	history := query.pick(records)
	if damaged > 0 {
		history.Notices = append(history.Notices, fmt.Sprintf("Records that cannot be read, and are left out: %d.", damaged))
	}
	return history, nil
}

func (q HistoryQuery) pick(records []*api.Operation) History {
	all, history := journal.Entries(records, func(api.ObjectRef) bool { return true }), History{Entries: []Entry{}}
	fits := func(wanted, got string) bool { return wanted == "" || got == "" || wanted == got } // a silence can cover many
	for _, found := range slices.Backward(all) {
		if entry := entryOf(found); !found.At.Before(q.Since) && fits(q.Namespace, entry.Namespace) && fits(q.Name, entry.Name) &&
			(q.By == "" || found.IsBy(q.By)) {
			history.Entries = append(history.Entries, entry)
		}
	}
	kept := config.Defaults().History
	retention := fmt.Sprintf("Records older than the bot's retention are gone: by default, what ended over %s ago, "+
		"and all but the latest %d of each sort. history.maxAge and history.maxRecords in its config keep more.",
		scheduler.FormatDuration(kept.MaxAge.Duration), kept.MaxRecords)
	if len(all) == 0 {
		history.Notices = []string{fmt.Sprintf("There are no records in the namespace %s. If the bot runs in another, "+
			"name that with --records-namespace.", q.Records), retention}
	} else {
		history.Notices = []string{"The oldest record is from " + all[len(all)-1].At.UTC().Format(time.RFC3339) + ".", retention}
	}
	if len(all) > 0 && len(history.Entries) == 0 {
		history.Notices = append([]string{"No record matches. Check the name, -n, --by and --since."}, history.Notices...)
	}
	return history
}
