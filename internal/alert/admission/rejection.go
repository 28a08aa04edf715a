package admission

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/diagnose/rules"
)

// Rejection is a write that was denied.
type Rejection struct {
	User, Verb string
	Object     api.ObjectRef
	Findings   []rules.Finding
}

// Digest implements outbox.Content. It stays the same when a user retries the same write.
func (r Rejection) Digest() string {
	parts := []string{"rejection", r.User, r.Object.Kind, r.Object.Path()}
	for _, finding := range r.Findings {
		parts = append(parts, finding.Rule)
	}
	return strings.Join(parts, " ")
}

func (h *Webhook) announce(rejection Rejection, address config.Address) {
	channels := sets.New[string]()
	for _, finding := range rejection.Findings {
		channels.Insert(config.ChannelsFor(h.Config.Current().Alerts, address, finding.Rule, finding.Severity)...)
	}
	if h.Announcer.Soon(rejection, sets.List(channels)...) {
		h.Log.Warn("rejected", "user", rejection.User, "rule", rejection.Findings[0].Rule, rejection.Object.LogAttr())
	}
}
