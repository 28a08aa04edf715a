package hold

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/outbox"
	"github.com/kedabot/kedabot/internal/kube"
)

// How long past a deadline an outage must last before the owner is notified of it. A restart of the API server only delays a reminder.
const (
	reminderOutage = 45 * time.Second
	resumeOutage   = 10 * time.Second
)

// TellOfOutages tells owners, from the cache, of deadlines that pass while the records are out of reach, until ctx ends.
// downSince is the zero time while they are not. No instance can hold the Lease then, so ledLast picks the one that speaks.
func (s *Service) TellOfOutages(ctx context.Context, downSince func() time.Time, ledLast func() bool) {
	// No record can be written in an outage, so only this process knows what it has said.
	told, box := map[string]bool{}, s.needs.Outbox
	for kube.Sleep(ctx, time.Second) {
		since := downSince()
		if since.IsZero() || !ledLast() {
			continue
		}
		for key, due := range missed(s.records.Cache.All(), since, box.Routes) {
			first := due[0].Record.Spec
			to := first.Owner
			to.Channel = cmp.Or(append([]string{to.Channel}, box.Routes(first.Object)...)...)
			if told[key] || to.Channel == "" {
				continue
			}
			notice := outbox.Notice{Purpose: api.PurposeOutage, To: to, Fallback: box.Routes(first.Object), Due: due}
			err := box.Poster.Keep(ctx, outbox.Post{
				Key: key, Message: notice.Message(), Content: notice,
				Note: func(context.Context, []api.Message) error {
					told[key] = true
					return nil
				},
			})
			if err != nil {
				s.needs.Log.WarnContext(ctx, "will retry", "key", first.Operation, "error", err)
				break
			}
		}
	}
}

// missed groups the pauses whose owners have heard nothing of their deadline.
func missed(records []*api.Pause, downSince time.Time, routes func(api.ObjectRef) []string) map[string][]outbox.Due {
	byTerms := map[string][]outbox.Due{}
	for _, record := range records {
		spec, patience := &record.Spec, reminderOutage
		if spec.AutoResume != "" {
			patience = resumeOutage
		}
		if spec.Until != nil && record.Status.Reminders == 0 && min(time.Since(spec.Until.Time), time.Since(downSince)) >= patience {
			key := spec.Operation + " " + spec.Key()
			if !spec.Owned() {
				key += fmt.Sprint(routes(spec.Object))
			}
			byTerms[key] = append(byTerms[key], outbox.Due{Record: record})
		}
	}
	return byTerms
}
