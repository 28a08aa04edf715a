package health

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/kube"
)

// Damage names the records that cannot be read, and are left out.
type Damage struct {
	List     func() []string
	Reporter *Reporter
	Log      *slog.Logger
}

// Lead keeps one message about them up to date until ctx ends. Start it once the caches have been filled.
func (d Damage) Lead(ctx context.Context) {
	const key, lookEvery = "records", 10 * time.Second
	told := "nothing yet"
	queue := kube.NewQueue(func(ctx context.Context, _ string) (time.Duration, error) {
		found := strings.Join(d.List(), "\n")
		var err error
		switch found {
		case told:
		case "":
			err = d.Reporter.Resolve(ctx, key, "I can read all of my records again.")
		default:
			d.Log.ErrorContext(ctx, "ignoring damaged records", "records", found)
			err = d.Reporter.Report(ctx, key, "*I cannot read some of my records*, so I leave them out. If one is a Pause, nobody is "+
				"reminded of it. Mend or delete them with `kubectl` in my namespace.", errors.New(found))
		}
		if err == nil {
			told = found
		}
		return lookEvery, err
	}, d.Log)
	queue.Add(key)
	queue.Run(ctx, 1)
}
