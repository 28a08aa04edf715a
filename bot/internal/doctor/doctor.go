// Package doctor examines an installation, and says how to fix it. It changes nothing.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kedabot/kedabot/bot/internal/send"
	"github.com/kedabot/kedabot/internal/alert"
	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/journal"
	"github.com/kedabot/kedabot/internal/cluster/fleet"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/kube/parallel"
)

// Doctor holds the parts of a bot that is not running.
type Doctor struct {
	Env     config.Env
	Config  *config.File
	Slack   *send.Client
	Fleet   fleet.Fleet
	Alerts  *alert.Service
	Journal *journal.Journal
	Records *api.Records
}

// visit is one examination.
type visit struct {
	Doctor
	print              func(lines ...string)
	failures, warnings int
	// slackWorks and readable say which later checks can be made.
	slackWorks bool
	readable   []*fleet.Cluster
	caches     parallel.Group
}

// Examine writes a line for each check, and returns an error if any has failed.
func (d Doctor) Examine(ctx context.Context, printLines func(...string)) error {
	v := &visit{Doctor: d, print: printLines}
	defer v.caches.Wait()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()

	v.checkSlack(ctx)
	for _, id := range d.Fleet.IDs() {
		v.checkCluster(ctx, d.Fleet[id])
	}
	v.checkChannels(ctx)
	v.checkReminders(ctx)
	v.checkValidators(ctx)
	v.checkRoutes(ctx)
	v.print("", fmt.Sprintf("Failed: %d. Warnings: %d.", v.failures, v.warnings))
	if v.failures > 0 {
		return errors.New("the setup needs mending")
	}
	return nil
}

func (v *visit) ok(what string) { v.print("  ok    " + what) }

func (v *visit) warn(what, fix string) {
	v.warnings++
	v.print("  WARN  "+what, "        Fix: "+fix)
}

func (v *visit) fail(what, fix string) {
	v.failures++
	v.print("  FAIL  "+what, "        Fix: "+fix)
}
