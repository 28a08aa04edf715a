package rules

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kedabot/kedabot/internal/keda"
)

const cannotBuild = "so KEDA cannot build its scaler, and nothing is scaled"

// checkedBySchema is false for the triggers that trigger-invalid checks, and for a vendor's.
func (t *trigger) checkedBySchema() bool {
	return t.settings != nil && !t.IsResource() && t.Type != "cron"
}

func settingMissing(s *Snapshot) []Finding {
	return s.eachTrigger(func(t *trigger) (faults []Finding) {
		if !t.checkedBySchema() {
			return nil
		}
		needed := t.needs()
		for _, setting := range t.settings {
			if setting.Required() && (!setting.IsTarget() || !s.Scaler.HasFormula() || !s.Version.Before("2.15")) {
				needed = append(needed, setting.Names)
			}
		}
		// A target is optional in the schema where a formula can stand in for it.
		targets := t.settings.Names(keda.Setting.IsTarget)
		if targets != nil && !s.Scaler.HasFormula() && t.Type != "rabbitmq" &&
			!slices.ContainsFunc(t.settings, func(s keda.Setting) bool { return s.IsTarget() && (s.HasDefault() || s.Required()) }) {
			needed = append(needed, targets)
		}
		for _, names := range needed {
			if !t.mayHave(names...) {
				faults = append(faults, problem("has no %s, %s.", strings.Join(names, " or "), cannotBuild).fix("%s", t.howToGive(names[0])))
			}
		}
		return faults
	})
}

func (t *trigger) howToGive(name string) string {
	var ways []string
	if t.settings.Has(name, keda.Setting.InMetadata) {
		ways = append(ways, "in its metadata")
	}
	if t.settings.Has(name, keda.Setting.InEnv) {
		ways = append(ways, "as "+name+"FromEnv")
	}
	if t.settings.Has(name, keda.Setting.InAuthentication) || !t.settings.Has(name) {
		ways = append(ways, "as a parameter of its authentication")
	}
	return "Give " + name + " " + strings.Join(ways, ", or ") + "."
}

func settingInvalid(s *Snapshot) []Finding {
	return s.eachTrigger(func(t *trigger) (faults []Finding) {
		if !t.checkedBySchema() {
			return nil
		}
		for _, setting := range t.settings {
			for _, key := range setting.Names {
				if fault := s.valueFault(t, setting, key); fault.Message != "" {
					faults = append(faults, fault)
				}
			}
		}
		if both := t.clash(); both != "" {
			faults = append(faults, problem("has both %s, %s.", both, cannotBuild).fix("Keep one of them."))
		}
		if fault := t.addressFault(); fault.Message != "" {
			faults = append(faults, fault)
		}
		return append(faults, s.zeroTarget(t)...)
	})
}

// allowed adds the lists that a scaler checks in its own code.
func (t *trigger) allowed(setting keda.Setting) []string {
	switch t.Type + " " + setting.Names[0] {
	case "rabbitmq mode":
		return []string{"QueueLength", "MessageRate", "DeliverGetRate", "PublishedToDeliveredRatio", "ExpectedQueueConsumptionTime"}
	case "rabbitmq protocol":
		return []string{"auto", "amqp", "http"}
	}
	return setting.Allowed
}

func (s *Snapshot) valueFault(t *trigger, setting keda.Setting, key string) Finding {
	value, allowed := t.value(key), t.allowed(setting)
	number, notNumber := strconv.ParseFloat(value, 64)
	_, notWhole := strconv.ParseInt(value, 10, 64)
	_, notBoolean := strconv.ParseBool(value)
	outside := func(word string) bool {
		// Before 2.18, some scalers took their words in any case.
		return !slices.ContainsFunc(allowed, func(one string) bool {
			return one == strings.TrimSpace(word) || s.Version.Before("2.18") && strings.EqualFold(one, strings.TrimSpace(word))
		})
	}
	switch {
	case value == "" || !setting.InMetadata():
	case setting.RemovedIn != "" && s.hasRemovalsOf(setting.RemovedIn):
		return problem("has %s, which KEDA removed in %s and now fails on.", key, setting.RemovedIn).fix("Use %s.", keda.SettingSuccessor(key))
	case allowed != nil && slices.ContainsFunc(strings.Split(value, ","), outside):
		return problem("has the %s %s, %s.", key, quoted(value), cannotBuild).fix("For %s, use one of: %s.", key, strings.Join(allowed, ", "))
	case setting.Whole() && notWhole != nil:
		return problem("has the %s %s, which is not a whole number, %s.", key, quoted(value), cannotBuild).
			fix("Give digits only, with no unit.")
	case setting.Numeric() && (notNumber != nil || math.IsNaN(number) || math.IsInf(number, 0)):
		return problem("has the %s %s, which is not a number, %s.", key, quoted(value), cannotBuild).
			fix(`Give a plain number, like "0.5" or "1000".`)
	case setting.Boolean() && notBoolean != nil:
		return problem("has the %s %s, %s.", key, quoted(value), cannotBuild).fix(`For %s, write "true" or "false".`, key)
	case t.Type == "rabbitmq" && key == "mode" && value != "QueueLength" && t.value("protocol") == "amqp":
		return problem("has the mode %s with the protocol amqp, %s.", value, cannotBuild).fix("That mode needs the protocol http.")
	}
	return Finding{}
}

// slip matches typical mistakes for a number, a choice or a zone: a number with a unit, a few words, or a bare variable.
var slip = regexp.MustCompile(`^(?:[-+]?[\d.,_ ]{1,12}[a-zA-Z%/ ]{0,9}|(?:[A-Za-z ,/_-]{1,30}(?:256|512)?)|[${(]+[ \w.:-]+[})]*)$`)

// quoted hides any other value, which may be a secret under the wrong key.
func quoted(value string) string {
	switch {
	case slip.MatchString(value):
		return strconv.Quote(value)
	case HasVariable(value):
		return `"${…}"`
	}
	return `"…"`
}

// zeroTarget allows a zero beside a target that is in use, since that is how some scalers switch one off.
func (s *Snapshot) zeroTarget(t *trigger) []Finding {
	var zero string
	for _, key := range t.settings.Names(keda.Setting.IsTarget) {
		switch number, err := strconv.ParseFloat(t.value(key), 64); {
		case t.value(key) == "":
		case err != nil || number > 0:
			return nil
		default:
			zero = key
		}
	}
	if zero == "" || s.Scaler.HasFormula() || strings.HasPrefix(t.Type, "redis-") && zero == "lagCount" {
		return nil
	}
	effect := "no HPA can have that target, so nothing is scaled"
	if s.Scaler.Kind == keda.ScaledJob {
		effect = "the load is divided by that, so no Job starts"
	}
	return []Finding{problem("has the %s %q: %s.", zero, t.value(zero), effect).
		fix("Give what one replica can handle, above 0. An activation setting decides when it leaves zero.")}
}
