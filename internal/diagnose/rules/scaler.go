package rules

import (
	"maps"
	"slices"
	"strings"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/spelling"
)

// trigger is a KEDA trigger, with its scaler's known settings and its authentication.
type trigger struct {
	keda.Trigger
	// settings is nil for a type that is not KEDA's own.
	settings keda.Settings
	// auth is nil if it has none, or that is not known.
	auth       *keda.AuthenticationSpec
	parameters []string
	// opaque is true if its authentication may give more than parameters.
	opaque bool
}

// eachTrigger collects each trigger's faults, and puts the trigger's label before them.
func (s *Snapshot) eachTrigger(faults func(*trigger) []Finding) (found []Finding) {
	if s.triggers == nil {
		for _, given := range s.Scaler.Spec.Triggers {
			t := &trigger{Trigger: given, settings: keda.SettingsOf(given.Type), auth: s.Authentications[given.Authentication.Defaulted()].Spec}
			complete := given.Authentication.Name == ""
			if t.auth != nil {
				t.parameters, complete = t.auth.Parameters()
			}
			t.opaque = !complete || slices.ContainsFunc(t.parameters, HasVariable)
			s.triggers = append(s.triggers, t)
		}
	}
	for i, t := range s.triggers {
		for _, fault := range faults(t) {
			fault.Message = label(i, t.Trigger) + " " + fault.Message
			found = append(found, fault)
		}
	}
	return found
}

func (t *trigger) keys() []string { return slices.Sorted(maps.Keys(t.Metadata)) }

// value is as KEDA reads it: an empty one is not set.
func (t *trigger) value(key string) string { return strings.TrimSpace(t.Metadata[key]) }

// mentions reports whether one of the names is given in any way, even one that its scaler does not read.
func (t *trigger) mentions(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return t.value(name) != "" || t.value(name+"FromEnv") != "" || slices.Contains(t.parameters, name)
	})
}

// mayHave reports whether one of the names is given, or may be, in a way that its scaler reads.
func (t *trigger) mayHave(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		reads := func(way func(keda.Setting) bool) bool { return t.settings.Has(name, way) || !t.settings.Has(name) }
		return t.value(name) != "" && reads(keda.Setting.InMetadata) || t.value(name+"FromEnv") != "" && reads(keda.Setting.InEnv) ||
			(t.opaque || slices.Contains(t.parameters, name)) && reads(keda.Setting.InAuthentication)
	})
}

// copiesOver reports whether its scaler reads a key from metadata although its schema says otherwise.
func (t *trigger) copiesOver(key string) bool {
	return t.Type == "pulsar" && slices.Contains([]string{"oauthtokenuri", "scope", "clientid", "endpointparams"}, strings.ToLower(key))
}

// hasRemovalsOf reports whether KEDA is at that release or later. If its version is unknown, an object that is Ready says no.
func (s *Snapshot) hasRemovalsOf(release string) bool {
	return !s.Version.Before(release) && (s.Version.Known() || !s.Live || !s.Scaler.Ready())
}

func triggerUnknown(s *Snapshot) []Finding {
	const effect = "so KEDA admits the object and never scales it"
	return s.eachTrigger(func(t *trigger) []Finding {
		switch added, lower := keda.TypeAddedIn(t.Type), strings.ToLower(t.Type); {
		case added != "" && s.Version.Before(added):
			return []Finding{problem("has a type that KEDA %s does not have yet, %s.", s.Version, effect).fix("Upgrade to KEDA %s or later.", added)}
		case t.settings != nil, t.Type == "", lower == "cpu", lower == "memory", lower == "cron": // trigger-invalid has those
			return nil
		case t.Type == "stan" && s.hasRemovalsOf("2.19"):
			return []Finding{problem("has the type stan, which KEDA removed in 2.19, %s.", effect).fix("Move to nats-jetstream.")}
		}
		if meant := typesMeant(t.Type); meant != nil {
			return []Finding{problem("has the type %q, which no scaler has, %s.", t.Type, effect).
				fix("Did you mean %s?", strings.Join(meant, " or "))}
		}
		return nil
	})
}

// typesMeant is nil for a type that may be a vendor's, such as kedify-http.
func typesMeant(typed string) (meant []string) {
	types := keda.TriggerTypes()
	if near := spelling.Typo(typed, types); near != "" {
		return []string{near}
	}
	words := func(name string) []string {
		return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_/,. ", r) })
	}
	filler := []string{"scaler", "trigger", "queue", "list", "storage", "topic", "db", "utilization", "usage", "metric", "metrics", "lag"}
	own := words(typed)
	for _, name := range types {
		theirs := words(name)
		part := len(own) > 0 && !slices.ContainsFunc(own, func(word string) bool { return !slices.Contains(theirs, word) })
		padded := !slices.ContainsFunc(theirs, func(word string) bool { return !slices.Contains(own, word) }) &&
			!slices.ContainsFunc(own, func(word string) bool {
				return !slices.Contains(theirs, word) && !slices.Contains(filler, word) && !slices.Contains(types, word)
			})
		shortened := len(typed) >= 5 && strings.HasPrefix(name, strings.ToLower(typed))
		if (part || padded || shortened) && typed != "external-mock" {
			meant = append(meant, name)
		}
	}
	return meant[:min(len(meant), 3)]
}
