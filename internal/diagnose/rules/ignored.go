package rules

import (
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kedabot/kedabot/internal/keda"
	"github.com/kedabot/kedabot/internal/spelling"
)

// settingIgnored names an unknown key only if it can tell what was meant. A scaler may read more than its schema lists.
func settingIgnored(s *Snapshot) []Finding {
	return s.eachTrigger(func(t *trigger) (faults []Finding) {
		if t.settings == nil || strings.HasPrefix(t.Type, "external") && t.Metadata["tlsCertFile"] == "" {
			return nil
		}
		for _, key := range t.keys() {
			if fix := s.insteadOf(t, key); fix != "" {
				faults = append(faults, problem("has %s in its metadata, which KEDA ignores.", key).fix("%s", fix))
			}
		}
		return faults
	})
}

func (s *Snapshot) insteadOf(t *trigger, key string) string {
	name, fromEnv := strings.CutSuffix(key, "FromEnv")
	switch release, instead := keda.DroppedSetting(t.Type, key); {
	case release != "" && s.hasRemovalsOf(release):
		return key + " was removed in " + release + ": use " + instead + "."
	case t.Type == "metrics-api" && key == "authModes" && s.Version.Before("2.18"):
		return "Before KEDA 2.18, write authMode."
	case release != "", strings.HasPrefix(t.Type, "external"), t.settings.Has(key), t.copiesOver(key):
		return ""
	case slices.Contains([]string{"metricType", "useCachedMetrics", "authenticationRef"}, key):
		return key + " belongs beside the trigger's type."
	case slices.Contains([]string{"pollingInterval", "cooldownPeriod", "minReplicaCount", "maxReplicaCount", "idleReplicaCount"}, key):
		return key + " belongs under spec."
	case fromEnv && t.settings.Has(name):
		if t.settings.Has(name, keda.Setting.InEnv) || t.mayHave(name) {
			return ""
		}
		return t.howToGive(name)
	}
	meant := t.meantBy(name)
	switch {
	case meant == "" || t.mentions(meant):
		return ""
	case fromEnv && t.settings.Has(meant, keda.Setting.InEnv):
		return "Did you mean " + meant + "FromEnv?"
	case !fromEnv && t.settings.Has(meant, keda.Setting.InMetadata):
		return "Did you mean " + meant + "?"
	}
	return t.howToGive(meant)
}

// meantBy finds the setting that an unknown key stands for: by its spelling, or as another scaler's name for the same thing.
func (t *trigger) meantBy(key string) string {
	names := t.settings.Names(func(s keda.Setting) bool { return s.RemovedIn == "" })
	if meant := spelling.Typo(key, names); meant != "" {
		return meant
	}
	for _, name := range names {
		if strings.EqualFold(name, key+"name") || strings.EqualFold(name+"name", key) && key != "metricName" {
			return name
		}
		if len(key) > 7 && strings.HasPrefix(name, key) && t.settings.Has(name, keda.Setting.InMetadata) && key != "metricName" {
			return name
		}
		if t.settings.Has(name, keda.Setting.InEnv) && spelling.Typo(key, []string{name + "FromEnv"}) != "" {
			return name
		}
	}
	activates := func(name string) bool { return strings.HasPrefix(name, "activation") }
	var same []string
	switch {
	case !keda.AnyTriggerHas(key):
	case keda.NamesTarget(key):
		same = t.settings.Names(keda.Setting.IsTarget)
	case activates(key):
		same = slices.DeleteFunc(names, func(name string) bool { return !activates(name) })
	}
	if len(same) == 0 || t.mentions(same...) {
		return ""
	}
	return same[0]
}

func unitMissing(s *Snapshot) []Finding {
	// No Pod uses a megabyte or less, and few use fifty cores.
	const megabyte, manyCores = 1e6, 50
	return s.eachTrigger(func(t *trigger) []Finding {
		value := t.value("value")
		amount, err := keda.ParseQuantity(value)
		switch {
		case !t.IsResource() || t.TargetType() != autoscalingv2.AverageValueMetricType || err != nil || amount.Sign() <= 0:
		case t.Type == "memory" && amount.AsApproximateFloat64() < megabyte:
			return []Finding{problem("has the value %q, which is %s bytes for each Pod, so it always runs at its maximum.",
				value, Decimal(amount.AsApproximateFloat64())).fix(`Give a unit, like "512Mi". For a percentage, use metricType: Utilization.`)}
		case t.Type == "cpu" && amount.AsApproximateFloat64() >= manyCores:
			return []Finding{problem("has the value %q, which is %s whole cores for each Pod, so it never scales out.",
				value, Decimal(amount.AsApproximateFloat64())).fix(`Give a unit, like "500m". For a percentage, use metricType: Utilization.`)}
		}
		return nil
	})
}

func bareAddress(s *Snapshot) []Finding {
	return s.eachTrigger(func(t *trigger) []Finding {
		key, host := t.Address()
		host, _, _ = strings.Cut(host, ":")
		if host == "" || host == "localhost" || strings.ContainsAny(host, "._") || host != strings.ToLower(host) || key == "queueURL" ||
			!t.settings.Has(key, keda.Setting.InMetadata) || HasVariable(t.Metadata[key]) || s.hostsKEDA(s.Scaler.Namespace) {
			return nil
		}
		var namespaces []string
		own, example := s.Scaler.Namespace, s.Scaler.Namespace
		if s.Files != nil {
			namespaces = s.Files.Services[host]
		}
		if s.Files != nil && s.Files.NoNamespace { // whatever applies it picks the namespace
			own, example = "the autoscaler's", "NAMESPACE"
		} else if len(namespaces) > 0 && !slices.Contains(namespaces, own) {
			example = "NAMESPACE"
		}
		fault := problem("has the bare name %s in %s. KEDA's operator looks that up in its own namespace, and not in %s.", host, key, own).
			fix("Add the Service's namespace, as in %s.%s.svc.", host, example)
		switch {
		case slices.ContainsFunc(namespaces, s.hostsKEDA), namespaces == nil && strings.Contains(host, "keda"):
			return nil
		case !slices.Contains(namespaces, s.Scaler.Namespace):
			return []Finding{fault.note()}
		}
		return []Finding{fault}
	})
}
